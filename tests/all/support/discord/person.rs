//! Someone using Discord. Each action waits for the bot to finish answering.

use serde_json::{Value, json};

use super::interactions::Kind;
use super::wire::{self, list, text};
use super::world::{BOT, Thread, World};
use super::{Answer, Discord, Message};
use crate::support::chat::{File, id_of};

#[derive(Clone)]
pub struct Person<'a> {
    discord: &'a Discord,
    pub id: u64,
    roles: Vec<u64>,
    channel: u64,
}

impl<'a> Person<'a> {
    pub(super) fn new(discord: &'a Discord, name: &str) -> Self {
        Self {
            discord,
            id: id_of(name),
            roles: Vec::new(),
            channel: id_of("general"),
        }
    }

    pub fn with_role(mut self, role: &str) -> Self {
        self.roles.push(id_of(role));
        self
    }

    pub fn in_channel(self, name: &str) -> Self {
        self.at(id_of(name))
    }

    pub fn at(self, channel: u64) -> Self {
        Self { channel, ..self }
    }

    /// In a thread of the channel that they are in.
    pub fn in_thread(self, name: &str) -> Self {
        let thread = Thread {
            id: id_of(name),
            parent: self.channel,
            name: name.to_owned(),
        };
        self.discord.with(|world| world.threads.insert(thread.id, thread));
        self.in_channel(name)
    }

    pub fn in_dm(self) -> Self {
        Self {
            channel: self.id + 1,
            ..self
        }
    }

    /// `/workboard VERB`.
    pub async fn slash(&self, verb: &str, options: &[(&str, &str)]) -> Answer {
        let data = self.discord.with(|world| command_data(world, verb, options));
        self.interact(Kind::Command, data, None).await
    }

    pub async fn autocomplete(&self, verb: &str, option: &str, typed: &str) -> Vec<(String, String)> {
        assert!(
            self.discord
                .with(|world| registered_option(world, verb, option)["autocomplete"] == true)
        );
        let focused = json!({"name": option, "type": 3, "value": typed, "focused": true});
        self.interact(Kind::Autocomplete, subcommand(verb, vec![focused]), None)
            .await
            .choices
    }

    /// Presses a button as `message` showed it, whatever has become of the message since.
    pub async fn press(&self, message: &Message, label: &str) -> Answer {
        let button = message.buttons().find(|button| button["label"] == label);
        let button = button.unwrap_or_else(|| panic!("no {label} among {:?} on: {}", message.labels(), message.text()));
        self.interact(Kind::Press, press_data(text(&button["custom_id"])), Some(message.id))
            .await
    }

    /// Fills the first fields of the modal that `opened` holds, and leaves the rest as they came.
    pub async fn submit(&self, opened: &Answer, values: &[&str]) -> Answer {
        let modal = opened
            .modal
            .as_ref()
            .unwrap_or_else(|| panic!("no modal, but: {}", opened.text()));
        self.interact(Kind::Submit, submit_data(modal, values), opened.source)
            .await
    }

    /// Picks a command from a message's menu.
    pub async fn message_command(&self, name: &str, target: &Message) -> Answer {
        let data = self.discord.with(|world| menu_data(world, name, target));
        self.interact(Kind::Command, data, None).await
    }

    /// Writes a message and waits for nothing.
    pub fn post(&self, content: &str) -> Message {
        self.send(Message {
            content: content.to_owned(),
            ..Message::default()
        })
    }

    /// As [`Self::post`], for a message with more than text.
    pub fn send(&self, message: Message) -> Message {
        self.discord.with(|world| {
            world.roles.insert(self.id, self.roles.clone());
            let message = Message {
                id: world.new_id(),
                channel: self.channel,
                author: self.id,
                ..message
            };
            world.announce(message.clone());
            message
        })
    }

    /// Types a command after a mention of the bot.
    pub async fn mention(&self, command: &str) -> Answer {
        self.say(&format!("<@{BOT}> {command}")).await
    }

