//! Putting a card in the queue and taking it out, and telling people why work waits.

use super::draft::Draft;
use crate::model::{Announcement, Card, CardId, Error, Event, EventKind, Millis, Placement, Queued, Result, Status};
use crate::store::WriteTx;

impl Draft<'_> {
    /// A card that is queued already keeps its place.
    pub(super) fn enqueue(&mut self, at: Millis) {
        self.card.metadata.queued.get_or_insert(Queued { at, goes_on: false });
        self.card.placement.take_if(|placement| *placement == Placement::Parked);
        self.settle();
    }

    /// Takes the card out of the queue, to where neither a dispatch nor `auto` starts it.
    pub(super) fn park(&mut self) {
        if self.card.metadata.repeat.is_some() {
            self.card.metadata.automation.scheduled_at = None;
        }
        self.card.metadata.queued = None;
        (self.card.status, self.card.placement) = (Status::Backlog, Some(Placement::Parked));
    }
}

/// A person's request that a card start as soon as it can.
pub(crate) struct Turn<'a> {
    pub at: Millis,
    /// An agent that they chose. It becomes the card's own.
    pub agent: Option<&'a str>,
    /// A place from before this time is given up for the new one.
    pub keeps_place_from: Millis,
}

pub(crate) fn enqueue(tx: &WriteTx, card: Card, turn: &Turn) -> Result<Card> {
    let mut draft = Draft::of(tx, card);
    if let Some(agent) = turn.agent {
        draft.card.agent_id = Some(agent.to_owned());
    }
    draft
        .card
        .metadata
        .queued
        .take_if(|queued| queued.at < turn.keeps_place_from);
    draft.enqueue(turn.at);
    draft.save()
}

/// This also ends its repeat. It stays in its column, unless it repeats or `would_start` there unasked.
pub(crate) fn dequeue(tx: &WriteTx, id: &CardId, would_start: bool) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    if !draft.card.is_queued() {
        return Err(draft.card.moved_on());
    }
    if would_start || draft.card.metadata.repeat.is_some() {
        draft.park();
    }
    draft.card.metadata.queued = None;
    draft.save()
}

/// Logs `announcement` on the card, from where it becomes a notice.
pub(crate) fn announce(tx: &WriteTx, card: Card, announcement: &Announcement) -> Result<()> {
    let event = Event {
        detail: Some(serde_json::to_string(announcement).map_err(Error::internal)?),
        session_key: None,
        run_id: None,
        ..tx.new_event(&card, EventKind::Announced)
    };
    let mut draft = Draft::of(tx, card);
    draft.card.updated_at = tx.now().max(draft.card.updated_at.saturating_add(1));
    draft.store(&[event]).map(drop)
}
