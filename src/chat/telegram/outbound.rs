//! Telegram as a [`Platform`], and sending a reply with its files.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::api::{Api, Failure};
use super::bot::Bot;
use super::render::{self, Ping, Text};
use super::wire::{Keyboard, Message, Place, TELEGRAM, locate, number_of};
use crate::auth::ChatSender;
use crate::chat::budget::Urgency;
use crate::chat::layout::{Rest, not_attached};
use crate::chat::platform::{Capabilities, Platform, Post, Sent, Turn, Undelivered, with_patience};
use crate::model::{ChannelId, MessageId, PersonId, PlatformId, Who};
use crate::present::{File, Reply, Tone};
use crate::store::Posted;

/// Where a new message goes.
#[derive(Clone, Copy)]
pub(super) struct To {
    pub place: Place,
    /// The number of the message that it answers.
    pub answering: Option<i64>,
    pub urgency: Urgency,
}

#[async_trait]
impl Platform for Bot {
    fn id(&self) -> PlatformId {
        TELEGRAM
    }

    fn can(&self) -> Capabilities {
        Capabilities {
            ignore_repeats: false,
            read_history: false,
            open_threads: false,
            hold_files: false,
            upload_bytes: 50_000_000,
        }
    }

    async fn post(&self, post: &Post<'_>) -> Sent<Posted> {
        let to = To {
            place: self.followed(Place::to(post.to)?),
            answering: None,
            urgency: post.urgency,
        };
        let ping = |person| Some((number_of(person).ok()?, self.chat.name_of(person).unwrap_or_default()));
        let pings: Vec<Ping> = post.pings.iter().filter_map(Who::person).filter_map(ping).collect();
        let (text, whole) = render::message(post.reply, &pings, Rest::Attached);
        let sent = self.send(to, text.body(keyboard(post.reply))).await?;
        self.attach_later(&sent, to, post.reply, whole);
        Ok(Posted {
            channel: to.place.id(),
            id: sent.id(),
        })
    }

    async fn edit(&self, message: &Posted, reply: &Reply, urgency: Urgency) -> Sent<()> {
        let (text, _) = render::message(reply, &[], Rest::LeftOut);
        self.rewrite(locate(message)?, &text, &keyboard(reply), urgency).await
    }

    async fn take_turn(&self, turn: Turn<'_>, urgency: Urgency) {
        let chat = match turn {
            Turn::Post(to) => Place::to(to).map(|place| self.followed(place).chat),
            Turn::Edit(message) => locate(message).map(|(chat, _)| chat),
        };
        if let Ok(chat) = chat {
            self.api.reserve(chat, urgency).await;
        }
    }

    async fn attach(&self, message: &Posted, file: &File) -> Sent<Option<MessageId>> {
        let to = To {
            place: self.followed(Place::of(&message.channel)?),
            answering: Some(locate(message)?.1),
            urgency: Urgency::Result,
        };
        send_file(&self.api, to, file).await.map(Some)
    }

    /// Telegram lets a bot delete only for two days. After that the message is emptied.
    async fn delete(&self, message: &Posted) -> Sent<()> {
        match self
            .change("deleteMessage", locate(message)?, json!({}), Urgency::Result)
            .await
        {
            Err(Undelivered::Unacceptable(_)) => {
                let gone = Reply::saying(Tone::Neutral, "This is no longer kept up to date.");
                self.edit(message, &gone, Urgency::Result).await
            }
            outcome => outcome,
        }
    }

    async fn pin(&self, message: &Posted) -> Sent<()> {
        self.change(
            "pinChatMessage",
            locate(message)?,
            json!({ "disable_notification": true }),
            Urgency::Result,
        )
        .await
    }

    async fn member(&self, channel: &ChannelId, user: &PersonId) -> Sent<Option<ChatSender>> {
        let is_member = self.is_member(channel, number_of(user)?).await?;
        Ok(is_member.then(|| ChatSender::new(user.clone(), "", Some(channel.clone()))))
    }
}

