//! A platform that records each request, and fails when it is told to.

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::auth::ChatSender;
use crate::chat::budget::Urgency;
use crate::chat::platform::{Capabilities, Key, Platform, Post, Sent, Undelivered};
use crate::model::{ChannelId, MessageId, Millis, PersonId, PlatformId};
use crate::present::Reply;
use crate::store::{Destination, Posted};

#[derive(Clone, Copy)]
pub(super) enum Trouble {
    Outage,
    Forbidden,
}

#[derive(Default)]
pub(super) struct FakePlatform(Mutex<Requests>);

#[derive(Default)]
struct Requests {
    trouble: Option<Trouble>,
    failures: Vec<Instant>,
    posts: Vec<String>,
    edits: Vec<String>,
}

impl FakePlatform {
    pub(super) fn set_trouble(&self, trouble: Option<Trouble>) {
        self.0.lock().trouble = trouble;
    }

    /// When each request failed, since the last call.
    pub(super) fn take_failures(&self) -> Vec<Instant> {
        std::mem::take(&mut self.0.lock().failures)
    }

    pub(super) fn posts(&self) -> Vec<String> {
        self.0.lock().posts.clone()
    }

    pub(super) fn edits(&self) -> Vec<String> {
        self.0.lock().edits.clone()
    }

    fn answer<T>(&self, carry_out: impl FnOnce(&mut Requests) -> T) -> Sent<T> {
        let mut record = self.0.lock();
        let Some(trouble) = record.trouble else {
            return Ok(carry_out(&mut record));
        };
        record.failures.push(Instant::now());
        Err(match trouble {
            Trouble::Outage => Undelivered::Unavailable("it is down".into()),
            Trouble::Forbidden => Undelivered::Forbidden("it is not allowed".into()),
        })
    }
}

#[async_trait]
impl Platform for FakePlatform {
    fn id(&self) -> PlatformId {
        PlatformId::Discord
    }

    fn can(&self) -> Capabilities {
        Capabilities {
            ignore_repeats: false,
            read_history: true,
            open_threads: false,
            hold_files: true,
            upload_bytes: 0,
        }
    }

    async fn post(&self, post: &Post<'_>) -> Sent<Posted> {
        self.answer(|record| {
            record.posts.push(format!("{:?}", post.reply));
            Posted {
                channel: ChannelId::new(self.id(), 100),
                id: MessageId::new(self.id(), record.posts.len()),
            }
        })
    }

    /// A post that fails here is never carried out, so there is nothing to find.
    async fn find(&self, _: &Destination, _: &Key, _: Millis) -> Sent<Option<Posted>> {
        self.answer(|_| None)
    }

    async fn edit(&self, _: &Posted, reply: &Reply, _: Urgency) -> Sent<()> {
        self.answer(|record| record.edits.push(format!("{reply:?}")))
    }

    async fn delete(&self, _: &Posted) -> Sent<()> {
        self.answer(|_| ())
    }

    async fn pin(&self, _: &Posted) -> Sent<()> {
        self.answer(|_| ())
    }

    async fn member(&self, _: &ChannelId, _: &PersonId) -> Sent<Option<ChatSender>> {
        self.answer(|_| None)
    }
}
