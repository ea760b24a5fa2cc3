//! Messages and threads, and the channel routes that act on them.

use std::time::Instant;

use serde_json::{Value, json};

use super::rest::Request;
use super::rules;
use super::wire::{self, list, text};
use super::world::{BOT, Thread, World, is_dm, permission};
use crate::support::chat::rules::Refusal;

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub id: u64,
    pub channel: u64,
    pub author: u64,
    pub content: String,
    pub embeds: Vec<Value>,
    pub rows: Vec<Value>,
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// Who was notified when it was posted.
    pub pings: Vec<u64>,
    pub edits: usize,
    pub pinned: bool,
    pub ephemeral: bool,
    /// A deferred answer that still shows "thinking".
    pub loading: bool,
    /// The user whose interaction it answers.
    pub invoker: Option<u64>,
    pub reply_to: Option<u64>,
    /// The interaction that it answers.
    pub interaction: u64,
    /// A person's files, as Discord describes them.
    pub attachments: Vec<Value>,
    /// The text of the message that it forwards.
    pub forwarded: Option<String>,
    /// When the bot posted it or last changed it.
    pub changed_at: Option<Instant>,
}

impl Message {
    /// All that it says, as markdown.
    pub fn text(&self) -> String {
        let parts: Vec<_> = [self.content.as_str()].into_iter().chain(self.embed_texts()).collect();
        parts.join("\n").trim().to_owned()
    }

    pub fn labels(&self) -> Vec<&str> {
        self.buttons().map(|button| text(&button["label"])).collect()
    }

    pub fn buttons(&self) -> impl Iterator<Item = &Value> {
        self.rows.iter().flat_map(|row| list(&row["components"]))
    }

    pub(super) fn embed_texts(&self) -> impl Iterator<Item = &str> {
        self.embeds
            .iter()
            .flat_map(|embed| [&embed["description"], &embed["footer"]["text"]])
            .filter_map(Value::as_str)
    }
}

fn unknown_message() -> Refusal {
    Refusal::new(404, 10008, "Unknown Message")
}

impl World {
    /// Deletes a message as a moderator would.
    pub fn delete(&mut self, id: u64) {
        if let Some(message) = self.messages.remove(&id).filter(|message| !message.ephemeral) {
            let event = json!({"id": id.to_string(), "channel_id": message.channel.to_string()});
            self.gateway.dispatch("MESSAGE_DELETE", &event);
        }
    }

    pub(super) fn draft(&mut self, channel: u64) -> Message {
        Message {
            id: self.new_id(),
            channel,
            author: BOT,
            ..Message::default()
        }
    }

    /// Stores `message` with the parts that `body` gives. The rest stay as they are.
    pub(super) fn save(&mut self, mut message: Message, body: &Value, request: &Request) -> Result<Value, Refusal> {
        message.changed_at = Some(Instant::now());
        rules::body(body)?;
        if let Some(content) = body["content"].as_str() {
            message.content = content.to_owned();
        }
        if let Some(embeds) = body["embeds"].as_array() {
            message.embeds = embeds.clone();
        }
        if let Some(rows) = body["components"].as_array() {
            message.rows = rows.clone();
        }
        if let Some(attachments) = body["attachments"].as_array() {
            rules::require(
                attachments.len() == request.files.len(),
                "attachments do not match the files sent",
            )?;
            message.files = request.files.clone();
        }
        rules::message(&message)?;
        if self.messages.contains_key(&message.id) {
            message.edits += 1;
        } else {
            let allowed = ["users", "roles"]
                .into_iter()
                .flat_map(|kind| list(&body["allowed_mentions"][kind]));
            let is_named = |id: &u64| message.content.replace("<@&", "<@").contains(&format!("<@{id}>"));
            message.pings = allowed.map(wire::id).filter(is_named).collect();
        }
        message.loading = false;
        let shown = wire::message(self, &message);
        self.messages.insert(message.id, message);
        Ok(shown)
    }

    fn may_write(&self, request: &Request) -> Result<(), Refusal> {
        let in_thread = self.threads.contains_key(&request.subject);
        let send = if in_thread {
            permission::SEND_IN_THREADS
        } else {
            permission::SEND_MESSAGES
        };
        let attach = if request.files.is_empty() {
            0
        } else {
            permission::ATTACH_FILES
        };
        let embed = if list(&request.body["embeds"]).is_empty() {
            0
        } else {
            permission::EMBED_LINKS
        };
        self.need(request.subject, send | attach | embed)
    }