impl Bot {
    /// Sends an answer through a short outage, in which it may show twice. `asked_in` is for a private answer.
    pub(super) async fn answer(&self, to: To, reply: &Reply, asked_in: Option<&ChannelId>) -> Sent<()> {
        let (text, whole) = render::message(reply, &[], Rest::Attached);
        let _sending = self.chat.sending();
        let sent = with_patience(|| self.send(to, text.body(keyboard(reply)))).await?;
        self.chat.note_subject(&sent.id(), reply.about.as_ref(), false);
        asked_in
            .into_iter()
            .for_each(|group| self.chat.note_stands_for(&sent.id(), group));
        self.attach_later(&sent, to, reply, whole);
        Ok(())
    }

    pub(super) async fn send(&self, to: To, body: Value) -> Sent<Message> {
        let sent = self
            .api
            .write("sendMessage", to.place.chat, to.urgency, addressed(to, body), None)
            .await;
        if let Err(Failure::Moved(new)) = sent {
            self.follow_move(to.place.chat, new).await?;
        }
        Ok(sent?)
    }

    pub(super) async fn rewrite(
        &self,
        message: (i64, i64),
        text: &Text,
        buttons: &Keyboard,
        urgency: Urgency,
    ) -> Sent<()> {
        self.change("editMessageText", message, text.body(buttons), urgency)
            .await
    }

    async fn change(&self, method: &str, (chat, number): (i64, i64), mut body: Value, urgency: Urgency) -> Sent<()> {
        body["message_id"] = number.into();
        match self.api.write::<Value>(method, chat, urgency, body, None).await {
            Err(failure) if failure.says("not modified") => Ok(()),
            // The old group's messages are out of reach for good.
            Err(Failure::Moved(new)) => self.follow_move(chat, new).await.and(Err(Undelivered::Deleted)),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// Each file is a message of its own. They go in the background, so that no message waits for another's files.
    fn attach_later(&self, sent: &Message, to: To, reply: &Reply, whole: Option<File>) {
        let files: Vec<_> = whole.into_iter().chain(reply.files.clone()).collect();
        if files.is_empty() {
            return;
        }
        let to = To {
            answering: Some(sent.message_id),
            urgency: Urgency::Reading,
            ..to
        };
        let (api, chat, about) = (self.api.clone(), self.chat.clone(), reply.about.clone());
        self.answering.spawn(async move {
            for file in &files {
                match send_file(&api, to, file).await {
                    Ok(sent) => chat.note_subject(&sent, about.as_ref(), false),
                    Err(failure) => tracing::warn!(%failure, "could not send a file in Telegram"),
                }
            }
        });
    }
}

/// If it cannot be sent, a message says so in its place.
async fn send_file(api: &Api, to: To, file: &File) -> Sent<MessageId> {
    let write = async |method, body: &Value, file| {
        let body = || addressed(to, body.clone());
        with_patience(|| async {
            Ok(api
                .write::<Message>(method, to.place.chat, to.urgency, body(), file)
                .await?)
        })
        .await
    };
    let mut sent = write("sendDocument", &json!({ "disable_notification": true }), Some(file)).await;
    if let Err(failure) = &sent {
        let (text, _) = render::message(&not_attached(file, failure), &[], Rest::LeftOut);
        sent = write("sendMessage", &text.body(Value::Null), None).await;
    }
    Ok(sent?.id())
}

pub(super) fn keyboard(reply: &Reply) -> Keyboard {
    render::keyboard(std::iter::empty(), &reply.buttons)
}

fn addressed(to: To, mut body: Value) -> Value {
    body["message_thread_id"] = to.place.topic.into();
    body["reply_parameters"] = json!(
        to.answering
            .map(|it| json!({ "message_id": it, "allow_sending_without_reply": true }))
    );
    body
}
