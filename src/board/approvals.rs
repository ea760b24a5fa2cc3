//! Approving a card's work, and recording how its landing went.

use super::draft::Draft;
use super::steps::queue_steps;
use crate::model::{
    Approval, Attempt, Card, CardId, Ending, Error, EventKind, Landing, NotificationKind, Result, Status, Verdict,
};
use crate::store::WriteTx;

/// Accepts the work of `attempt`. If that `lands`, the card stays in review until it has; otherwise it is done now.
pub(crate) fn approve(tx: &WriteTx, id: &CardId, attempt: Option<&Attempt>, lands: bool) -> Result<Card> {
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
    if draft.card.landing().is_none() {
        draft.card.status = Status::Done;
    }
    // Without a commit, or while it lands, nothing else would tell an approval from a move.
    if draft.card.metadata.approval.is_none() || draft.card.landing().is_some() {
        draft.record(EventKind::Approved);
    }
    save_approved(draft)
}

/// If the approval has finished a plan, its steps are queued.
fn save_approved(mut draft: Draft) -> Result<Card> {
    draft.is_approved = true;
    let (tx, ending) = (draft.tx, draft.ending);
    let is_finished = draft.card.status == Status::Done && (draft.before.status != Status::Done || ending.is_some());
    let card = draft.save()?;
    if is_finished {
        queue_steps(tx, &card)?;
    }
    Ok(card)
}

/// Takes the card out of the landing queue. It stays in review.
pub(crate) fn withdraw_approval(tx: &WriteTx, id: &CardId, reason: &str) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    match draft
        .card
        .metadata
        .approval
        .take()
        .and_then(|approval| approval.landing)
    {
        Some(Landing::Queued) => {}
        Some(Landing::Sending) => {
            return Err(Error::refused(format!(
                "{} is going out just now, so it is too late to stop it.",
                id.short()
            )));
        }
        _ => return Err(Error::refused(format!("{} is not landing.", id.short()))),
    }
    draft.comment(reason)?;
    draft.save()
}

/// The card, if `approval` still waits on it.
fn waiting<'a>(tx: &'a WriteTx<'a>, id: &CardId, approval: &Approval) -> Result<Option<Draft<'a>>> {
    let card = tx
        .find_card(id)?
        .filter(|card| card.landing().is_some_and(|waiting| waiting.is_same(approval)));
    Ok(card.map(|card| Draft::of(tx, card)))
}

impl Draft<'_> {
    fn set_landing(&mut self, landing: &Landing) {
        self.card
            .metadata
            .approval
            .iter_mut()
            .for_each(|approval| approval.landing = Some(landing.clone()));
    }
}

/// Moves a landing between `Queued` and `Sending`, unless its card has left the queue.
pub(crate) fn mark_landing(tx: &WriteTx, id: &CardId, approval: &Approval, landing: &Landing) -> Result<()> {
    let Some(mut draft) = waiting(tx, id, approval)?.filter(|draft| draft.card.is_landing()) else {
        return Ok(());
    };
    draft.set_landing(landing);
    if draft.card == draft.before {
        return Ok(());
    }
    // Nobody needs to hear of this, but clients tell a changed card by its time.
    draft.card.updated_at = tx.now().max(draft.card.updated_at.saturating_add(1));
    draft.store(&[]).map(drop)
}

/// Ends a landing that nobody wants any more, and of which nothing went out.
pub(crate) fn drop_landing(tx: &WriteTx, id: &CardId, approval: &Approval) -> Result<()> {
    let Some(mut draft) = waiting(tx, id, approval)?.filter(|draft| !draft.card.is_landing()) else {
        return Ok(());
    };
    draft.card.metadata.approval = None;
    draft.save().map(drop)
}

/// Records how the landing of `approval` ended. `account` says it in a sentence.
pub(crate) fn end_landing(
    tx: &WriteTx,
    id: &CardId,
    approval: &Approval,
    landing: &Landing,
    account: &str,
) -> Result<()> {
    let Some(mut draft) = waiting(tx, id, approval)? else {
        return Ok(());
    };
    draft.comment(account)?;
    draft.set_landing(landing);
    match (landing, draft.card.status) {
        (Landing::Stuck { cause }, Status::Review) => {
            draft.explain(cause);
            draft.ending = Some(Ending::NotLanded);
            draft.notify(NotificationKind::Failed, account)?;
        }
        (Landing::Stuck { .. }, _) => draft.card.metadata.approval = None,
        (_, Status::Review | Status::Done)
            if draft
                .card
                .attempt
                .as_ref()
                .is_some_and(|latest| latest.id == approval.attempt) =>
        {
            (draft.card.status, draft.ending) = (Status::Done, Some(Ending::Landed));
            draft.notify(NotificationKind::Completed, account)?;
        }
        // The card was moved while its work was going out. It stays where it is, and people are told.
        _ => {
            (draft.card.metadata.approval, draft.ending) = (None, Some(Ending::Landed));
            draft.explain(account);
            draft.notify(NotificationKind::Completed, account)?;
        }
    }
    save_approved(draft).map(drop)
}

/// Gives work that could not land back to its agent. Whatever comes of that needs a new approval.
pub(crate) fn send_back(tx: &WriteTx, id: &CardId, approval: &Approval, cause: &str) -> Result<()> {
    let Some(mut draft) = waiting(tx, id, approval)? else {
        return Ok(());
    };
    if draft.card.is_landing() {
        draft.card.metadata.needs_review = true;
        draft.comment(cause)?;
        draft.carry_out(&Verdict::returned(cause))?;
    }
    draft.card.metadata.approval = None;
    draft.save().map(drop)
}