    fn target(&self, request: &Request) -> Result<Message, Refusal> {
        let is_there = |message: &&Message| message.channel == request.subject && !message.ephemeral;
        self.messages
            .get(&request.message)
            .filter(is_there)
            .cloned()
            .ok_or_else(unknown_message)
    }

    pub(super) fn post(&mut self, request: &Request) -> Result<Value, Refusal> {
        let (channel, body) = (request.subject, &request.body);
        self.may_write(request)?;
        rules::require(self.kinds.get(&channel) != Some(&15), "a forum takes no messages")?;
        let nonce = body["nonce"].as_str().filter(|_| body["enforce_nonce"] == true);
        let nonce = nonce.ok_or_else(|| Refusal::broken("a post that a retry would double"))?;
        if let Some(first) = self.nonces.get(nonce) {
            return self
                .messages
                .get(first)
                .map(|first| wire::message(self, first))
                .ok_or_else(unknown_message);
        }
        let mut message = self.draft(channel);
        message.reply_to = body
            .get("message_reference")
            .map(|reference| wire::id(&reference["message_id"]));
        if message.reply_to.is_some() && self.need(channel, permission::READ_HISTORY).is_err() {
            return Err(Refusal::new(
                400,
                160_002,
                "Cannot reply without permission to read message history",
            ));
        }
        let id = message.id;
        let shown = self.save(message, body, request)?;
        self.nonces.insert(nonce.to_owned(), id);
        self.gateway
            .dispatch("MESSAGE_CREATE", &wire::message_event(self, &self.messages[&id]));
        Ok(shown)
    }

    pub(super) fn edit(&mut self, request: &Request) -> Result<Value, Refusal> {
        self.may_write(request)?;
        self.save(self.target(request)?, &request.body, request)
    }

    pub(super) fn remove(&mut self, request: &Request) -> Result<Value, Refusal> {
        self.delete(self.target(request)?.id);
        Ok(Value::Null)
    }

    pub(super) fn pin(&mut self, request: &Request) -> Result<Value, Refusal> {
        self.need(request.subject, permission::PIN)?;
        self.messages.insert(
            request.message,
            Message {
                pinned: true,
                ..self.target(request)?
            },
        );
        Ok(Value::Null)
    }

    /// The last 100 messages, or the last before `before`, newest first.
    pub(super) fn history(&self, request: &Request) -> Result<Value, Refusal> {
        self.need(request.subject, 0)?;
        let before = match request.query.as_str() {
            "limit=100" => Some(u64::MAX),
            query => query
                .strip_prefix("limit=100&before=")
                .and_then(|before| before.parse().ok()),
        };
        let before = before.ok_or_else(|| Refusal::broken("a query that the fake does not know"))?;
        let may_read = self.need(request.subject, permission::READ_HISTORY).is_ok();
        let earlier = self.messages.range(..before).rev().map(|(_, message)| message);
        let page = earlier
            .filter(|it| may_read && it.channel == request.subject && !it.ephemeral)
            .take(100);
        Ok(page.map(|message| wire::message(self, message)).collect())
    }

    pub(super) fn open_thread(&mut self, request: &Request) -> Result<Value, Refusal> {
        let parent = request.subject;
        self.need(parent, permission::CREATE_THREADS)?;
        rules::require(
            !is_dm(parent) && !self.threads.contains_key(&parent),
            "threads do not nest",
        )?;
        let public = match self.kinds.get(&parent) {
            None => 11,
            Some(5) => 10,
            Some(_) => return Err(Refusal::broken("this kind of channel has no threads")),
        };
        rules::require(
            request.body["type"] == public,
            "a thread that is private, or not of its channel's kind",
        )?;
        rules::sized(&request.body["name"], 1..=100, "thread name")?;
        let id = self.new_id();
        self.threads.insert(
            id,
            Thread {
                id,
                parent,
                name: text(&request.body["name"]).to_owned(),
            },
        );
        Ok(wire::channel(self, id))
    }
}
