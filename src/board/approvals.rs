//! Approving a card's work, and recording how its landing went.

use super::draft::Draft;
use crate::model::{
    Approval, Attempt, Card, CardId, Ending, Error, EventKind, Landing, NotificationKind, Result, Status, Verdict,
};
use crate::store::WriteTx;

/// Accepts the work of `attempt`. If that `lands`, the card stays in review until it has; otherwise it is done now.
pub fn approve(tx: &WriteTx, id: &CardId, attempt: Option<&Attempt>, lands: bool) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    draft.ask_for(Status::Done)?;
    draft.card.metadata.approval = attempt.and_then(|attempt| {
        Some(Box::new(Approval {
            attempt: attempt.id.clone(),
            commit: attempt.commits.as_ref()?.head.clone(),
            by: tx.grant().actor().clone(),
            at: tx.now(),
            landing: lands.then_some(Landing::Queued),
        }))
    });
    if draft.card.landing().is_some() {
        draft.record(EventKind::Approved);
    } else {
        draft.card.status = Status::Done;
    }
    draft.save()
}

/// Takes the card out of the landing queue. It stays in review.
pub fn withdraw_approval(tx: &WriteTx, id: &CardId, reason: &str) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    if draft
        .card
        .metadata
        .approval
        .take_if(|approval| approval.is_queued())
        .is_none()
    {
        return Err(Error::refused(format!("{} is not landing.", id.short())));
    }
    draft.comment(reason)?;
    draft.save()
}

/// Records how the landing of `approval` ended. `account` says it in a sentence.
pub fn end_landing(tx: &WriteTx, id: &CardId, approval: &Approval, landing: &Landing, account: &str) -> Result<()> {
    let Some(card) = tx.find_card(id)? else { return Ok(()) };
    let mut draft = Draft::of(tx, card);
    let stands = draft.card.landing() == Some(approval);
    let has_left_us = matches!(landing, Landing::Landed { .. } | Landing::Opened { .. });
    if !stands && !has_left_us {
        return Ok(());
    }
    draft.comment(account)?;
    // An approval can be withdrawn too late. The work has gone out all the same, and people must be told.
    let is_same_work = tx
        .last_attempt_on_branch(&draft.card)?
        .is_some_and(|last| last.id == approval.attempt);
    if !is_same_work || !matches!(draft.card.status, Status::Review | Status::Done) {
        draft.explain(account);
        draft.ending = Some(Ending::Landed);
        draft.notify(NotificationKind::Completed, account)?;
        return draft.save().map(drop);
    }
    draft.card.metadata.approval = Some(Box::new(Approval {
        landing: Some(landing.clone()),
        ..approval.clone()
    }));
    if let Landing::Stuck { cause } = landing {
        draft.explain(cause);
        draft.ending = Some(Ending::NotLanded);
        draft.notify(NotificationKind::Failed, account)?;
    } else {
        (draft.card.status, draft.ending) = (Status::Done, Some(Ending::Landed));
        draft.notify(NotificationKind::Completed, account)?;
    }
    draft.save().map(drop)
}

/// Gives work that could not land back to its agent. Whatever comes of that needs a new approval.
pub fn send_back(tx: &WriteTx, id: &CardId, approval: &Approval, cause: &str) -> Result<()> {
    let Some(card) = tx.find_card(id)?.filter(|card| card.landing() == Some(approval)) else {
        return Ok(());
    };
    let mut draft = Draft::of(tx, card);
    draft.card.metadata.needs_review = true;
    draft.comment(cause)?;
    draft.carry_out(&Verdict::returned(cause))?;
    draft.save().map(drop)
}
