//! The writes that take an attempt of ours through its phases: begin, start work, freeze and settle.
//!
//! The card stays in `running` from the first to the last, unless a person moves it. Each write checks that the card is
//! still this attempt's, so that nothing late lands on a card that has moved on.

use super::claims::DEFAULT_CLAIM_SECONDS;
use super::draft::Draft;
use crate::auth::Grant;
use crate::model::{
    Attempt, AttemptMode, Card, ClaimKey, Commits, Ending, Error, EventKind, LogLevel, MINUTE, Millis, Phase,
    ProtocolState, Result, SessionKey, Status, Text, Verdict, WorkerProtocol,
};
use crate::store::{OpenAttempt, WriteTx};

/// A sixth of the claim's lifetime, so that several renewals can fail.
const RENEWAL: Millis = 5 * MINUTE;

/// The agent that an attempt is begun for.
pub struct Assignment<'a> {
    pub agent: &'a str,
    pub engine: &'a str,
    pub model: Option<&'a str>,
    /// A person chose the agent, so it becomes the card's own.
    pub is_chosen: bool,
}

/// An attempt that is stored and not yet launched.
pub struct Begun {
    pub card: Card,
    pub open: OpenAttempt,
    pub key: ClaimKey,
}

/// Claims the card and opens an attempt, which counts as a start on `day`.
/// If a rule of the board forbids the claim, nothing is written and the inner error gives the rule.
pub fn begin_attempt(tx: &WriteTx, card: Card, to: &Assignment, day: &str) -> Result<Result<Begun, String>> {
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
pub fn is_held_by(card: &Card, open: &OpenAttempt) -> bool {
    card.metadata
        .claim
        .as_ref()
        .is_some_and(|claim| claim.supervised && claim.claimed_at == open.started_at)
}

/// Changes the attempt's card, if it still exists.
fn edit(tx: &WriteTx, open: &OpenAttempt, change: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
    let Some(card) = tx.find_card(&open.card)? else {
        return Ok(());
    };
    let mut draft = Draft::of(tx, card);
    change(&mut draft)?;
    draft.save().map(drop)
}

/// Records where the worker is about to work, so that a later process can commit what it leaves.
pub fn start_work(tx: &WriteTx, open: &OpenAttempt, branch: Option<(String, Commits)>) -> Result<()> {
    edit(tx, open, |draft| {
        draft.amend_attempt(&open.id, |attempt| {
            attempt.phase = Some(Phase::Working);
            (attempt.branch, attempt.commits) = branch.unzip();
        })
    })
}

/// Records that the agent took the work. What it does not name stays as it was.
pub fn accept_launch(tx: &WriteTx, open: &OpenAttempt, session_key: Option<&str>, model: Option<&str>) -> Result<()> {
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
            attempt.model = model.and_then(Text::cut).or(attempt.model.take());
            if renamed.is_some() {
                attempt.requested_session_key = std::mem::replace(&mut attempt.session_key, renamed);
            }
        })?;
        draft.log(LogLevel::Info, &format!("{} took the card.", open.agent))
    })
}

/// Whether the claim is this attempt's, and old by the wall clock.
pub fn needs_renewal(card: &Card, open: &OpenAttempt, now: Millis) -> bool {
    is_held_by(card, open)
        && card
            .metadata
            .claim
            .as_ref()
            .is_some_and(|claim| now - claim.last_heartbeat_at >= RENEWAL)
}

