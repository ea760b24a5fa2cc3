//! The writes that take an attempt of ours from its claim to the end of its worker. `settling` has the rest.
//!
//! The card stays in `running` until the attempt is settled, unless a person moves it. Each write checks that the card
//! is still this attempt's, so that nothing late lands on a card that has moved on.

use super::claims::DEFAULT_CLAIM_SECONDS;
use super::draft::Draft;
use crate::model::{
    Attempt, AttemptMode, Card, ClaimKey, Commits, Ending, Error, EventKind, Land, LogLevel, MINUTE, Millis, Phase,
    Result, SessionKey, Text,
};
use crate::store::{OpenAttempt, WriteTx};

/// A sixth of the claim's lifetime, so that several renewals can fail.
const RENEWAL: Millis = 5 * MINUTE;

/// The agent that an attempt is begun for.
pub(crate) struct Assignment<'a> {
    pub agent: &'a str,
    pub engine: &'a str,
    pub model: Option<&'a str>,
    /// A person chose the agent, so it becomes the card's own.
    pub is_chosen: bool,
    /// What the card's board does with approved work.
    pub land: Option<Land>,
}

/// An attempt that is stored and not yet launched.
pub(crate) struct Begun {
    pub card: Card,
    pub open: OpenAttempt,
    pub key: ClaimKey,
}

/// Claims the card and opens an attempt, which counts as a start on `day`.
/// If a rule of the board forbids the claim, nothing is written and the inner error gives the rule.
pub(crate) fn begin_attempt(tx: &WriteTx, card: Card, to: &Assignment, day: &str) -> Result<Result<Begun, String>> {
    let mut draft = Draft::of(tx, card);
    if to.is_chosen {
        draft.card.agent_id = Some(to.agent.to_owned());
    }
    let key = match draft.claim(to.agent, DEFAULT_CLAIM_SECONDS, None) {
        Err(Error::Refused(rule)) => return Ok(Err(rule)),
        claimed => claimed?,
    };
    // The last agent may have come to need review only after it had the card.
    if let Some(last) = draft.card.attempt.as_ref().and_then(|last| last.agent_id.clone()) {
        draft.mark_for_review(&last);
    }
    draft.card.metadata.needs_review |= to.land.is_some();
    // A card that was moved out of `running` by hand may still show the attempt that a client reported.
    draft.end_attempts(Ending::Stopped, Some("Another attempt took its place."))?;

    let (card, now) = (&mut draft.card, tx.now());
    let open = OpenAttempt {
        card: card.id.clone(),
        id: format!("workboard:{}:{}", card.id, card.updated_at),
        session_key: SessionKey::for_card(card.agent_id.as_deref(), &card.board, &card.id),
        board: card.board.clone(),
        agent: to.agent.to_owned(),
        started_at: now,
        fills_slot: true,
    };
    card.metadata.claim.iter_mut().for_each(|claim| claim.supervised = true);
    (card.session_key, card.run_id) = (Some(open.session_key.clone()), Some(open.id.clone()));
    (
        card.metadata.worker_protocol,
        card.metadata.stale,
        card.metadata.automation.launch,
    ) = (None, None, None);
    draft.replace_attempt(Some(Attempt {
        id: open.id.clone(),
        phase: Some(Phase::Preparing),
        agent_id: Some(open.agent.clone()),
        engine: Text::cut(to.engine),
        model: to.model.and_then(Text::cut),
        mode: Some(AttemptMode::Autonomous),
        session_key: Some(open.session_key.clone()),
        run_id: Some(open.id.clone()),
        land: to.land,
        started_at: now,
        updated_at: now,
        ..Attempt::default()
    }))?;
    draft.record(EventKind::Dispatch);
    tx.add_open_attempt(&open, day)?;
    Ok(Ok(Begun {
        card: draft.save()?,
        open,
        key,
    }))
}

