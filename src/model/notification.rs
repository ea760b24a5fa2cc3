//! Notifications, which clients pull through a subscription's cursor.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::ids::{BoardId, CardId};
use super::names::names;
use super::time::Millis;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notification {
    pub id: String,
    pub kind: NotificationKind,
    pub card_id: Option<CardId>,
    pub created_at: Millis,
    /// Gives the order. Only an imported notification can lack one.
    pub sequence: Option<i64>,
    pub message: String,
    pub session_key: Option<String>,
    pub run_id: Option<String>,
}

names! {
    pub enum NotificationKind("notification kind") {
        Completed = "completed",
        Failed = "failed",
        Stale = "stale",
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subscription {
    pub id: String,
    #[serde(default)]
    pub board_id: BoardId,
    pub card_id: Option<CardId>,
    pub session_key: Option<String>,
    pub run_id: Option<String>,
    /// A label for the subscriber's own use.
    pub target: Option<String>,
    /// Empty means every kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub event_kinds: Vec<NotificationKind>,
    pub last_event_at: Option<Millis>,
    pub last_event_id: Option<String>,
    pub last_event_sequence: Option<i64>,
    pub created_at: Millis,
    pub updated_at: Millis,
}
