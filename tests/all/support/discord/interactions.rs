//! Interactions: one acknowledgement, within three seconds, of a kind that fits.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::rest::Request;
use super::wire::{self, list, text};
use super::world::World;
use super::{Message, rules};
use crate::support::chat::rules::Refusal;

const ACKNOWLEDGEMENT_WINDOW: Duration = Duration::from_secs(3);
const EPHEMERAL: u64 = 1 << 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Command = 2,
    Press = 3,
    Autocomplete = 4,
    Submit = 5,
}

pub(super) struct Interaction {
    kind: Kind,
    pub user: u64,
    pub channel: u64,
    pub sent: Instant,
    /// The message whose button was pressed.
    source: Option<u64>,
    callback: Option<Value>,
    /// The message that `@original` means.
    original: Option<u64>,
    touched: Vec<u64>,
    requests: usize,
}

/// What a person sees after doing something.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The messages posted or changed.
    pub messages: Vec<Message>,
    /// The name and value of each autocomplete choice.
    pub choices: Vec<(String, String)>,
    pub modal: Option<Value>,
    /// How many requests the bot needed.
    pub round_trips: usize,
    pub(super) source: Option<u64>,
}

impl Answer {
    pub fn text(&self) -> String {
        self.messages.iter().map(Message::text).collect::<Vec<_>>().join("\n")
    }

    pub fn message(&self) -> &Message {
        self.messages.first().expect("the bot showed no message")
    }

    /// Whether there is an answer, and nobody else can see any of it.
    pub fn is_private(&self) -> bool {
        !self.messages.is_empty() && self.messages.iter().all(|message| message.ephemeral)
    }
}

impl World {
    /// Sends an interaction to the bot, and returns its id. `source` is the message whose button was pressed.
    pub(super) fn interact(&mut self, user: u64, channel: u64, kind: Kind, data: Value, source: Option<u64>) -> u64 {
        let (id, pressed) = (self.new_id(), source.map(|id| self.messages[&id].clone()));
        let channel = pressed.as_ref().map_or(channel, |message| message.channel);
        let mut event = wire::interaction(self, id, user, channel);
        (event["type"], event["data"]) = ((kind as u8).into(), data);
        if let Some(message) = &pressed {
            event["message"] = wire::message(self, message);
        }
        let interaction = Interaction {
            kind,
            user,
            channel,
            sent: Instant::now(),
            source,
            callback: None,
            original: None,
            touched: Vec::new(),
            requests: 0,
        };
        self.interactions.insert(id, interaction);
        self.gateway.dispatch("INTERACTION_CREATE", &event);
        id
    }

    /// Whether an interaction has been acknowledged and is still waiting for its answer.
    pub fn is_thinking(&self) -> bool {
        self.interactions
            .iter()
            .any(|(id, it)| it.callback.is_some() && self.answer_to(*id).is_none())
    }

    /// `None` until the bot has finished answering.
    pub(super) fn answer_to(&self, id: u64) -> Option<Answer> {
        let interaction = &self.interactions[&id];
        let callback = interaction.callback.as_ref()?;
        let messages: Vec<_> = interaction
            .touched
            .iter()
            .filter_map(|id| self.messages.get(id))
            .cloned()
            .collect();
        let owes_message = callback["type"].as_u64()? < 8;
        if owes_message && (messages.is_empty() || messages.iter().any(|message| message.loading)) {
            return None;
        }
        let choice = |choice: &Value| (text(&choice["name"]).to_owned(), text(&choice["value"]).to_owned());
        Some(Answer {
            messages,
            choices: list(&callback["data"]["choices"]).iter().map(choice).collect(),
            modal: (callback["type"] == 9).then(|| callback["data"].clone()),
            round_trips: interaction.requests,
            source: interaction.source,
        })
    }

