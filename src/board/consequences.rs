//! What follows on a card from a move, whoever made it.

use crate::model::{Card, Landing, Millis, Placement, Status};

pub(super) fn follow_status(before: &Card, card: &mut Card, now: Millis) {
    if card.status == before.status {
        return;
    }
    card.status_changed_at = Some(now);
    card.completed_at = (card.status == Status::Done).then(|| card.completed_at.unwrap_or(now));
    if card.status == Status::Running {
        card.started_at.get_or_insert(now);
    } else {
        // A claim left behind would let its worker finish a card that has moved on.
        card.metadata.claim = None;
    }
    card.placement.take_if(|placement| match placement {
        Placement::Forced => false,
        Placement::Parked => card.status != Status::Backlog,
        Placement::Orphaned => true,
    });
    let reported_at = before.metadata.lifecycle_status_source_updated_at;
    card.metadata
        .lifecycle_status_source_updated_at
        .take_if(|time| Some(*time) == reported_at);
}

/// An approval lasts only while the card stays where it was approved, and a place in the queue while the card waits.
pub(super) fn end_what_waits(before: &Card, card: &mut Card) {
    if card.metadata.approval == before.metadata.approval {
        let is_elsewhere = card.board != before.board || card.is_archived() || card.metadata.claim.is_some();
        let has_moved = card.status != before.status;
        card.metadata.approval.take_if(|approval| match approval.landing {
            Some(Landing::Sending) => false,
            Some(Landing::Queued) => has_moved || is_elsewhere,
            _ => has_moved,
        });
    }
    if !card.status.is_waiting() || card.is_archived() {
        card.metadata.queued = None;
    }
    if !card.is_queued() {
        card.metadata.repeat = None;
    }
}
