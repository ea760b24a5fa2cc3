//! Someone using Discord. Each action waits for the bot to finish answering.

use serde_json::{Value, json};

use super::interactions::{Interaction, Kind};
use super::wire::{self, list, text};
use super::world::{BOT, Thread, World, id_of};
use super::{Answer, Discord, Message};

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
        Self {
            channel: id_of(name),
            ..self
        }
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

    /// `/workboard VERB`. Each value is sent as the type that its option was registered with.
    pub async fn slash(&self, verb: &str, options: &[(&str, &str)]) -> Answer {
        let options = options.iter().map(|(name, value)| {
            let kind = self
                .discord
                .with(|world| registered_option(world, verb, name)["type"].clone());
            let value = if kind == 3 {
                json!(value)
            } else {
                serde_json::from_str(value).unwrap()
            };
            json!({"name": name, "type": kind, "value": value})
        });
        self.interact(Kind::Command, subcommand(verb, options.collect()), None)
            .await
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
        let data = json!({"custom_id": button["custom_id"], "component_type": 2});
        self.interact(Kind::Press, data, Some(message.id)).await
    }

    /// Fills the first fields of the modal that `opened` holds, and leaves the rest as they came.
    pub async fn submit(&self, opened: &Answer, values: &[&str]) -> Answer {
        let modal = opened
            .modal
            .as_ref()
            .unwrap_or_else(|| panic!("no modal, but: {}", opened.text()));
        let rows = list(&modal["components"]).iter().enumerate().map(|(index, row)| {
            let field = &row["components"][0];
            let value = values.get(index).copied().unwrap_or(text(&field["value"]));
            json!({"type": 1, "components": [{"type": 4, "custom_id": field["custom_id"], "value": value}]})
        });
        let data = json!({"custom_id": modal["custom_id"], "components": Value::from_iter(rows)});
        self.interact(Kind::Submit, data, opened.source).await
    }

    /// Picks a command from a message's menu.
    pub async fn message_command(&self, name: &str, target: &Message) -> Answer {
        let id = target.id.to_string();
        let resolved = json!({"messages": {&id: self.discord.with(|world| wire::message(world, target))}});
        let data = json!({"id": "1", "name": name, "type": 3, "target_id": id, "resolved": resolved});
        self.interact(Kind::Command, data, None).await
    }

    /// Writes a message and waits for nothing.
    pub fn post(&self, content: &str) -> Message {
        self.discord.with(|world| {
            world.roles.insert(self.id, self.roles.clone());
            let message = Message {
                author: self.id,
                content: content.to_owned(),
                ..world.draft(self.channel)
            };
            world
                .gateway
                .dispatch("MESSAGE_CREATE", &wire::message_event(world, &message));
            world.messages.insert(message.id, message.clone());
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
        let answer = |world: &World| {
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
            let source = source.map(|id| world.messages[&id].clone());
            let channel = source.as_ref().map_or(self.channel, |message| message.channel);
            let id = world.new_id();
            let mut event = wire::interaction(world, id, self.id, channel);
            (event["type"], event["data"]) = ((kind as u8).into(), data);
            if let Some(message) = &source {
                event["message"] = wire::message(world, message);
            }
            world.interactions.insert(
                id,
                Interaction::new(kind, self.id, channel, source.map(|message| message.id)),
            );
            world.gateway.dispatch("INTERACTION_CREATE", &event);
            id
        });
        let answer = self
            .discord
            .until("an interaction's answer", |world| world.answer_to(id))
            .await;
        self.discord.with(|world| world.interactions.remove(&id));
        answer
    }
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
