//! Getting a stuck card moving again. Apart from unblocking, these need no claim key.

use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::Draft;
use crate::model::input::{self, Patch};
use crate::model::{
    Access, BoardId, Card, CardId, DiagnosticKind, Ending, Error, Name, Phase, Placement, Result, Status, Text, Verdict,
};
use crate::store::{Filter, Order, WriteTx};

type Why = Text<1000>;

const LEFT_BEHIND: &str = "The card was exported while it ran, and its worker did not come with it.";

/// A worker must not reset its own failures, or force its card past a hold.
fn open<'a>(tx: &'a WriteTx<'a>, id: &CardId) -> Result<Draft<'a>> {
    if tx.is_worker() {
        return Err(Error::denied(
            Access::Write,
            "A worker may not promote, reassign or reclaim a card.",
        ));
    }
    Draft::open_to_recover(tx, id)
}

/// The holds apply to where the card ends up, even if that is where it was.
fn move_or_stay(draft: &mut Draft, status: Option<Status>) -> Result<()> {
    match status {
        Some(status) => draft.move_to(status),
        None if draft.card.placement == Some(Placement::Forced) => Ok(()),
        None => draft.card.check_holds(draft.card.status, draft.tx.now()),
    }
}

pub fn unblock(tx: &WriteTx, id: &CardId) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    if draft.card.status == Status::Done {
        return Err(Error::refused(format!(
            "{} is done. To reopen it, move it.",
            id.short()
        )));
    }
    draft.move_to(Status::Todo)?;
    draft.card.metadata.stale = None;
    draft.clear_findings(&[DiagnosticKind::BlockedTooLong]);
    draft.save()
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Promotion {
    /// Promote it even though a parent is unfinished or its time has not come.
    #[serde(deserialize_with = "input::or_default")]
    pub force: bool,
    #[serde(deserialize_with = "input::text")]
    pub reason: Option<Why>,
}

pub fn promote(tx: &WriteTx, id: &CardId, Promotion { force, reason }: Promotion) -> Result<Card> {
    let mut draft = open(tx, id)?;
    match draft.move_to(Status::Ready) {
        Err(Error::Refused(_)) if force => {
            draft.card.status = Status::Ready;
            draft.card.placement = Some(Placement::Forced);
        }
        outcome => outcome?,
    }
    draft.card.metadata.stale = None;
    draft.clear_findings(&[DiagnosticKind::StrandedReady, DiagnosticKind::BlockedTooLong]);
    draft.note(reason.as_deref().unwrap_or_default())?;
    draft.save()
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Reassignment {
    /// The new agent. An empty string leaves the card with none.
    #[serde(deserialize_with = "input::text_patch")]
    pub agent_id: Patch<Name>,
    #[serde(deserialize_with = "input::optional")]
    pub status: Option<Status>,
    /// Forget earlier failures, which is the default.
    pub reset_failures: Option<bool>,
    #[serde(deserialize_with = "input::text")]
    pub reason: Option<Why>,
}

/// A card that is given to another agent is taken from the one that had claimed it.
pub fn reassign(tx: &WriteTx, id: &CardId, change: Reassignment) -> Result<Card> {
    let mut draft = open(tx, id)?;
    change.agent_id.apply(&mut draft.card.agent_id);
    let card = &draft.card;
    let taken = card.agent_id != draft.before.agent_id
        && card
            .metadata
            .claim
            .as_ref()
            .is_some_and(|claim| Some(&claim.owner_id) != card.agent_id.as_ref());
    let status = change
        .status
        .or((taken && card.status == Status::Running).then_some(Status::Ready));
    if taken {
        draft.withdraw(
            change
                .reason
                .as_deref()
                .unwrap_or("The card was given to another agent."),
        )?;
    }
    move_or_stay(&mut draft, status)?;
    if change.reset_failures != Some(false) {
        draft.card.metadata.failure_count = 0;
        draft.clear_findings(&[DiagnosticKind::RepeatedFailures]);
    }
    draft.clear_findings(&[DiagnosticKind::BlockedTooLong]);
    draft.note(change.reason.as_deref().unwrap_or_default())?;
    draft.save()
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reclaim {
    /// Where the card goes. Left out, a running card goes back to `ready`.
    #[serde(deserialize_with = "input::optional")]
    pub status: Option<Status>,
    #[serde(deserialize_with = "input::text")]
    pub reason: Option<Why>,
}

/// Takes a card back from its worker. That is not a failure.
pub fn reclaim(tx: &WriteTx, id: &CardId, Reclaim { status, reason }: Reclaim) -> Result<Card> {
    let reason = reason.as_deref().unwrap_or("The card was taken back from its worker.");
    let mut draft = open(tx, id)?;
    let status = status.or((draft.card.status == Status::Running).then_some(Status::Ready));
    move_or_stay(&mut draft, status)?;
    draft.withdraw(reason)?;
    draft.card.metadata.stale = None;
    draft.note(reason)?;
    draft.settle();
    draft.save()
}

/// Blocks a running card at once, with no failure counted. Its claim goes, so its worker's key stops working.
pub(crate) fn stop(tx: &WriteTx, id: &CardId, reason: &str) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    draft.carry_out(&Verdict::blocked(Ending::Stopped, reason))?;
    draft.comment(reason)?;
    draft.save()
}

/// Blocks the cards of `board` that were exported under a worker of ours, as a crash would have, and returns them.
pub(crate) fn block_imported_work(tx: &WriteTx, board: &BoardId) -> Result<Vec<Card>> {
    let running = Filter {
        board: Some(board.clone()),
        status: Some(Status::Running),
        ..Filter::default()
    };
    let mut blocked = Vec::new();
    for card in tx.cards(&running, Order::Columns, None, usize::MAX)?.items {
        if card.has_lost_its_worker() && tx.open_attempt(&card.id)?.is_none() {
            let mut draft = Draft::of(tx, card);
            if let Some(attempt) = &mut draft.card.attempt {
                attempt.phase = Some(Phase::Settled);
            }
            draft.carry_out(&Verdict::blocked(Ending::Interrupted, LEFT_BEHIND))?;
            blocked.push(draft.save()?);
        }
    }
    Ok(blocked)
}

/// Makes a card wait for another attempt, which will be given `note`. It is ready, unless a parent or a time holds it.
pub(crate) fn make_ready_again(tx: &WriteTx, id: &CardId, note: Option<&str>) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    if draft.move_to(Status::Ready).is_err() && !draft.card.is_queued() {
        draft.move_to(Status::Todo)?;
        draft.settle();
    }
    draft.note(note.unwrap_or_default())?;
    // The budget is for retries that nobody watches.
    if draft.card.retries_are_spent() {
        draft.card.metadata.failure_count = 0;
    }
    draft.save()
}
