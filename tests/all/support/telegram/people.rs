//! What people do in Telegram, as the updates that it makes of that.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use serde_json::{Value, json};

use super::api;
use super::world::{BOT, BOT_NAME, TOKEN, World, number_of, user};
use crate::support::chat::{
    Act, Asked, Facts, Kind, Platform, Right, Served, Shared, Shown, Speaker, Traffic, Writing, typed,
};

fn group_of(name: &str) -> i64 {
    -1_000_000_000_000 - number_of(name)
}

/// The chat, and the topic if any.
fn place_of(who: &Speaker) -> (i64, Option<i64>) {
    let Some(place) = &who.place else {
        return (number_of(&who.name), None);
    };
    let mut numbers = place["telegram:".len()..].split('/').map(|it| it.parse().unwrap());
    (numbers.next().unwrap(), numbers.next())
}

/// The command that starts `text`, and each person picked from the list that `@` opens.
fn entities_in(text: &str) -> Vec<Value> {
    let (mut entities, mut offset) = (Vec::new(), 0);
    for word in text.split([' ', '\n']) {
        let length = word.encode_utf16().count();
        if offset == 0 && word.starts_with('/') {
            entities.push(json!({"type": "bot_command", "offset": offset, "length": length}));
        } else if let Some(name) = word.strip_prefix('@') {
            entities.push(
                json!({"type": "text_mention", "offset": offset, "length": length, "user": user(number_of(name))}),
            );
        }
        offset += length + 1;
    }
    entities
}

impl Served for World {
    fn routes() -> Router<Arc<Shared<Self>>> {
        Router::new().fallback(api::serve)
    }
}

impl Platform for World {
    fn facts(&self) -> &'static Facts {
        &Facts {
            name: "telegram",
            tokens: &[("TELEGRAM_TOKEN", TOKEN)],
            ticket: "not-a-real-token",
            post: "sendMessage",
            has_roles: false,
            has_threads: false,
            has_history: false,
            has_menu: false,
        }
    }

    fn id(&self, kind: Kind, name: &str) -> String {
        match kind {
            Kind::Person => format!("telegram:{}", number_of(name)),
            Kind::Channel => format!("telegram:{}", group_of(name)),
            Kind::Role => panic!("Telegram has no roles"),
        }
    }

    fn act(&mut self, who: &Speaker, act: Act<'_>) -> String {
        match act {
            Act::Command(verb, options) => {
                let text = format!("/workboard@{BOT_NAME} {}", typed(verb, options));
                self.write(
                    who,
                    Writing {
                        text: &text,
                        is_chatter: true,
                        ..Writing::default()
                    },
                )
            }
            Act::Write(writing) => self.write(who, writing),
            Act::Submit(prompt, text) => self.write(
                who,
                Writing {
                    text: text.unwrap(),
                    reply_to: Some(prompt),
                    ..Writing::default()
                },
            ),
            Act::Press(shown, data) => {
                let (id, presser) = (format!("press{}", self.last_update_id), number_of(&who.name));
                let message = self.message(&shown.id).unwrap().json.clone();
                self.presses.insert(id.clone(), presser);
                self.send(
                    "callback_query",
                    json!({"id": id, "from": user(presser), "message": message, "data": data}),
                );
                id
            }
            Act::Capture(_) => panic!("a message in Telegram has no menu for a bot"),
        }
    }

    fn is_answered(&self, asked: &Asked) -> bool {
        match asked.id.starts_with("press") {
            true => !self.presses.contains_key(&asked.id),
            false => self
                .messages
                .iter()
                .rev()
                .any(|it| it.answers.as_ref() == Some(&asked.id)),
        }
    }

    fn shown_since(&self, since: Option<Instant>) -> Vec<Shown> {
        let shown = self.messages.iter().map(|it| &it.shown);
        shown.filter(|it| it.changed_at > since).cloned().collect()
    }

    fn has_heard_all(&self) -> bool {
        self.updates.is_empty()
    }

    fn connections(&self) -> usize {
        self.polls
    }

    fn set_role(&mut self, _: &str, _: &str, _: bool) {
        panic!("Telegram has no roles");
    }

    fn set_right(&mut self, channel: &str, right: Right, is_held: bool) {
        let (groups, is_in) = match right {
            Right::Post => (&mut self.kicked_from, !is_held),
            Right::Pin => (&mut self.admin_in, is_held),
        };
        groups.remove(&group_of(channel));
        groups.extend(is_in.then(|| group_of(channel)));
    }

    fn delete_shown(&mut self, message: &Shown) {
        self.messages.retain(|it| it.shown.id != message.id);
    }

    fn let_minutes_pass(&mut self) {
        self.writes.clear();
    }

    fn revoke_token(&mut self) {
        self.is_revoked = true;
    }

    fn traffic(&mut self) -> &mut Traffic {
        &mut self.traffic
    }
}