    pub(super) fn acknowledge(&mut self, request: &Request) -> Result<Value, Refusal> {
        let open = self
            .interactions
            .get(&request.subject)
            .filter(|interaction| interaction.callback.is_none());
        // Not held against the bot, which must ask again when an answer is lost.
        let interaction = open.ok_or_else(|| Refusal::new(400, 40060, "Interaction has already been acknowledged."))?;
        if interaction.sent.elapsed() > ACKNOWLEDGEMENT_WINDOW {
            return Err(Refusal::broken("acknowledged after three seconds"));
        }
        let data = &request.body["data"];
        let (mut original, mut touched) = (None, None);
        match (request.body["type"].as_u64(), interaction.kind, interaction.source) {
            (Some(8), Kind::Autocomplete, _) => rules::choices(&data["choices"])?,
            (Some(9), Kind::Command | Kind::Press, _) => rules::modal(data)?,
            (Some(kind @ (4 | 5)), Kind::Command | Kind::Press | Kind::Submit, _) => {
                let draft = self.draft_answer(request.subject, data);
                (original, touched) = (Some(draft.id), Some(draft.id));
                if kind == 4 {
                    self.save(draft, data, request)?;
                } else {
                    self.messages.insert(draft.id, Message { loading: true, ..draft });
                }
            }
            (Some(6), _, Some(source)) => original = Some(source),
            (Some(7), _, Some(source)) => {
                self.save(self.messages[&source].clone(), data, request)?;
                (original, touched) = (Some(source), Some(source));
            }
            _ => return Err(Refusal::broken("an acknowledgement of the wrong kind")),
        }
        let interaction = self.record(request, touched);
        (interaction.callback, interaction.original) = (Some(request.body.clone()), original);
        Ok(Value::Null)
    }

    pub(super) fn edit_original(&mut self, request: &Request) -> Result<Value, Refusal> {
        let original = self
            .original(request)?
            .ok_or_else(|| Refusal::new(404, 10008, "Unknown Message"))?;
        self.record(request, Some(original.id));
        self.save(original, &request.body, request)
    }

    pub(super) fn delete_original(&mut self, request: &Request) -> Result<Value, Refusal> {
        let original = self
            .original(request)?
            .ok_or_else(|| Refusal::new(404, 10008, "Unknown Message"))?;
        self.record(request, None);
        self.delete(original.id);
        Ok(Value::Null)
    }

    pub(super) fn follow_up(&mut self, request: &Request) -> Result<Value, Refusal> {
        let is_loading = self.original(request)?.is_some_and(|original| original.loading);
        rules::require(
            !is_loading,
            "a follow-up fills a deferred message, whatever privacy it asks for",
        )?;
        let draft = self.draft_answer(request.subject, &request.body);
        self.record(request, Some(draft.id));
        self.save(draft, &request.body, request)
    }

    fn original(&self, request: &Request) -> Result<Option<Message>, Refusal> {
        let acknowledged = self
            .interactions
            .get(&request.subject)
            .filter(|interaction| interaction.callback.is_some());
        let interaction = acknowledged.ok_or_else(|| Refusal::broken("not acknowledged, or long over"))?;
        Ok(interaction.original.and_then(|id| self.messages.get(&id)).cloned())
    }

    fn draft_answer(&mut self, interaction: u64, body: &Value) -> Message {
        let Interaction { user, channel, .. } = self.interactions[&interaction];
        let ephemeral = body["flags"].as_u64().unwrap_or(0) & EPHEMERAL != 0;
        Message {
            invoker: Some(user),
            interaction,
            ephemeral,
            ..self.draft(channel)
        }
    }

    fn record(&mut self, request: &Request, touched: Option<u64>) -> &mut Interaction {
        let interaction = self.interactions.get_mut(&request.subject).unwrap();
        interaction.requests += 1;
        if let Some(id) = touched.filter(|id| !interaction.touched.contains(id)) {
            interaction.touched.push(id);
        }
        interaction
    }
}
