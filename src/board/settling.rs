//! The writes that end an attempt of ours, once its worker has gone: freeze, check and settle.

use super::draft::Draft;
use super::phases::{edit, is_held_by, revoke_key};
use crate::auth::Grant;
use crate::model::{
    Attempt, Card, Check, Commits, Ending, List, LogLevel, Phase, ProtocolState, Result, Status, Text, TrialMerge,
    Verdict, WorkerProtocol,
};
use crate::store::{OpenAttempt, WriteTx};

/// A card that is refused this often in a row may itself be the cause, so it stops holding up the others.
const MOST_LIMITS: u32 = 12;

const GIVEN_BACK: &str = "The worker gave the card back unfinished, and did not say why.";

/// What is known of an attempt once its worker has gone and its files have been committed.
#[derive(Clone)]
pub(crate) struct Frozen {
    /// What is to happen if the worker gave no verdict of its own.
    pub otherwise: Verdict,
    /// Why some of the work is not on the branch. This overrules any verdict.
    pub unsaved: Option<String>,
    /// Why the work must go back to its agent, if it is said to be finished.
    pub rejection: Option<Rejection>,
    pub commits: Option<Commits>,
    pub changes: Option<String>,
    pub diff: Option<String>,
    /// Since the attempt that was reviewed last.
    pub new_diff: Option<String>,
    pub transcript: String,
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

impl Frozen {
    pub(crate) fn new(otherwise: Verdict) -> Self {
        Self {
            otherwise,
            unsaved: None,
            rejection: None,
            commits: None,
            changes: None,
            diff: None,
            new_diff: None,
            transcript: String::new(),
            model: None,
            input_tokens: None,
            output_tokens: None,
        }
    }
}

/// Records the attempt's work and its final verdict. The card does not move yet.
pub(crate) fn freeze_attempt(tx: &WriteTx, open: &OpenAttempt, frozen: &Frozen) -> Result<()> {
    revoke_key(tx, open)?;
    let cost_usd = tx.booked_cost(&open.card)?;
    edit(tx, open, |draft| {
        let rejected = frozen
            .rejection
            .as_ref()
            .map(|rejection| draft.verdict_for(rejection))
            .transpose()?;
        tx.save_transcript(&draft.card, &open.id, &frozen.transcript)?;
        tx.save_diffs(
            &draft.card,
            &open.id,
            frozen.diff.as_deref(),
            frozen.new_diff.as_deref(),
        )?;
        draft.amend_attempt(&open.id, |attempt| {
            let verdict = attempt.verdict.take().unwrap_or_else(|| frozen.otherwise.clone());
            attempt.verdict = Some(match (&frozen.unsaved, verdict.words.as_deref()) {
                (Some(cause), Some(words)) => Verdict::blocked(
                    Ending::Unsaved,
                    format!("{cause}\n\nThe attempt had ended with: {words}"),
                ),
                (Some(cause), None) => Verdict::blocked(Ending::Unsaved, cause),
                (None, _) => rejected.filter(|_| verdict.is_finished()).unwrap_or(verdict),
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

/// Records that the check may write in the worktree from now on.
pub(crate) fn start_check(tx: &WriteTx, open: &OpenAttempt) -> Result<()> {
    edit(tx, open, |draft| {
        draft.amend_attempt(&open.id, |attempt| attempt.phase = Some(Phase::Checking))
    })
}

/// What we found out about frozen work.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub check: Option<Check>,
    pub rejection: Option<Rejection>,
    pub trial_merge: Option<TrialMerge>,
}

/// Why work that is said to be finished is not.
#[derive(Clone)]
pub(crate) struct Rejection {
    pub cause: String,
    /// How many times in a row work may go back to its agent before the card blocks.
    pub retries: u32,
}

/// Carries out a frozen attempt's verdict, unless the findings overrule it, and frees its slot.
pub(crate) fn settle_attempt(tx: &WriteTx, open: &OpenAttempt, findings: &Findings, day: &str) -> Result<()> {
    let mut may_have_cost = true;
    edit(tx, open, |draft| {
        let attempt = tx.attempt(&draft.card, &open.id)?.unwrap_or_default();
        let rejected = findings
            .rejection
            .as_ref()
            .map(|rejection| draft.verdict_for(rejection))
            .transpose()?;
        // An import may have replaced the card's history meanwhile.
        let verdict = rejected
            .or(attempt.verdict)
            .unwrap_or_else(|| Verdict::blocked(Ending::Interrupted, "The attempt's record is gone."));
        // Whoever moved the card could not know that its work would be lost, so that is told even then.
        let must_be_told = verdict.ending == Ending::Unsaved && draft.card.metadata.claim.is_none();
        let verdict = if is_held_by(&draft.card, open) || must_be_told {
            let verdict = draft.heed_late_comments(open, verdict)?;
            draft.carry_out_for(&open.agent, verdict)?
        } else {
            after_move(&draft.card, attempt.ending, verdict)
        };
        may_have_cost = attempt.accepted_at.is_some() && verdict.ending != Ending::Limited;
        draft.amend_attempt(&open.id, |attempt| {
            (attempt.phase, attempt.verdict, attempt.ending) = (Some(Phase::Settled), None, Some(verdict.ending));
            attempt.check = findings.check.clone().map(Box::new);
            attempt.trial_merge = findings.trial_merge.clone().map(Box::new);
            attempt.updated_at = *attempt.ended_at.get_or_insert(tx.now());
            if let Some(cause) = verdict.words.as_deref().filter(|_| !verdict.ending.is_success()) {
                attempt.error = Text::cut(cause);
            }
        })
    })?;
    tx.remove_open_attempt(&open.card, day, may_have_cost)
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
    fn verdict_for(&self, Rejection { cause, retries }: &Rejection) -> Result<Verdict> {
        Ok(if self.has_ended_so(Ending::Returned, *retries)? {
            Verdict::blocked(Ending::CheckFailed, cause)
        } else {
            Verdict::returned(cause)
        })
    }

    /// Whether the attempts before the latest had this ending so many `times` in a row.
    fn has_ended_so(&self, ending: Ending, times: u32) -> Result<bool> {
        let attempts: Vec<Attempt> = self
            .tx
            .newest(&self.card, times.saturating_add(List::Attempts.window()))?;
        let endings = attempts.iter().rev().skip(1).filter_map(|attempt| attempt.ending);
        // An attempt that was cut short neither adds to the row nor breaks it.
        let endings =
            endings.filter(|other| *other == ending || !matches!(other, Ending::Limited | Ending::Interrupted));
        Ok(endings.take_while(|other| *other == ending).count() >= times as usize)
    }

    /// Returns the verdict as it was carried out.
    fn carry_out_for(&mut self, agent: &str, mut verdict: Verdict) -> Result<Verdict> {
        self.mark_for_review(agent);
        // A parent may have been reopened since the worker reported.
        let may_finish = !self.card.metadata.needs_review && self.card.check_holds(Status::Done, self.tx.now()).is_ok();
        if verdict.column == Status::Done && !may_finish {
            (verdict.ending, verdict.column) = (Ending::Submitted, Status::Review);
        }
        // Any column that it chose would have it started again, and again.
        if verdict.ending == Ending::Released {
            verdict = Verdict::blocked(Ending::Released, GIVEN_BACK);
        }
        if verdict.ending == Ending::Limited && self.has_ended_so(Ending::Limited, MOST_LIMITS - 1)? {
            let cause = verdict.words.unwrap_or_default();
            let cause = format!("The agent's provider refused this card {MOST_LIMITS} times in a row. {cause}");
            verdict = Verdict::blocked(Ending::Failed, cause);
        }
        let words = verdict.words.as_deref().unwrap_or_default();
        match verdict.ending {
            // Its words became a comment when it reported.
            ending if ending.is_reported() => self.on_behalf_of = Some(Grant::agent_actor(agent)),
            // Nothing is wrong with the work, so there is nothing to tell its next worker.
            Ending::Withdrawn | Ending::Limited | Ending::Interrupted if verdict.column == Status::Ready => {}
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
