//! A DM that stands in for a channel which may see nothing of its board.
//!
//! Whoever presses or answers such a message counts as being in that channel, for as long as they are a member of it.

use super::conversation::Chat;
use super::memory::Kind;
use super::outage::wait_out;
use super::platform::{Platform, Sent, Undelivered};
use crate::auth::{ChatSender, Sender};
use crate::model::{Access, ChannelId, MessageId};

impl Chat {
    pub(super) fn note_stands_for(&self, dm: &MessageId, channel: &ChannelId) {
        self.memory.remember(Kind::Fact, format!("asked in {dm}"), channel);
    }

    /// As [`Self::placed`] for a typed message, which can wait out an outage.
    pub(super) async fn sender_of_reply(
        &self,
        platform: &dyn Platform,
        sender: ChatSender,
        on: Option<&MessageId>,
    ) -> ChatSender {
        if on.is_none() {
            return sender;
        }
        let placed = wait_out(|| self.placed(platform, sender.clone(), on), Undelivered::is_outage);
        placed.await.unwrap_or(sender)
    }

    /// The sender of a press, a form or a reply, which was `on` that message of ours if the platform says.
    /// It fails if an outage hides whether they may use the board.
    pub(super) async fn placed(
        &self,
        platform: &dyn Platform,
        sender: ChatSender,
        on: Option<&MessageId>,
    ) -> Sent<ChatSender> {
        if sender.channel.is_some() {
            return Ok(sender);
        }
        let has_no_access = self.gate.admit(&Sender::Chat(sender.clone()), Access::Read).is_err();
        if has_no_access && on.is_some() {
            self.wait_for_sends().await;
        }
        let latest = format!("last asked in {}", sender.user);
        let noted = on.and_then(|on| self.memory.recall::<ChannelId>(&format!("asked in {on}")));
        noted
            .iter()
            .for_each(|channel| self.memory.remember(Kind::Words, latest.clone(), channel));
        // What a press led to, such as a form, may have no id that we know.
        let Some(channel) = noted.or_else(|| self.memory.recall(&latest).filter(|_| has_no_access)) else {
            return Ok(sender);
        };
        match platform.member(&channel, &sender.user).await {
            Ok(Some(member)) => Ok(ChatSender {
                name: sender.name,
                ..member
            }),
            Err(failure) if failure.is_outage() && has_no_access => Err(failure),
            Ok(None) | Err(_) => Ok(sender),
        }
    }
}