pub fn renew_claim(tx: &WriteTx, open: &OpenAttempt) -> Result<()> {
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
pub fn log_for_attempt(tx: &WriteTx, open: &OpenAttempt, level: LogLevel, line: &str) -> Result<()> {
    edit(tx, open, |draft| draft.log(level, line))
}

/// Stops the worker's key from working, so that it can report no more. What it has reported stands.
pub fn revoke_key(tx: &WriteTx, open: &OpenAttempt) -> Result<()> {
    match tx.find_card(&open.card)? {
        Some(card) if is_held_by(&card, open) => tx.delete_claim_key(&card),
        _ => Ok(()),
    }
}

/// What is known of an attempt once its worker has gone and its files have been committed.
#[derive(Clone)]
pub struct Frozen {
    /// What is to happen if the worker gave no verdict of its own.
    pub otherwise: Verdict,
    /// Why some of the work is not on the branch. This overrules any verdict.
    pub unsaved: Option<String>,
    pub commits: Option<Commits>,
    pub changes: Option<String>,
    pub diff: Option<String>,
    pub transcript: String,
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

impl Frozen {
    pub fn new(otherwise: Verdict) -> Self {
        Self {
            otherwise,
            unsaved: None,
            commits: None,
            changes: None,
            diff: None,
            transcript: String::new(),
            model: None,
            input_tokens: None,
            output_tokens: None,
        }
    }
}

/// Records the attempt's work and its final verdict. The card does not move yet.
pub fn freeze_attempt(tx: &WriteTx, open: &OpenAttempt, frozen: &Frozen) -> Result<()> {
    revoke_key(tx, open)?;
    let cost_usd = tx.booked_cost(&open.card)?;
    edit(tx, open, |draft| {
        tx.save_attempt_output(&draft.card, &open.id, &frozen.transcript, frozen.diff.as_deref())?;
        draft.amend_attempt(&open.id, |attempt| {
            let verdict = attempt.verdict.take().unwrap_or_else(|| frozen.otherwise.clone());
            attempt.verdict = Some(match (&frozen.unsaved, verdict.words.as_deref()) {
                (Some(cause), Some(words)) => Verdict::blocked(
                    Ending::Unsaved,
                    format!("{cause}\n\nThe attempt had ended with: {words}"),
                ),
                (Some(cause), None) => Verdict::blocked(Ending::Unsaved, cause),
                (None, _) => verdict,
            });
            attempt.phase = Some(Phase::Frozen);
            attempt.commits = frozen.commits.clone().or(attempt.commits.take());
            attempt.changes.clone_from(&frozen.changes);
            attempt.model = frozen.model.as_deref().and_then(Text::cut).or(attempt.model.take());
            (attempt.input_tokens, attempt.output_tokens) = (frozen.input_tokens, frozen.output_tokens);
            attempt.cost_usd = cost_usd;
        })
    })
}

/// Carries out a frozen attempt's verdict, and frees its slot.
pub fn settle_attempt(tx: &WriteTx, open: &OpenAttempt, day: &str) -> Result<()> {
    let mut was_accepted = true;
    edit(tx, open, |draft| {
        let attempt = tx.attempt(&draft.card, &open.id)?.unwrap_or_default();
        was_accepted = attempt.accepted_at.is_some();
        // An import may have replaced the card's history meanwhile.
        let verdict = attempt
            .verdict
            .unwrap_or_else(|| Verdict::blocked(Ending::Interrupted, "The attempt's record is gone."));
        // Whoever moved the card could not know that its work would be lost, so that is told even then.
        let must_be_told = verdict.ending == Ending::Unsaved && draft.card.metadata.claim.is_none();
        let verdict = if is_held_by(&draft.card, open) || must_be_told {
            draft.carry_out_for(&open.agent, verdict)?
        } else {
            after_move(&draft.card, attempt.ending, verdict)
        };
        draft.amend_attempt(&open.id, |attempt| {
            (attempt.phase, attempt.verdict, attempt.ending) = (Some(Phase::Settled), None, Some(verdict.ending));
            attempt.updated_at = *attempt.ended_at.get_or_insert(tx.now());
            if let Some(cause) = verdict.words.as_deref().filter(|_| !verdict.ending.is_success()) {
                attempt.error = Text::cut(cause);
            }
        })
    })?;
    tx.remove_open_attempt(&open.card, day, was_accepted)
}

/// How an attempt ended whose card was stopped, moved or taken back while it ran.
fn after_move(card: &Card, known: Option<Ending>, verdict: Verdict) -> Verdict {
    match known {
        Some(ending) => Verdict {
            ending,
            words: None,
            ..verdict
        },
        None if verdict.ending.is_success() && matches!(card.status, Status::Done | Status::Review) => verdict,
        None => Verdict {
            ending: Ending::Stopped,
            words: verdict.words.filter(|_| !verdict.ending.is_reported()),
            ..verdict
        },
    }
}

impl Draft<'_> {
    /// Returns the verdict as it was carried out.
    fn carry_out_for(&mut self, agent: &str, mut verdict: Verdict) -> Result<Verdict> {
        self.mark_for_review(agent);
        // A parent may have been reopened since the worker reported.
        let may_finish = !self.card.metadata.needs_review && self.card.check_holds(Status::Done, self.tx.now()).is_ok();
        if verdict.column == Status::Done && !may_finish {
            (verdict.ending, verdict.column) = (Ending::Submitted, Status::Review);
        }
        let words = verdict.words.as_deref().unwrap_or_default();
        match verdict.ending {
            // Its words became a comment when it reported.
            ending if ending.is_reported() => self.on_behalf_of = Some(Grant::agent_actor(agent)),
            Ending::Withdrawn => {}
            ending => {
                self.comment(words)?;
                if ending.is_failure() {
                    self.log(LogLevel::Error, words)?;
                }
            }
        }
        if verdict.ending == Ending::Unreported {
            let detail = words.lines().next().and_then(Text::cut);
            let protocol = WorkerProtocol {
                state: ProtocolState::Violated,
                updated_at: self.tx.now(),
                detail,
            };
            self.card.metadata.worker_protocol = Some(protocol);
        }
        self.carry_out(&verdict)?;
        Ok(verdict)
    }
}
