//! An attempt's last write: where its card goes, what it cost and changed, and the freeing of its slot.

use super::records::{self, Halt};
use crate::board::Draft;
use crate::dispatch::day;
use crate::dispatch::runtimes::{Accepted, Outcome, Tokens};
use crate::model::{
    Attempt, AttemptStatus, ExecutionStatus, LaunchPhase, LogLevel, ProtocolState, Result, Status, Text,
    WorkerProtocol, shorten,
};
use crate::project::Changes;
use crate::store::{OpenRun, WriteTx};

const UNREPORTED: &str = "The worker ended without reporting, so the work may be unfinished.";
const INTERRUPTED: &str = "The attempt was interrupted by a restart. Retry the card to go on from where it was.";
/// Leaves room in a comment for the words before it.
const LAST_MESSAGE_LENGTH: usize = 1800;

/// All that is known once a worker has gone. Its text is already scrubbed.
pub(super) struct Closing {
    pub run: OpenRun,
    pub outcome: Outcome,
    pub halt: Option<Halt>,
    pub accepted: Option<Accepted>,
    pub last_message: String,
    pub transcript: String,
    pub model: Option<String>,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
    /// What the card's branch holds, or why the work could not be committed.
    pub changes: Result<Option<Changes>, String>,
}

impl Closing {
    /// Why the attempt ended badly, as a person is told.
    pub fn cause(&self) -> Option<Halt> {
        match (&self.halt, &self.outcome) {
            (Some(halt), _) => Some(halt.clone()),
            (None, Outcome::Ended) => None,
            (None, Outcome::Failed(cause)) => Some(Halt::failed(cause)),
            (None, Outcome::Unusable(cause)) => Some(Halt::failed(format!(
                "Agent {} cannot work, and is held until /workboard resume. {cause}",
                self.run.agent
            ))),
            (None, Outcome::Stopped) => Some(Halt::stopped("The run was stopped at the agent's end.")),
            (None, Outcome::Interrupted) => Some(Halt::stopped(INTERRUPTED)),
        }
    }

    pub fn write(&self, tx: &WriteTx) -> Result<()> {
        let (run, today) = (&self.run, day::of(tx.now()));
        let already_held = match &self.outcome {
            Outcome::Unusable(cause) => !tx.hold_agent(&run.agent, &shorten(cause, LAST_MESSAGE_LENGTH))?,
            _ => false,
        };
        if let Some(accepted) = &self.accepted {
            records::accept(tx, run, accepted)?;
        }
        let mut unreported = false;
        records::edit(tx, run, |draft| {
            let cause = self.cause();
            if let (Some(cause), Some(launch)) = (&cause, records::pending_launch(&mut draft.card, run)) {
                launch.phase = LaunchPhase::Failed;
                launch.failed_at = Some(tx.now());
                launch.reason = Text::<800>::cut(&cause.cause).map(String::from);
            }
            match cause {
                _ if !records::holds(&draft.card, run) => self.follow_card(draft),
                // The first card has told of the agent's trouble, and this one is not at fault.
                Some(cause) if already_held => {
                    draft.card.status = Status::Ready;
                    draft.abandon_run(&cause.cause)
                }
                Some(cause) => cause.apply(draft),
                None => {
                    unreported = true;
                    self.send_to_review(draft, tx)
                }
            }
        })?;
        records::edit(tx, run, |draft| self.add_facts(draft, tx, unreported))?;
        if let Some(cost) = self.cost_usd {
            tx.book_cost(&run.card, &today, cost)?;
        }
        tx.close_run(&run.card, &today, self.accepted.is_some())
    }

    /// The card was moved, which leaves its execution running. Its column says how the run ended.
    fn follow_card(&self, draft: &mut Draft) -> Result<()> {
        if draft
            .card
            .running_execution()
            .is_none_or(|running| running.run_id.as_ref() != Some(&self.run.run_id))
        {
            return Ok(());
        }
        match (draft.card.status, &self.halt) {
            (Status::Done, None) => draft.end_run(ExecutionStatus::Done, None),
            (Status::Review, None) => draft.end_run(ExecutionStatus::Review, None),
            (_, halt) => draft.end_run(ExecutionStatus::Idle, halt.as_ref().map(|halt| halt.cause.as_str())),
        }
    }

    fn send_to_review(&self, draft: &mut Draft, tx: &WriteTx) -> Result<()> {
        draft.card.status = Status::Review;
        draft.card.metadata.claim = None;
        draft.card.metadata.worker_protocol = Some(WorkerProtocol {
            state: ProtocolState::Violated,
            updated_at: tx.now(),
            detail: Text::cut(UNREPORTED),
        });
        draft.end_run(ExecutionStatus::Review, Some(UNREPORTED))?;
        match shorten(&self.last_message, LAST_MESSAGE_LENGTH).as_ref() {
            "" => draft.note(UNREPORTED),
            last => draft.note(&format!("{UNREPORTED} Its last message:\n\n{last}")),
        }
    }

    fn add_facts(&self, draft: &mut Draft, tx: &WriteTx, unreported: bool) -> Result<()> {
        let changes = self.changes.as_ref().ok().and_then(Option::as_ref);
        let diff = changes.map(|changes| changes.diff.as_str());
        tx.save_run_output(&draft.card, &self.run.run_id, &self.transcript, diff)?;
        if let Err(cause) = &self.changes {
            draft.log(
                LogLevel::Warning,
                &format!("The work was not committed, and is still in its worktree: {cause}"),
            )?;
        }
        let Some(known) = tx.entry::<Attempt>(&draft.card, &self.run.run_id)? else {
            return Ok(());
        };
        let attempt = Attempt {
            // Nobody said that it succeeded.
            status: if unreported || known.status == AttemptStatus::Running {
                AttemptStatus::Stopped
            } else {
                known.status
            },
            ended_at: known.ended_at.or(Some(tx.now())),
            model: self.model.as_deref().and_then(Text::cut).or(known.model.clone()),
            input_tokens: self.tokens.map(|tokens| tokens.input),
            output_tokens: self.tokens.map(|tokens| tokens.output),
            cost_usd: self.cost_usd.or(tx.booked_cost(&self.run.card)?),
            branch: changes.map(|changes| changes.branch.clone()),
            changes: changes.map(|changes| changes.summary.clone()),
            ..known.clone()
        };
        if attempt == known {
            Ok(())
        } else {
            draft.update_attempt(&attempt)
        }
    }
}