impl World {
    /// Several files make an album: a message each, the first with the text. Returns the id of the first.
    fn write(&mut self, who: &Speaker, writing: Writing) -> String {
        let (chat, topic) = place_of(who);
        let answered = writing.reply_to.map(|it| self.message(&it.id).unwrap().json.clone());
        let is_to_bot = chat > 0 || answered.as_ref().is_some_and(|it| it["from"]["id"] == BOT);
        let text = match is_to_bot || writing.is_chatter {
            true => writing.text.to_owned(),
            false => format!("/workboard@{BOT_NAME} {}", writing.text),
        };
        let (more, album) = (self.next_message_has.take(), format!("album{}", self.last_update_id));
        let mut ids = Vec::new();
        for index in 0..writing.files.len().max(1) {
            let mut json = self.draft(chat, topic, number_of(&who.name), writing.age);
            match (&answered, topic) {
                (Some(answered), Some(_)) => json["reply_to_message"] = answered.clone(),
                (Some(answered), None) => {
                    (json["reply_to_message"], json["message_thread_id"]) =
                        (answered.clone(), answered["message_id"].clone());
                }
                (None, Some(topic)) => {
                    json["reply_to_message"] =
                        json!({"message_id": topic, "chat": {"id": chat}, "forum_topic_created": {}});
                }
                (None, None) => {}
            }
            let (mut words, mut entities) = ("text", "entities");
            if let Some(file) = writing.files.get(index) {
                let id = self.traffic.keep_file(&file.bytes).to_string();
                json["document"] = json!({"file_id": id, "file_name": file.name, "file_size": file.bytes.len()});
                (words, entities) = ("caption", "caption_entities");
            }
            if writing.files.len() > 1 {
                json["media_group_id"] = album.clone().into();
            }
            let text = if index == 0 { text.as_str() } else { "" };
            if !text.is_empty() {
                (json[words], json[entities]) = (text.into(), entities_in(text).into());
            }
            json.as_object_mut()
                .unwrap()
                .extend(more.as_object().cloned().unwrap_or_default());
            if is_to_bot || self.gets_past_privacy(chat, text) {
                self.send("message", json.clone());
            }
            ids.push(self.add(json, Shown::default(), None));
        }
        ids.swap_remove(0)
    }

    /// A command that names no bot goes to the one that posted last.
    fn gets_past_privacy(&self, chat: i64, text: &str) -> bool {
        let command = text.strip_prefix('/').and_then(|text| text.split_whitespace().next());
        let has_posted = || {
            self.messages
                .iter()
                .any(|it| it.json["chat"]["id"] == chat && it.json["from"]["id"] == BOT)
        };
        let is_for_bot = |command: &str| {
            command
                .split_once('@')
                .map_or_else(has_posted, |(_, bot)| bot.eq_ignore_ascii_case(BOT_NAME))
        };
        self.admin_in.contains(&chat) || command.is_some_and(is_for_bot)
    }
}
