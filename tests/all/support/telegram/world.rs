//! Everything that the fake knows.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use crate::support::chat::{Shown, Traffic, id_of};

pub const TOKEN: &str = "1000:not-a-real-token";
pub const BOT_NAME: &str = "Team_Workboard_Bot";
pub(super) const BOT: i64 = 1000;

#[derive(Default)]
pub struct World {
    pub traffic: Traffic,
    /// Those that the bot has not confirmed.
    pub updates: Vec<Value>,
    /// The id of the last update. Lowering it is what a quiet week may do.
    pub last_update_id: i64,
    /// The last update, for a test to send again.
    pub last_update: Value,
    /// More fields for the next message that a person writes.
    pub next_message_has: Value,
    /// The people who have never pressed Start.
    pub strangers: HashSet<i64>,
    pub has_webhook: bool,
    /// The names in the bot's menu.
    pub menu: Vec<String>,
    /// Counts polls. Each ends the one before it.
    pub polls: usize,
    /// The poll with this number is never answered.
    pub stalled_poll: Option<usize>,
    pub(super) is_revoked: bool,
    pub(super) kicked_from: HashSet<i64>,
    pub(super) admin_in: HashSet<i64>,
    /// The new id of each group that has become a supergroup.
    pub(super) moved: HashMap<i64, i64>,
    pub(super) messages: Vec<Message>,
    /// Who made each press that is not answered yet.
    pub(super) presses: HashMap<String, i64>,
    /// When the bot wrote in each group.
    pub(super) writes: HashMap<i64, Vec<Instant>>,
    last_numbers: HashMap<i64, i64>,
}

/// A message, or the alert that answered a press.
pub(super) struct Message {
    /// As Telegram gives it.
    pub json: Value,
    pub shown: Shown,
    /// The id of the message that it answers.
    pub answers: Option<String>,
}

/// A person's id, which is also that of their private chat.
pub fn number_of(name: &str) -> i64 {
    (id_of(name) % 1_000_000_000).cast_signed() + 10_000
}

pub(super) fn user(id: i64) -> Value {
    json!({"id": id, "is_bot": id == BOT, "first_name": format!("user{id}")})
}

impl World {
    /// Makes a group a supergroup. Unless that `is_announced`, the bot finds out when it next writes there.
    pub fn upgrade(&mut self, old: i64, new: i64, is_announced: bool) {
        self.moved.insert(old, new);
        for (chat, field, other) in [(new, "migrate_from_chat_id", old), (old, "migrate_to_chat_id", new)] {
            let mut message = self.draft(chat, None, number_of("ada"), Duration::ZERO);
            message[field] = other.into();
            if is_announced {
                self.send("message", message);
            }
        }
    }

    pub fn send(&mut self, kind: &str, content: Value) {
        self.last_update_id += 1;
        self.last_update = json!({"update_id": self.last_update_id, kind: content});
        self.updates.push(self.last_update.clone());
    }

    /// Messages are numbered within their chat.
    pub(super) fn draft(&mut self, chat: i64, topic: Option<i64>, from: i64, age: Duration) -> Value {
        let number = self.last_numbers.entry(chat).or_insert(100);
        *number += 1;
        let date = (SystemTime::UNIX_EPOCH.elapsed().unwrap() - age).as_secs();
        let mut message = json!({"message_id": *number, "chat": {"id": chat}, "from": user(from), "date": date});
        if let Some(topic) = topic {
            (message["message_thread_id"], message["is_topic_message"]) = (topic.into(), true.into());
        }
        message
    }

    /// Returns its id.
    pub(super) fn add(&mut self, json: Value, shown: Shown, answers: Option<String>) -> String {
        let chat = json["chat"]["id"].as_i64().unwrap();
        let topic = json
            .get("is_topic_message")
            .map(|_| format!("/{}", json["message_thread_id"]));
        let shown = Shown {
            id: format!("{chat}/{}", json["message_id"]),
            place: (chat < 0).then(|| format!("telegram:{chat}{}", topic.unwrap_or_default())),
            only_for: (chat > 0).then(|| format!("telegram:{chat}")),
            ..shown
        };
        self.messages
            .push_mut(Message { json, shown, answers })
            .shown
            .id
            .clone()
    }

    pub(super) fn message(&mut self, id: &str) -> Option<&mut Message> {
        self.messages.iter_mut().rfind(|it| it.shown.id == id)
    }
}