    /// Writes a message. The answer is the bot's reply to it, after any DM that came first.
    pub async fn say(&self, content: &str) -> Answer {
        let asked = self.post(content).id;
        let answer = |world: &mut World| {
            let later = || world.messages.range(asked + 1..).map(|(_, message)| message);
            let reply = later().find(|message| message.reply_to == Some(asked))?;
            let dms = later().filter(|message| message.channel == self.id + 1 && message.id < reply.id);
            Some(Answer {
                messages: dms.chain([reply]).cloned().collect(),
                ..Answer::default()
            })
        };
        self.discord.until(content, answer).await
    }

    async fn interact(&self, kind: Kind, data: Value, source: Option<u64>) -> Answer {
        let id = self.discord.with(|world| {
            world.roles.insert(self.id, self.roles.clone());
            world.interact(self.id, self.channel, kind, data, source)
        });
        let answer = self
            .discord
            .until("an interaction's answer", |world| world.answer_to(id))
            .await;
        self.discord.with(|world| world.interactions.remove(&id));
        answer
    }
}

impl World {
    pub(super) fn announce(&mut self, message: Message) {
        self.gateway
            .dispatch("MESSAGE_CREATE", &wire::message_event(self, &message));
        self.messages.insert(message.id, message);
    }

    pub(super) fn attachment(&mut self, file: &File) -> Value {
        let number = self.faults.traffic.keep_file(&file.bytes);
        let url = format!("{}/attachments/{number}", self.faults.traffic.origin);
        json!({"id": "9", "filename": file.name, "size": file.bytes.len(), "url": url, "proxy_url": url})
    }
}

/// Each value goes as the type that its option was registered with. A file holds its own name.
pub(super) fn command_data(world: &mut World, verb: &str, options: &[(&str, &str)]) -> Value {
    let mut resolved = json!({});
    let options = options.iter().map(|&(name, value)| {
        let kind = registered_option(world, verb, name)["type"].clone();
        let value = match (kind.as_u64().unwrap(), value.strip_prefix("@&")) {
            (3, _) => json!(value),
            (9, Some(role)) => id_of(role).to_string().into(),
            (9, None) => {
                let id = id_of(&value[1..]);
                resolved["users"][id.to_string()] = wire::user(id);
                id.to_string().into()
            }
            (11, _) => {
                resolved["attachments"]["9"] = world.attachment(&File::new(value, value.to_owned()));
                "9".into()
            }
            _ => serde_json::from_str(value).unwrap(),
        };
        json!({"name": name, "type": kind, "value": value})
    });
    let mut data = subcommand(verb, options.collect());
    data["resolved"] = resolved;
    data
}

pub(super) fn press_data(button: &str) -> Value {
    json!({"custom_id": button, "component_type": 2})
}

pub(super) fn submit_data(modal: &Value, values: &[&str]) -> Value {
    let rows = list(&modal["components"]).iter().enumerate().map(|(index, row)| {
        let field = &row["components"][0];
        let value = values.get(index).copied().unwrap_or(text(&field["value"]));
        json!({"type": 1, "components": [{"type": 4, "custom_id": field["custom_id"], "value": value}]})
    });
    json!({"custom_id": modal["custom_id"], "components": Value::from_iter(rows)})
}

pub(super) fn menu_data(world: &World, name: &str, target: &Message) -> Value {
    let id = target.id.to_string();
    let resolved = json!({"messages": {&id: wire::message(world, target)}});
    json!({"id": "1", "name": name, "type": 3, "target_id": id, "resolved": resolved})
}

fn subcommand(verb: &str, options: Vec<Value>) -> Value {
    json!({"id": "1", "name": "workboard", "type": 1, "options": [{"name": verb, "type": 1, "options": options}]})
}

fn registered_option<'w>(world: &'w World, verb: &str, option: &str) -> &'w Value {
    let named = |among: &'w [Value], name: &str| {
        among
            .iter()
            .find(|it| it["name"] == name)
            .unwrap_or_else(|| panic!("{name} is not registered"))
    };
    let verb = named(list(&named(&world.commands, "workboard")["options"]), verb);
    named(list(&verb["options"]), option)
}
