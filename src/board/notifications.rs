//! Subscriptions, and reading notifications through them.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::model::input::{self, Whole};
use crate::model::{BoardId, CardId, Error, Notification, NotificationKind, Result, Subscription, Text, Words, new_id};
use crate::store::{NotificationFilter, Tx, WriteTx};

const MOST_SUBSCRIPTIONS: i64 = 2000;

/// It needs at least one of `cardId`, `sessionKey`, `runId` and `target`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NewSubscription {
    #[serde(deserialize_with = "input::optional")]
    pub board_id: Option<BoardId>,
    #[serde(deserialize_with = "input::optional")]
    pub card_id: Option<CardId>,
    #[serde(deserialize_with = "input::text")]
    pub session_key: Option<Text<240>>,
    #[serde(deserialize_with = "input::text")]
    pub run_id: Option<Text<160>>,
    /// A label for the subscriber's own use. Nothing is sent to it.
    #[serde(deserialize_with = "input::text")]
    pub target: Option<Text<240>>,
    /// Left out, every kind.
    #[serde(deserialize_with = "kinds")]
    pub event_kinds: Vec<NotificationKind>,
}

/// An array, or one string with commas.
fn kinds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<NotificationKind>, D::Error> {
    let words: Words<40, 20> = input::or_default(deserializer)?;
    words
        .into_vec()
        .iter()
        .map(|word| word.parse().map_err(serde::de::Error::custom))
        .collect()
}

/// A new subscription has no cursor, so it reads earlier notifications too.
pub fn subscribe(tx: &WriteTx, request: NewSubscription) -> Result<Subscription> {
    let NewSubscription {
        board_id,
        card_id,
        session_key,
        run_id,
        target,
        event_kinds,
    } = request;
    if card_id.is_none() && session_key.is_none() && run_id.is_none() && target.is_none() {
        return Err(Error::invalid(
            "a subscription needs a cardId, a sessionKey, a runId or a target",
        ));
    }
    if tx.count_subscriptions()? >= MOST_SUBSCRIPTIONS {
        return Err(Error::refused(format!(
            "There are already {MOST_SUBSCRIPTIONS} subscriptions. Delete some first."
        )));
    }
    let subscription = Subscription {
        id: new_id(),
        board_id: board_id.unwrap_or_default(),
        card_id,
        session_key: session_key.map(String::from),
        run_id: run_id.map(String::from),
        target: target.map(String::from),
        event_kinds,
        last_event_at: None,
        last_event_id: None,
        last_event_sequence: None,
        created_at: tx.now(),
        updated_at: tx.now(),
    };
    tx.save_subscription(&subscription)?;
    Ok(subscription)
}

/// Whether there was such a subscription.
pub(crate) fn unsubscribe(tx: &WriteTx, id: &str) -> Result<bool> {
    tx.subscription(id)?.map_or(Ok(false), |subscription| {
        tx.delete_subscription(&subscription).map(|()| true)
    })
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FeedRequest {
    #[serde(deserialize_with = "input::text")]
    pub subscription_id: Option<Text<120>>,
    #[serde(deserialize_with = "input::optional")]
    pub board_id: Option<BoardId>,
    #[serde(deserialize_with = "input::optional")]
    pub card_id: Option<CardId>,
    /// From 1 to 200. The default is 50.
    pub limit: Option<Whole<1>>,
    #[schemars(skip)]
    pub advance: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Feed {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subscription: Option<Subscription>,
    pub events: Vec<Notification>,
}

/// Reads without moving the cursor.
pub fn notification_events(tx: &Tx, request: &FeedRequest) -> Result<Feed> {
    if request.advance == Some(true) {
        return Err(Error::invalid(
            "advance: reading never moves a cursor; use notifications.advance",
        ));
    }
    feed(tx, request)
}

/// Reads, and moves the cursor past what was read.
pub fn advance_notifications(tx: &WriteTx, request: &FeedRequest) -> Result<Feed> {
    // The cursor would pass over whatever a narrower filter left out.
    let mut feed = feed(
        tx,
        &FeedRequest {
            card_id: None,
            ..request.clone()
        },
    )?;
    let subscription = feed
        .subscription
        .as_mut()
        .ok_or_else(|| Error::invalid("subscriptionId is required"))?;
    if let Some(last) = feed.events.last() {
        subscription.last_event_at = Some(last.created_at);
        subscription.last_event_id = Some(last.id.clone());
        subscription.last_event_sequence = last.sequence;
        subscription.updated_at = tx.now();
        tx.save_subscription(subscription)?;
    }
    Ok(feed)
}

fn feed(tx: &Tx, request: &FeedRequest) -> Result<Feed> {
    let find = |id: &str| tx.subscription(id)?.ok_or_else(|| Error::not_found("Subscription", id));
    let subscription = request.subscription_id.as_deref().map(find).transpose()?;
    let filter = NotificationFilter {
        card: subscription
            .as_ref()
            .and_then(|own| own.card_id.as_ref())
            .or(request.card_id.as_ref()),
        board: subscription
            .as_ref()
            .map(|own| &own.board_id)
            .or(request.board_id.as_ref()),
        subscription: subscription.as_ref(),
    };
    let events = tx.notifications(&filter, request.limit.map_or(50, |limit| limit.get().min(200) as u32))?;
    Ok(Feed { subscription, events })
}
