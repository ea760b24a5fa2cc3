//! The connected bot, and where each of Discord's events goes.

use std::sync::Arc;

use serenity::all::{ChannelId, Event, MessageId, RoleId, User, UserId};
use tokio::sync::broadcast;
use tokio_util::task::TaskTracker;

use super::channels::Channels;
use super::lenient;
use super::recent::Recent;
use super::rest::Failure;
use super::socket::Dispatch;
use crate::auth::{ChatSender, Sender};
use crate::commands::Commands;
use crate::model::ChatId;

const DELETIONS_BUFFERED: usize = 256;

pub(super) struct Bot {
    pub id: UserId,
    pub channels: Channels,
    pub commands: Commands,
    /// The events being answered, so that shutdown can wait for them.
    pub answering: TaskTracker,
    pub deletions: broadcast::Sender<MessageId>,
    /// Discord can deliver an interaction or a message twice.
    handled: Recent<u64, ()>,
}

impl Bot {
    pub(super) fn new(id: UserId, channels: Channels, commands: Commands) -> Self {
        let deletions = broadcast::Sender::new(DELETIONS_BUFFERED);
        Self {
            id,
            channels,
            commands,
            answering: TaskTracker::new(),
            deletions,
            handled: Recent::default(),
        }
    }

    pub(super) fn is_first_delivery(&self, id: impl Into<u64>) -> bool {
        self.handled.insert(id.into(), ())
    }

    /// Answers in a task of its own, so that a slow answer delays neither another nor a heartbeat.
    pub(super) fn handle(self: &Arc<Self>, Dispatch { kind, data }: Dispatch) {
        let bot = Arc::clone(self);
        self.answering.spawn(async move {
            let Ok(event) = lenient::event(&kind, data) else {
                return tracing::warn!(kind, "Discord sent an event in a form that this release cannot read");
            };
            if let Err(failure) = bot.receive(event).await {
                tracing::warn!(%failure, "could not answer in Discord");
            }
        });
    }

    async fn receive(&self, event: Event) -> Result<(), Failure> {
        match event {
            Event::InteractionCreate(event) => return self.answer_interaction(event.interaction).await,
            Event::MessageCreate(event) => return self.answer_message(event.message).await,
            // Sending fails when no live board is listening.
            Event::MessageDelete(event) => _ = self.deletions.send(event.message_id),
            Event::MessageDeleteBulk(event) => event.ids.into_iter().for_each(|id| _ = self.deletions.send(id)),
            _ => {}
        }
        Ok(())
    }
}

/// `home` is the channel, a thread's parent, or `None` in a DM.
pub(super) fn sender(user: &User, roles: &[RoleId], home: Option<ChannelId>) -> Sender {
    Sender::Chat(ChatSender {
        user: ChatId::discord(user.id.get()),
        name: user.display_name().to_owned(),
        roles: roles.iter().map(|role| ChatId::discord_role(role.get())).collect(),
        channel: home.map(|channel| ChatId::discord(channel.get())),
    })
}
