//! What a person had before them when they chose to act on a card.

use schemars::JsonSchema;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use super::card::Card;
use super::entries::List;
use super::time::Millis;

/// Enough of a commit's id to tell it from any other that one card will have.
const COMMIT_CHARS: usize = 10;

/// The attempt and commit that were shown. The action is refused if the card has another by now.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Seen {
    /// The number of the card's latest attempt, from 1. It is 0 before the first.
    pub attempt: u32,
    /// The card's `statusChangedAt`, or its `createdAt` if it has never moved.
    #[serde(default)]
    pub since: Option<Millis>,
    /// That attempt's `headCommit`, or the start of it.
    #[serde(default)]
    pub commit: Option<String>,
}

impl Seen {
    /// The card as it is now, for an action that does not depend on its commit.
    pub fn of(card: &Card) -> Self {
        let since = card.status_changed_at.unwrap_or(card.created_at);
        Self {
            attempt: card.tally.of(List::Attempts),
            since: Some(since),
            commit: None,
        }
    }

    pub fn with_commit_of(card: &Card) -> Self {
        let commits = card.attempt.as_ref().and_then(|attempt| attempt.commits.as_ref());
        let commit = commits
            .and_then(|commits| commits.head.get(..COMMIT_CHARS))
            .map(str::to_owned);
        Self {
            commit,
            ..Self::of(card)
        }
    }
}

/// Written as a list, since it travels in a button's id. It is read from a list or an object.
impl Serialize for Seen {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        list.serialize_element(&self.attempt)?;
        list.serialize_element(&self.since)?;
        if let Some(commit) = &self.commit {
            list.serialize_element(commit)?;
        }
        list.end()
    }
}
