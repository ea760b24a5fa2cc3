//! Making, reading, changing and removing cards.

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::operation::Operation;
use super::params::{Archiving, Nothing, OfCard};
use super::results::{card, object, text};
use crate::board::{self, Bulk, CardFields, Decomposed, Target};
use crate::model::{Attempt, CardId, List, input};
use crate::wire::AttemptEntry;

pub(crate) fn create() -> Operation {
    Operation::write(|tx, fields, Nothing {}| card(tx, board::create(tx, fields)?))
        .about("Creates a card. One with parents waits until they are all done.")
}

pub(crate) fn capture_session() -> Operation {
    Operation::write(|tx, fields, Nothing {}| card(tx, board::capture_session(tx, fields)?))
        .about("Returns the card of the session `sessionKey`, unarchiving or creating it if need be.")
}

pub(crate) fn read() -> Operation {
    Operation::read(|tx, OfCard { id }, Nothing {}| {
        let card = tx.card(&id)?;
        let worker_context = board::worker_context(tx, &card)?;
        object! { card: tx.view(card)?, worker_context }
    })
    .about("Reads a card, with a briefing: its notes, earlier attempts, comments and its parents' results.")
    .returns("card, workerContext")
}

pub(crate) fn runs() -> Operation {
    Operation::read(|tx, OfCard { id }, Nothing {}| {
        let card = tx.card(&id)?;
        let attempts = tx.newest::<Attempt>(&card, List::Attempts.limit())?;
        object! { card: tx.view(card)?, attempts: attempts.iter().map(AttemptEntry::from).collect::<Vec<_>>() }
    })
    .about("Reads a card and every attempt at it.")
    .returns("card, attempts")
}

/// The fields to change: those in `patch`, or else those beside the card's id.
#[derive(JsonSchema)]
struct Edit {
    #[schemars(with = "Option<CardFields>")]
    patch: CardFields,
}

impl<'de> Deserialize<'de> for Edit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let params = Value::deserialize(deserializer)?;
        let patch = match &params["patch"] {
            Value::Null => input::params(&params),
            patch => input::params(patch).map_err(|error| error.in_field("patch")),
        };
        patch.map(|patch| Self { patch }).map_err(D::Error::custom)
    }
}

pub(crate) fn update() -> Operation {
    Operation::write(|tx, target: Target, Edit { patch }| card(tx, board::update(tx, &target, patch)?))
        .about("Changes the fields named in `patch`, or beside `id`. `null` clears an optional one.")
}

pub(crate) fn move_to() -> Operation {
    Operation::write(|tx, target: Target, to| card(tx, board::move_card(tx, &target, to)?))
        .about("Moves a card. It cannot pass an unfinished parent or a time that has not come.")
}

pub(crate) fn archive() -> Operation {
    Operation::write(|tx, target: Target, wanted: Archiving| card(tx, board::archive(tx, &target, wanted.archives())?))
        .about("Archives a card, which keeps its status and history.")
}

pub(crate) fn delete() -> Operation {
    Operation::write(|tx, target: Target, Nothing {}| text(&board::delete(tx, &target)?))
        .about("Deletes a card with its history, its attachments and the links to it.")
        .returns("deleted, referenceUpdates?")
}

pub(crate) fn bulk() -> Operation {
    Operation::write(|tx, bulk: Bulk, Nothing {}| object! { cards: tx.views(board::bulk(tx, bulk)?)? })
        .about("Patches or archives up to 1,000 cards: all of them or none.")
        .returns("cards")
}

pub(crate) fn link() -> Operation {
    Operation::on_card(board::link).about("Adds a link to a card or a URL. It holds nothing back.")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Dependency {
    parent_id: CardId,
    child_id: CardId,
}

pub(crate) fn link_dependency() -> Operation {
    Operation::write(|tx, Dependency { parent_id, child_id }, Nothing {}| {
        card(tx, board::link_dependency(tx, &parent_id, &child_id)?)
    })
    .about("Makes the child wait until the parent is done, and returns the child.")
}

pub(crate) fn specify() -> Operation {
    Operation::on_card(board::specify).about("Spells out a card in triage, backlog or todo, and moves it to todo.")
}

pub(crate) fn decompose() -> Operation {
    Operation::write(|tx, OfCard { id }, plan| {
        let Decomposed { parent, children } = board::decompose(tx, &id, plan)?;
        object! { parent: tx.view(parent)?, children: tx.views(children)? }
    })
    .about("Splits a card into children, and completes it unless told not to.")
    .returns("parent, children")
}
