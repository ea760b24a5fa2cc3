//! The files that follow a notice, where a message cannot hold them. They are owed until they are sent, so a crash or a
//! lost answer repeats one at worst, and no notice waits for another's files.

use serde::{Deserialize, Serialize};

use crate::chat::conversation::Chat;
use crate::chat::memory::Kind;
use crate::chat::outbox::jobs::persistently;
use crate::chat::platform::{Platform, Sent, Undelivered};
use crate::model::PlatformId;
use crate::present::Reply;
use crate::store::{Destination, Posted};

#[derive(Serialize, Deserialize)]
pub(super) struct OwedFiles {
    pub to: Destination,
    pub event: i64,
    notice: Posted,
    sent: usize,
}

impl OwedFiles {
    pub(super) fn new(to: Destination, event: i64, notice: Posted) -> Self {
        Self {
            to,
            event,
            notice,
            sent: 0,
        }
    }

    pub(super) fn key_start(platform: PlatformId) -> String {
        format!("{platform} files ")
    }

    pub(super) fn remember(&self, chat: &Chat) {
        chat.memory.remember(Kind::Words, self.key(), self);
    }

    /// `notice` is as it would be now, or `None` if the destination may no longer hear of it.
    pub(super) async fn send(mut self, notice: Sent<Option<Reply>>, chat: &Chat, platform: &dyn Platform) {
        if let Err(failure) = self.send_rest(notice, chat, platform).await {
            tracing::warn!(%failure, "gave up on the files of a notice for {}", self.to);
        }
        // Ending with it still remembered would send its last file again.
        let forget = || async { chat.memory.forget(self.key()).await.map_err(Undelivered::from) };
        _ = persistently(forget).await;
    }

    async fn send_rest(&mut self, notice: Sent<Option<Reply>>, chat: &Chat, platform: &dyn Platform) -> Sent<()> {
        let Some(notice) = notice? else {
            return Ok(());
        };
        for file in notice.files.iter().skip(self.sent) {
            if let Some(message) = persistently(|| platform.attach(&self.notice, file)).await? {
                chat.note_subject(&message, notice.about.as_ref(), false);
            }
            self.sent += 1;
            if self.sent < notice.files.len() {
                self.remember(chat);
                chat.memory.save().await;
            }
        }
        Ok(())
    }

    fn key(&self) -> String {
        format!("{}{}", Self::key_start(self.to.platform()), self.notice.id)
    }
}
