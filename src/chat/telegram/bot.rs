//! The connected bot, and which channel a chat counts as.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::DropGuard;
use tokio_util::task::TaskTracker;

use super::api::{Api, Failure};
use super::wire::{Membership, Place, TELEGRAM, User};
use crate::auth::ChatSender;
use crate::chat::conversation::Chat;
use crate::chat::platform::Sent;
use crate::model::{ChannelId, Result};

/// Held while an update is being carried out. Until it is dropped, Telegram keeps the update for another delivery.
pub(super) type Unconfirmed = DropGuard;

pub(super) struct Bot {
    pub api: Arc<Api>,
    pub me: User,
    pub chat: Arc<Chat>,
    /// The updates being answered, so that shutdown can wait for them.
    pub answering: TaskTracker,
    /// The groups that became supergroups: each one's old id, and its new.
    moved: Mutex<Vec<(i64, i64)>>,
}

impl Bot {
    pub(super) fn new(api: Api, me: User, chat: Arc<Chat>) -> Result<Self> {
        let moved = chat.store.read(&chat.gate.system(), |tx| tx.moved_channels())?;
        let number = |channel: &ChannelId| channel.on(TELEGRAM)?.parse().ok();
        let moved = moved
            .iter()
            .filter_map(|(old, new)| number(old).zip(number(new)))
            .collect();
        Ok(Self {
            api: Arc::new(api),
            me,
            chat,
            answering: TaskTracker::new(),
            moved: Mutex::new(moved),
        })
    }

    pub(super) async fn follow_move(&self, old: i64, new: i64) -> Sent<()> {
        if !self.moved.lock().contains(&(old, new)) {
            let [from, to] = [old, new].map(|chat| Place::whole(chat).id());
            tracing::info!("{from} has become a supergroup, and is now {to}");
            let system = self.chat.gate.system();
            self.chat
                .store
                .write(&system, move |tx| tx.move_channel(&from, &to))
                .await?;
            self.moved.lock().push((old, new));
        }
        Ok(())
    }

    /// Where `place` is now.
    pub(super) fn followed(&self, place: Place) -> Place {
        let moved = self.moved.lock().iter().find(|(old, _)| *old == place.chat).copied();
        Place {
            chat: moved.map_or(place.chat, |(_, new)| new),
            ..place
        }
    }

    /// Someone speaking in `place`. A group keeps the id that the config knows it by, unless its new id is there too.
    pub(super) fn sender(&self, user: &User, place: Place) -> ChatSender {
        let people = self.chat.gate.people();
        let old = self
            .moved
            .lock()
            .iter()
            .find(|(_, new)| *new == place.chat)
            .map(|(old, _)| Place::whole(*old).id());
        let is_configured = |channel: &ChannelId| people.configured_channel(channel).is_some();
        let own = [place.id(), Place::whole(place.chat).id()];
        let channel = old
            .filter(|old| is_configured(old) && !own.iter().any(is_configured))
            .unwrap_or(place.id());
        ChatSender::new(
            user.person(),
            &user.first_name,
            (!place.is_private()).then_some(channel),
        )
    }

    pub(super) async fn is_member(&self, group: &ChannelId, user: i64) -> Sent<bool> {
        let asked = json!({ "chat_id": self.followed(Place::of(group)?).chat, "user_id": user });
        match self.api.call::<Membership>("getChatMember", asked).await {
            Ok(membership) => Ok(membership.is_in_chat()),
            Err(Failure::Rejected { .. }) => Ok(false),
            Err(failure) => Err(failure.into()),
        }
    }
}
