//! What a worker asks permission for, and the answers that last.

use serde::{Deserialize, Serialize};

use super::ids::{BoardId, CardId};
use super::names::names;
use super::time::Millis;

names! {
    pub enum RequestKind("kind of request") {
        /// A command, or a call of some tool.
        Action = "action",
        /// A host to connect to.
        Host = "host",
    }
}

impl RequestKind {
    /// `what` as people are shown it and as the card's log has it.
    pub fn describe(self, what: &str) -> String {
        match self {
            Self::Action => what.to_owned(),
            Self::Host => format!("Connect to {what}"),
        }
    }
}

/// How long an allowed request is not asked again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lasting {
    /// Until the card is done.
    Card,
    Always,
}

/// A request that one agent need not make again on one board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// Never used twice, so an old button cannot withdraw a newer one.
    pub id: i64,
    pub board: BoardId,
    pub agent: String,
    /// `None` is every card of the board.
    pub card: Option<CardId>,
    pub kind: RequestKind,
    /// Matched whole.
    pub what: String,
    /// The name of whoever gave it.
    pub by: String,
    pub given_at: Millis,
}
