//! The connected bot, and where each of Discord's events goes.

use std::sync::Arc;

use serde_json::Value;
use serenity::all::{ChannelId, MessageId, UserId};
use tokio::sync::broadcast;
use tokio_util::task::TaskTracker;

use super::channels::Channels;
use super::ids::DISCORD;
use super::lenient::{self, Event};
use super::quoting::{files_in, quoted_in};
use super::rest::Failure;
use super::socket::Dispatch;
use crate::chat::backlog::{Backlog, Queued};
use crate::chat::conversation::{Answer, Chat, Pending};
use crate::chat::recent::Recent;
use crate::chat::unfinished::Unfinished;
use crate::commands::{Context, Verb};
use crate::present::{Reply, Tone};

const DELETIONS_BUFFERED: usize = 256;
const FORUM: &str = "This is a post in a forum, and a forum has nowhere for a board's notices. Bind a text channel.";

pub(super) struct Bot {
    pub id: UserId,
    pub channels: Arc<Channels>,
    pub chat: Arc<Chat>,
    /// Discord shows it the messages that do not mention it.
    pub reads_everything: bool,
    /// The events being answered, so that shutdown can wait for them.
    pub answering: TaskTracker,
    pub deletions: broadcast::Sender<MessageId>,
    backlog: Backlog,
    /// Discord can deliver an interaction or a message twice.
    handled: Recent<u64, ()>,
}

impl Bot {
    pub(super) fn new(id: UserId, channels: Channels, chat: Arc<Chat>, reads_everything: bool) -> Self {
        let deletions = broadcast::Sender::new(DELETIONS_BUFFERED);
        Self {
            id,
            channels: Arc::new(channels),
            chat,
            reads_everything,
            answering: TaskTracker::new(),
            deletions,
            backlog: Backlog::default(),
            handled: Recent::default(),
        }
    }

    pub(super) fn is_first_delivery(&self, id: impl Into<u64>) -> bool {
        self.handled.insert(id.into(), ())
    }

    /// Answers in a task of its own, so that a slow answer delays neither another nor a heartbeat.
    pub(super) fn handle(self: &Arc<Self>, dispatch: Dispatch) {
        self.answering.spawn(self.answer(dispatch));
    }

    pub(super) fn take_up_unfinished(self: &Arc<Self>) {
        Unfinished::take_up(&self.chat, DISCORD, &self.answering, |data| {
            self.answer(Dispatch {
                kind: "MESSAGE_CREATE".into(),
                data,
            })
        });
    }

    fn answer(self: &Arc<Self>, Dispatch { kind, data }: Dispatch) -> impl Future<Output = ()> + use<> {
        let (bot, author) = (Arc::clone(self), data.get("author"));
        // Every message has an author, and an interaction has none.
        let queued = author.map(|author| self.backlog.join(&author["id"].to_string()));
        async move {
            let Ok(event) = lenient::event(&kind, &data) else {
                return tracing::warn!(kind, "Discord sent an event in a form that this release cannot read");
            };
            if let Err(failure) = bot.receive(event, &data, queued).await {
                tracing::warn!(%failure, "could not answer in Discord");
            }
        }
    }

    /// Carries out what was admitted in `home`. A forum takes only posts of its own, so it cannot have a board.
    pub(super) async fn finish(&self, pending: Pending<'_>, home: Option<ChannelId>) -> Result<Answer, Reply> {
        if let Some(home) = home.filter(|_| pending.admitted.verb() == Some(Verb::Bind))
            && self.channels.is_forum(home).await
        {
            return Err(Reply::saying(Tone::Refusal, FORUM));
        }
        Ok(pending.finish().await)
    }

    async fn receive(&self, event: Event, data: &Value, queued: Option<Queued>) -> Result<(), Failure> {
        let context = Context {
            quoted: quoted_in(data, self.id),
            files: files_in(data),
            downloads: Some(self.channels.clone()),
            ..Context::default()
        };
        match event {
            Event::Interaction(id, interaction) => return self.answer_interaction(id, interaction, context).await,
            Event::Message(message) => {
                if let Some(queued) = queued {
                    return self.answer_message(*message, data, context, queued).await;
                }
            }
            // Sending fails when no live board is listening.
            Event::Deleted(messages) => messages.into_iter().for_each(|id| _ = self.deletions.send(id)),
            Event::Other => {}
        }
        Ok(())
    }
}
