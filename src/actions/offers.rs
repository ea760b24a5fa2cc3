//! Which actions a card offers, and whether one that was offered still stands.

use serde::{Deserialize, Serialize};

use crate::model::{Attempt, Card, Result, Seen, Status};

/// Buttons in chat hold these names, so each must keep its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Start,
    Stop,
    Approve,
    Answer,
    #[serde(rename = "changes")]
    RequestChanges,
    Retry,
}

/// What can be done to the card as it is now, the likeliest first.
pub(crate) fn offered(card: &Card) -> &'static [Action] {
    match card.status {
        _ if card.is_archived() => &[],
        _ if card.metadata.claim.is_some() || card.is_queued() => &[Action::Stop],
        Status::Running => &[Action::Stop],
        Status::Review if card.is_landing() => &[Action::Stop],
        // Someone moved it here under its worker, whose work is not committed yet.
        Status::Review if card.attempt.as_ref().is_some_and(Attempt::is_open) => &[Action::RequestChanges],
        Status::Review => &[Action::Approve, Action::RequestChanges],
        Status::Blocked => &[Action::Answer, Action::Retry],
        status if status.is_startable() && card.tally.open_parents == 0 => &[Action::Start],
        _ => &[],
    }
}

impl Action {
    /// What a surface hands back with this action, to say what it showed.
    pub(crate) fn seen(self, card: &Card) -> Seen {
        match self {
            Self::Approve => Seen::with_commit_of(card),
            _ => Seen::of(card),
        }
    }

    /// Refuses an action that was offered for an earlier attempt, or for a state that the card has left.
    pub(crate) fn check(self, card: &Card, seen: &Seen) -> Result<()> {
        let now = Seen::of(card);
        // Moving between the waiting columns does not change what `Start` means.
        let has_not_moved = self == Self::Start || seen.since.is_none() || seen.since == now.since;
        if offered(card).contains(&self) && seen.attempt == now.attempt && has_not_moved {
            Ok(())
        } else {
            Err(card.moved_on())
        }
    }
}
