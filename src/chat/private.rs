//! A DM that stands in for a channel which may see nothing of its board.
//!
//! Whoever presses or answers such a message counts as being in that channel, for as long as they are a member of it.

use super::conversation::Chat;
use super::memory::Kind;
use super::platform::Platform;
use crate::auth::{ChatSender, Sender};
use crate::model::{Access, ChannelId, MessageId};

impl Chat {
    pub(super) fn note_stands_for(&self, dm: &MessageId, channel: &ChannelId) {
        self.memory.remember(Kind::Fact, format!("asked in {dm}"), channel);
    }

    /// The sender of a press, a form or a reply, which was `on` that message of ours if the platform says.
    pub(super) async fn placed(
        &self,
        platform: &dyn Platform,
        sender: ChatSender,
        on: Option<&MessageId>,
    ) -> ChatSender {
        if sender.channel.is_some() {
            return sender;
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
            return sender;
        };
        match platform.member(&channel, &sender.user).await {
            Ok(Some(member)) => ChatSender {
                name: sender.name,
                ..member
            },
            Ok(None) | Err(_) => sender,
        }
    }
}
