//! What a pass or a start did.

use serde::Serialize;

use crate::dispatch::reason::Reason;
use crate::model::{CardId, CardView, Status, Summary};
use crate::store::OpenAttempt;

/// How many cards a group names. Its count covers them all.
pub(super) const NAMED_CARDS: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub promoted: Vec<CardView>,
    pub reclaimed: Vec<CardView>,
    pub blocked: Vec<CardView>,
    pub orchestrated: Vec<CardView>,
    /// In a dry run, what would start.
    pub started: Vec<Started>,
    pub start_failures: Vec<StartFailure>,
    /// The sum of the six lists above.
    pub count: usize,
    /// Every ready card that did not start.
    pub skipped: Vec<Skipped>,
    /// The cards in `todo` and `scheduled`, which a pass does not start.
    pub waiting: Vec<Skipped>,
    /// No worker could start whatever the cards, so the pass only updated the board.
    pub data_only: Option<Reason>,
    pub dry_run: bool,
}

impl Report {
    /// Adds what a later round did to the board. That round's account of the cards left is the one that stands.
    pub(super) fn absorb(&mut self, round: Self) {
        self.promoted.extend(round.promoted);
        self.reclaimed.extend(round.reclaimed);
        self.blocked.extend(round.blocked);
        self.orchestrated.extend(round.orchestrated);
        self.skipped = round.skipped;
    }

    pub(super) fn counted(self) -> Self {
        let changed = [&self.promoted, &self.reclaimed, &self.blocked, &self.orchestrated].map(Vec::len);
        Self {
            count: changed.iter().sum::<usize>() + self.started.len() + self.start_failures.len(),
            ..self
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub card_id: CardId,
    pub title: String,
    pub session_key: String,
    pub run_id: String,
    pub agent_id: String,
}

impl Started {
    pub(super) fn of(open: &OpenAttempt, title: &str) -> Self {
        let OpenAttempt {
            card,
            id,
            session_key,
            agent,
            ..
        } = open.clone();
        Self {
            card_id: card,
            title: title.into(),
            session_key,
            run_id: id,
            agent_id: agent,
        }
    }
}

/// The launch failed, and the card is blocked.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StartFailure {
    pub card_id: CardId,
    pub title: String,
    pub error: String,
}

/// The cards that did not start for one reason.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub reason: Reason,
    pub count: u64,
    /// The first few of them.
    pub cards: Vec<Summary>,
}

/// What came of starting one card.
#[derive(Clone, Debug)]
pub enum Start {
    Started(Started),
    /// It starts by itself once this is out of the way.
    Queued(Reason),
    /// Nothing was launched or queued.
    Skipped(Reason),
    Failed(StartFailure),
}

/// What came of stopping a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    /// The card is blocked and its worker is being ended.
    Worker,
    /// The worker is being ended. The board is busy, so the card will be blocked as soon as it can be.
    WorkerOnly,
    /// The card had already left `running` and stays where it is. Its worker was still there, and is being ended.
    AlreadyEnding,
    /// The card is blocked and its claim is gone. We did not launch whoever held it, so we cannot end them.
    ClaimOnly,
    /// The card was landing, and its approval is withdrawn.
    Landing,
    /// The card was only queued, and now waits in this column.
    Queue(Status),
    /// The same for a repeating card, which ends the series.
    Repeat,
    /// The card is an approved plan, and so many of its steps were queued or running.
    Steps(u64),
}
