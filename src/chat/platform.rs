//! What the outbox needs from a chat platform.

use std::fmt::{self, Display};

use ring::digest::{SHA256, digest};

use crate::auth::ChatSender;
use crate::model::{ChatId, Error, Millis};
use crate::present::Reply;
use crate::store::{Destination, Posted};

pub(super) type Sent<T> = Result<T, Undelivered>;

pub(crate) trait Platform: Sync {
    /// Shows `reply` and notifies `pings`. For a few minutes, a repeat with the same key returns the first message.
    fn post(
        &self,
        to: &Destination,
        key: &Key,
        reply: &Reply,
        pings: &[ChatId],
    ) -> impl Future<Output = Sent<Posted>> + Send;

    /// Looks for a message of ours from `since` on whose footer ends with `key`'s [mark](Key::mark).
    fn find(&self, to: &Destination, key: &Key, since: Millis) -> impl Future<Output = Sent<Option<Posted>>> + Send;

    /// Leaves the title as it was posted, and whatever a press has added to the message.
    fn edit(&self, message: &Posted, reply: &Reply, buttons: Buttons) -> impl Future<Output = Sent<()>> + Send;

    fn delete(&self, message: &Posted) -> impl Future<Output = Sent<()>> + Send;

    fn pin(&self, message: &Posted) -> impl Future<Output = Sent<()>> + Send;

    /// Completes once somebody deletes `message`.
    fn deletion_of(&self, message: &Posted) -> impl Future<Output = ()> + Send;

    fn open_thread(&self, channel: &ChatId, name: &str) -> impl Future<Output = Sent<ChatId>> + Send;

    /// `user` as they would be if they spoke in `channel` now. `None` if they cannot see it.
    fn member(&self, channel: &ChatId, user: &ChatId) -> impl Future<Output = Sent<Option<ChatSender>>> + Send;
}

/// What an edit does with a message's buttons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Buttons {
    Keep,
    Replace,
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

/// Our own errors, such as a locked file, are retried like an outage of the platform.
impl From<Error> for Undelivered {
    fn from(error: Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

/// Identifies one message. It is the same after a restart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key(String);

impl Key {
    /// `subject` must be unique beyond this database, since a fresh one may post in the same channel.
    pub(crate) fn new(to: &Destination, subject: impl Display) -> Self {
        let hash = digest(&SHA256, format!("{to} {subject}").as_bytes());
        Self(hex::encode(&hash.as_ref()[..12]))
    }

    /// What a message's footer ends with, so that it can be recognised when the platform has forgotten its key.
    pub(crate) fn mark(&self) -> String {
        format!("ref {}", &self.0[..10])
    }

    #[must_use]
    pub(crate) fn marking(&self, mut reply: Reply) -> Reply {
        let earlier = reply.footer.map(|footer| footer + " · ").unwrap_or_default();
        reply.footer = Some(earlier + &self.mark());
        reply
    }
}

/// 24 characters.
impl Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
