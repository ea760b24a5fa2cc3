//! What a person does to one card: start, stop, approve and retry it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, job};
use super::params::Nothing;
use super::results::{card, object, text};
use crate::dispatch::{AgentChoice, Start, Started};
use crate::model::{Access, CardId, CardView, Note, Seen, Text, input};
use crate::present::{Surface, require_started, why_not_started};

#[derive(Deserialize, JsonSchema)]
struct SeenCard {
    /// The card's whole id.
    id: CardId,
    /// What the person was shown: `attempt`, `since` and `commit`. Refuse if the card has moved on from that.
    seen: Option<Seen>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Choice {
    /// A configured agent's name, its runtime, or its vendor.
    #[serde(deserialize_with = "input::text")]
    provider: Option<Text<160>>,
    #[serde(deserialize_with = "input::text")]
    model: Option<Text<160>>,
}

#[derive(Serialize)]
struct StartedCard {
    #[serde(flatten)]
    started: Started,
    card: CardView,
}

pub(crate) fn start() -> Operation {
    Operation::new(Access::Write, |SeenCard { id, seen }, Choice { provider, model }| {
        let choice = AgentChoice {
            agent: None,
            provider: provider.map(Into::into),
            model: model.map(Into::into),
        };
        job(|services, grant| async move {
            let started = require_started(
                services.actions.start_now(&grant, &id, choice, seen).await?,
                Surface::Chat,
            )?;
            services.store.read(&grant, |tx| {
                text(&StartedCard {
                    started,
                    card: tx.view(tx.card(&id)?)?,
                })
            })
        })
    })
    .about("Starts a worker on one card. Anything but a start is an error, and queues nothing.")
    .returns("cardId, title, sessionKey, runId, agentId, card")
}

pub(crate) fn stop() -> Operation {
    Operation::new(Access::Write, |SeenCard { id, seen }, Nothing {}| {
        job(|services, grant| async move {
            services.actions.stop(&grant, &id, seen).await?;
            services.store.read(&grant, |tx| card(tx, tx.card(&id)?))
        })
    })
    .about(
        "Ends a card's worker and blocks the card, with no failure counted. A queued card is taken out of the queue.",
    )
}

pub(crate) fn approve() -> Operation {
    Operation::new(Access::Write, |SeenCard { id, seen }, Nothing {}| {
        job(|services, grant| async move {
            services.actions.approve(&grant, &id, seen).await?;
            services.store.read(&grant, |tx| card(tx, tx.card(&id)?))
        })
    })
    .about(
        "Accepts the work of a card in review, and queues it if the board has `land`. \
         It is refused if the card's branch has moved since its last attempt.",
    )
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Advice {
    /// An answer, or the changes wanted, for the next attempt.
    #[serde(deserialize_with = "input::text")]
    note: Option<Note>,
}

pub(crate) fn retry() -> Operation {
    Operation::new(Access::Write, |SeenCard { id, seen }, Advice { note }| {
        job(|services, grant| async move {
            let not_started = match services.actions.retry(&grant, &id, note, seen).await? {
                Start::Started(_) => None,
                Start::Queued(reason) | Start::Skipped(reason) => Some(why_not_started(&reason)),
                Start::Failed(failure) => Some(failure.error),
            };
            services
                .store
                .read(&grant, |tx| object! { card: tx.view(tx.card(&id)?)?, not_started })
        })
    })
    .about(
        "Runs a card again. If it cannot start now, the note is kept and `notStarted` says why. \
         It is queued if waiting can help.",
    )
    .returns("card, notStarted")
}
