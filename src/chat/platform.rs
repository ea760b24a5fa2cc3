//! What the shared code needs from a chat platform.

use std::fmt::{self, Display};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use ring::digest::{SHA256, digest};
use tokio::time::Instant;

use super::budget::Urgency;
use crate::auth::ChatSender;
use crate::model::{ChannelId, Error, MessageId, Millis, PersonId, PlatformId, Who};
use crate::present::{File, Reply};
use crate::retry::Retry;
use crate::store::{Destination, Posted};

pub(super) type Sent<T> = Result<T, Undelivered>;

/// The methods with a body are for what not every platform has.
#[async_trait]
pub(crate) trait Platform: Sync {
    fn id(&self) -> PlatformId;

    fn can(&self) -> Capabilities;

    async fn post(&self, post: &Post<'_>) -> Sent<Posted>;

    /// Replaces the text and the buttons. The message's files stay, unless `reply` has others that it can take.
    async fn edit(&self, message: &Posted, reply: &Reply, urgency: Urgency) -> Sent<()>;

    async fn delete(&self, message: &Posted) -> Sent<()>;

    async fn pin(&self, message: &Posted) -> Sent<()>;

    /// `user` as they would be if they spoke in `channel` now. `None` if they cannot see it.
    async fn member(&self, channel: &ChannelId, user: &PersonId) -> Sent<Option<ChatSender>>;

    /// Looks for a [lasting](Post::is_lasting) post of ours with this key, from `since` on.
    async fn find(&self, _: &Destination, _: &Key, _since: Millis) -> Sent<Option<Posted>> {
        Ok(None)
    }

    /// Waits out the rate limit for one message. The caller then writes it afresh, so that it is true when it shows.
    async fn take_turn(&self, _: Turn<'_>, _: Urgency) {}

    /// Sends a file after its message, or says there why it cannot. Returns the new message if one can reply to it.
    async fn attach(&self, _: &Posted, _: &File) -> Sent<Option<MessageId>> {
        Ok(None)
    }

    /// Completes once somebody deletes the message. Where it never does, the next edit finds out.
    fn deletion_of(&self, _: &Posted) -> BoxFuture<'_, ()> {
        Box::pin(std::future::pending())
    }

    /// The place for a card's progress. Without threads, that is the channel itself.
    async fn open_thread(&self, channel: &ChannelId, _name: &str) -> Sent<ChannelId> {
        Ok(channel.clone())
    }

    /// Whether people from another organisation can read the channel.
    async fn is_shared(&self, _: &ChannelId) -> Sent<bool> {
        Ok(false)
    }
}

pub(crate) struct Capabilities {
    /// For a few minutes, a post with the same key returns the first message.
    pub ignore_repeats: bool,
    /// [`Platform::find`] works. Without it, a notice comes at least once and not exactly once.
    pub read_history: bool,
    pub open_threads: bool,
    /// A message holds its files. Without this, each follows by [`Platform::attach`].
    pub hold_files: bool,
    /// How much of a worker's files one notice may carry.
    pub upload_bytes: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Turn<'a> {
    Post(&'a Destination),
    Edit(&'a Posted),
}

#[derive(Clone, Copy)]
pub(crate) struct Post<'a> {
    pub to: &'a Destination,
    pub key: &'a Key,
    pub reply: &'a Reply,
    /// They are all on this platform.
    pub pings: &'a [Who],
    pub urgency: Urgency,
    /// It may be looked for after a restart, so it must carry its key in a way that lasts.
    pub is_lasting: bool,
}

impl<'a> Post<'a> {
    pub(crate) fn new(to: &'a Destination, key: &'a Key, reply: &'a Reply, urgency: Urgency) -> Self {
        Self {
            to,
            key,
            reply,
            pings: &[],
            urgency,
            is_lasting: false,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Undelivered {
    #[error("the message was deleted")]
    Deleted,
    /// Nothing was done, and nothing will be until somebody changes a setting.
    #[error("{0}")]
    Forbidden(String),
    /// The platform will not take this message, but may take another.
    #[error("{0}")]
    Unacceptable(String),
    /// It may or may not have been done.
    #[error("{0}")]
    Unavailable(String),
}

impl Undelivered {
    pub(crate) fn is_outage(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }

    /// For an id that is not of the platform that it was given to.
    pub(crate) fn misplaced(id: &impl Display) -> Self {
        Self::Forbidden(format!("{id} is not an id that this platform knows"))
    }
}

/// Our own errors, such as a locked file, are retried like an outage of the platform.
impl From<Error> for Undelivered {
    fn from(error: Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

/// Sends through a short outage only, for what is costly to send again or may then show twice.
pub(super) async fn with_patience<T, F: Future<Output = Sent<T>>>(send: impl FnMut() -> F) -> Sent<T> {
    const RETRY: Retry = Retry::new(Duration::from_millis(500), Duration::from_secs(15));
    const PATIENCE: Duration = Duration::from_secs(60);
    RETRY
        .until(Instant::now() + PATIENCE)
        .run(send, Undelivered::is_outage)
        .await
}

/// Identifies one message. It is the same after a restart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key(String);

impl Key {
    /// `subject` must be unique beyond this database, since a fresh one may post in the same channel.
    pub(crate) fn new(to: &Destination, subject: impl Display) -> Self {
        Self(fingerprint(&format!("{to} {subject}")))
    }

    /// Enough of it to recognise the message in one channel's history.
    pub(crate) fn short(&self) -> &str {
        &self.0[..10]
    }
}

/// 24 characters.
impl Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

pub(super) fn fingerprint(text: &str) -> String {
    hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..12])
}
