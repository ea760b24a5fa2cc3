//! Subscriptions, and the notifications read through them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::operation::Operation;
use super::params::{Nothing, OnBoard};
use super::results::{object, text};
use crate::board::{self, FeedRequest};
use crate::model::{CardId, Text, input};

pub(crate) fn subscribe() -> Operation {
    Operation::write(|tx, request, Nothing {}| object! { subscription: board::subscribe(tx, request)? })
        .about("Makes a cursor over finishes and failures. It needs a cardId, a sessionKey, a runId or a target.")
        .returns("subscription")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OnCard {
    #[serde(default, deserialize_with = "input::optional")]
    card_id: Option<CardId>,
}

pub(crate) fn list() -> Operation {
    Operation::read(|tx, OnBoard { board_id }, OnCard { card_id }| {
        object! { subscriptions: tx.subscriptions(board_id.as_ref(), card_id.as_ref())? }
    })
    .about("Lists subscriptions.")
    .returns("subscriptions")
}

#[derive(Deserialize, JsonSchema)]
struct OfSubscription {
    /// The subscription's id.
    id: Text<120>,
}

pub(crate) fn unsubscribe() -> Operation {
    Operation::write(|tx, OfSubscription { id }, Nothing {}| object! { deleted: board::unsubscribe(tx, &id)? })
        .about("Deletes a subscription.")
        .returns("deleted")
}

pub(crate) fn events() -> Operation {
    Operation::read(|tx, request: FeedRequest, Nothing {}| text(&board::notification_events(tx, &request)?))
        .about("Reads notifications, from a subscription's cursor if one is named. It moves no cursor.")
        .returns("subscription?, events")
}

pub(crate) fn advance() -> Operation {
    Operation::write(|tx, request: FeedRequest, Nothing {}| text(&board::advance_notifications(tx, &request)?))
        .about("Reads a subscription's new notifications, and moves its cursor past them.")
        .returns("subscription, events")
}
