//! A start that waits its turn, an agent that rests, and what people are told of either.

use serde::{Deserialize, Serialize};

use super::event::{Event, EventKind};
use super::ids::CardId;
use super::time::Millis;

/// The card starts as soon as it can, with nobody asking again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Queued {
    pub at: Millis,
    /// Its work was begun and then cut short or sent back, so it is first in line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub goes_on: bool,
}

/// A time in which an agent starts nothing, because its provider would refuse the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rest {
    pub agent: String,
    /// When the trouble began. Rests that follow each other share it, and so are announced once.
    pub since: Millis,
    pub until: Millis,
    /// How many rests in a row were of our own choosing. It is 0 if the provider named the time.
    pub backoffs: u32,
    pub cause: String,
}

/// News that no move of a card would bring. It is logged on the first card that it concerns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Announcement {
    Rest(Rest),
    DailyStarts(u32),
    DailySpend(f64),
    /// A worker of `maker` made the card for `agent`, which may do more.
    WiderThanMaker {
        agent: String,
        maker: String,
    },
    /// The card is queued for this agent, or for none, and no configured agent takes it.
    NoAgent(Option<String>),
    /// The card is queued behind this one, which was archived unfinished.
    ParentArchived(CardId),
    /// The card's author may no longer write on its board.
    RepeatEnded {
        author: String,
    },
}

impl Announcement {
    pub(crate) fn of(event: &Event) -> Option<Self> {
        let detail = event.detail.as_ref().filter(|_| event.kind == EventKind::Announced)?;
        serde_json::from_str(detail).ok()
    }
}