/// Whether the card still has the claim that the attempt began with.
pub(crate) fn is_held_by(card: &Card, open: &OpenAttempt) -> bool {
    card.metadata
        .claim
        .as_ref()
        .is_some_and(|claim| claim.supervised && claim.claimed_at == open.started_at)
}

/// Changes the attempt's card, if it still exists.
pub(super) fn edit(tx: &WriteTx, open: &OpenAttempt, change: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
    let Some(card) = tx.find_card(&open.card)? else {
        return Ok(());
    };
    let mut draft = Draft::of(tx, card);
    change(&mut draft)?;
    draft.save().map(drop)
}

/// Where an attempt's worker is about to work.
#[derive(Default, PartialEq)]
pub(crate) struct Prepared {
    pub branch: Option<(String, Commits)>,
    pub warning: String,
    pub is_unseen: bool,
}

/// Records where the worker is about to work, so that a later process can commit what it leaves.
pub(crate) fn start_work(tx: &WriteTx, open: &OpenAttempt, prepared: Prepared) -> Result<()> {
    edit(tx, open, |draft| {
        draft.amend_attempt(&open.id, |attempt| {
            attempt.phase = Some(Phase::Working);
            (attempt.branch, attempt.commits) = prepared.branch.unzip();
            (attempt.warning, attempt.is_unseen) = (Text::cut(&prepared.warning), prepared.is_unseen);
        })
    })
}

/// Records that the agent took the work. What it does not name stays as it was.
pub(crate) fn accept_launch(
    tx: &WriteTx,
    open: &OpenAttempt,
    session_key: Option<&str>,
    model: Option<&str>,
) -> Result<()> {
    edit(tx, open, |draft| {
        if tx
            .attempt(&draft.card, &open.id)?
            .is_none_or(|attempt| attempt.accepted_at.is_some())
        {
            return Ok(());
        }
        let renamed = session_key.filter(|key| *key != open.session_key).map(str::to_owned);
        if renamed.is_some() && draft.card.run() == Some(&open.id) {
            draft.card.session_key.clone_from(&renamed);
        }
        draft.amend_attempt(&open.id, |attempt| {
            attempt.accepted_at = Some(tx.now());
            attempt.phase = attempt.phase.max(Some(Phase::Working));
            attempt.model = model.and_then(Text::cut).or(attempt.model.take());
            if renamed.is_some() {
                attempt.requested_session_key = std::mem::replace(&mut attempt.session_key, renamed);
            }
        })?;
        draft.log(LogLevel::Info, &format!("{} took the card.", open.agent))
    })
}

/// Whether the claim is this attempt's, and old by the wall clock.
pub(crate) fn needs_renewal(card: &Card, open: &OpenAttempt, now: Millis) -> bool {
    is_held_by(card, open)
        && card
            .metadata
            .claim
            .as_ref()
            .is_some_and(|claim| now - claim.last_heartbeat_at >= RENEWAL)
}

pub(crate) fn renew_claim(tx: &WriteTx, open: &OpenAttempt) -> Result<()> {
    edit(tx, open, |draft| {
        if needs_renewal(&draft.card, open, tx.now()) {
            draft
                .card
                .metadata
                .claim
                .iter_mut()
                .for_each(|claim| claim.renew(tx.now()));
        }
        Ok(())
    })
}

/// Adds a line of our own to the card's worker log.
pub(crate) fn log_for_attempt(tx: &WriteTx, open: &OpenAttempt, level: LogLevel, line: &str) -> Result<()> {
    edit(tx, open, |draft| draft.log(level, line))
}

/// Stops the worker's key from working, so that it can report no more. What it has reported stands.
pub(crate) fn revoke_key(tx: &WriteTx, open: &OpenAttempt) -> Result<()> {
    match tx.find_card(&open.card)? {
        Some(card) if is_held_by(&card, open) => tx.delete_claim_key(&card),
        _ => Ok(()),
    }
}
