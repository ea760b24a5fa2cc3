//! The parts of [Telegram's objects](https://core.telegram.org/bots/api#available-types) that we read, and its ids.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::chat::platform::{Sent, Undelivered};
use crate::model::{ChannelId, MessageId, PersonId, PlatformId};
use crate::store::{Destination, Posted};

pub(super) const TELEGRAM: PlatformId = PlatformId::Telegram;

#[derive(Deserialize)]
pub(super) struct Update {
    pub message: Option<Message>,
    pub callback_query: Option<Press>,
    pub my_chat_member: Option<MembershipChange>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub message_id: i64,
    pub chat: Chat,
    /// In seconds.
    pub date: i64,
    pub from: Option<User>,
    /// Someone is posting as a group or a channel, and `from` is a placeholder.
    pub sender_chat: Option<IgnoredAny>,
    pub is_automatic_forward: bool,
    pub forward_origin: Option<Origin>,
    pub via_bot: Option<IgnoredAny>,
    /// A chain of replies has one too, so it names a topic only with `is_topic_message`.
    pub message_thread_id: Option<i64>,
    pub is_topic_message: bool,
    pub forum_topic_created: Option<IgnoredAny>,
    pub reply_to_message: Option<Box<Message>>,
    #[serde(alias = "caption")]
    pub text: String,
    #[serde(alias = "caption_entities")]
    pub entities: Vec<Entity>,
    /// In several sizes.
    pub photo: Vec<File>,
    pub document: Option<File>,
    pub video: Option<File>,
    pub audio: Option<File>,
    pub voice: Option<File>,
    pub video_note: Option<File>,
    pub reply_markup: Keyboard,
    pub migrate_to_chat_id: Option<i64>,
    pub migrate_from_chat_id: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Chat {
    pub id: i64,
    pub username: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct User {
    pub id: i64,
    pub is_bot: bool,
    pub first_name: String,
    #[serde(skip_serializing)]
    pub username: String,
}

#[derive(Deserialize)]
pub(super) struct Origin {
    pub sender_user: Option<User>,
}

/// Its offset and length are in UTF-16 units.
#[skip_serializing_none]
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Entity {
    #[serde(rename = "type")]
    pub kind: String,
    pub offset: usize,
    pub length: usize,
    pub url: Option<String>,
    pub user: Option<User>,
    pub language: Option<String>,
    pub unix_time: Option<i64>,
    pub date_time_format: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct File {
    pub file_id: String,
    pub file_name: Option<String>,
    pub file_size: Option<u64>,
    #[serde(default)]
    pub width: u32,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Keyboard {
    pub inline_keyboard: Vec<Vec<Button>>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Button {
    pub text: String,
    pub callback_data: String,
}

#[derive(Deserialize)]
pub(super) struct Press {
    pub id: String,
    pub from: User,
    /// It has only its ids if it has been deleted, or is very old.
    pub message: Option<Message>,
    #[serde(default)]
    pub data: String,
}

#[derive(Deserialize)]
pub(super) struct MembershipChange {
    pub chat: Chat,
    pub from: User,
    pub old_chat_member: Membership,
    pub new_chat_member: Membership,
}

#[derive(Deserialize)]
pub(super) struct Membership {
    pub status: String,
    pub is_member: Option<bool>,
    pub can_send_messages: Option<bool>,
    pub can_pin_messages: Option<bool>,
}

impl Membership {
    pub(super) fn is_in_chat(&self) -> bool {
        matches!(&*self.status, "creator" | "administrator" | "member") || self.is_member == Some(true)
    }
}

impl User {
    pub(super) fn person(&self) -> PersonId {
        PersonId::new(TELEGRAM, self.id)
    }
}

/// A chat, or one topic of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub chat: i64,
    pub topic: Option<i64>,
}

impl Place {
    pub(super) fn whole(chat: i64) -> Self {
        Self { chat, topic: None }
    }

    pub(super) fn of(channel: &ChannelId) -> Sent<Self> {
        let read = |own: &str| match own.split_once('/') {
            None => Some(Self::whole(own.parse().ok()?)),
            // A link to General calls it topic 1, but the API takes no id for it.
            Some((chat, topic)) => Some(Self {
                chat: chat.parse().ok()?,
                topic: Some(topic.parse().ok()?).filter(|it| *it != 1),
            }),
        };
        channel
            .on(TELEGRAM)
            .and_then(read)
            .ok_or_else(|| Undelivered::misplaced(channel))
    }

    /// A private chat has its person's id.
    pub(super) fn to(destination: &Destination) -> Sent<Self> {
        match destination {
            Destination::Channel(channel) => Self::of(channel),
            Destination::Person(person) => number_of(person).map(Self::whole),
        }
    }

    pub(super) fn is_private(self) -> bool {
        self.chat > 0
    }

    pub(super) fn id(self) -> ChannelId {
        match self.topic {
            Some(topic) => ChannelId::new(TELEGRAM, format_args!("{}/{topic}", self.chat)),
            None => ChannelId::new(TELEGRAM, self.chat),
        }
    }
}

pub(super) fn number_of(person: &PersonId) -> Sent<i64> {
    person
        .on(TELEGRAM)
        .and_then(|own| own.parse().ok())
        .ok_or_else(|| Undelivered::misplaced(person))
}

impl Message {
    pub(super) fn place(&self) -> Place {
        Place {
            chat: self.chat.id,
            topic: self.message_thread_id.filter(|_| self.is_topic_message),
        }
    }

    /// Messages are numbered within their chat.
    pub(super) fn id(&self) -> MessageId {
        MessageId::new(TELEGRAM, format_args!("{}/{}", self.chat.id, self.message_id))
    }

    /// In a topic, a message that answers nothing seems to answer the topic's first.
    pub(super) fn answered(&self) -> Option<&Self> {
        self.reply_to_message
            .as_deref()
            .filter(|it| it.forum_topic_created.is_none())
    }
}

/// The chat of one of our messages, and its number there.
pub(super) fn locate(posted: &Posted) -> Sent<(i64, i64)> {
    let read = |(chat, number): (&str, &str)| Some((chat.parse().ok()?, number.parse().ok()?));
    let own = posted.id.on(TELEGRAM).and_then(|own| own.split_once('/'));
    own.and_then(read).ok_or_else(|| Undelivered::misplaced(&posted.id))
}
