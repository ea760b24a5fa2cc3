//! Attempts: the record of each run, kept in step with the card's `execution`.

use super::draft::Draft;
use crate::model::{Attempt, AttemptStatus, EventKind, ExecutionStatus, List, NotificationKind, Result, Status, Text};

impl Draft<'_> {
    /// Blocks the card as a failure: its claim goes, its run ends, and subscribers are told `reason`.
    pub fn fail(&mut self, reason: &str) -> Result<()> {
        self.fail_unannounced(reason)?;
        self.notify(NotificationKind::Failed, reason)
    }

    pub(super) fn fail_unannounced(&mut self, reason: &str) -> Result<()> {
        self.card.status = Status::Blocked;
        self.card.metadata.claim = None;
        self.count_failure();
        self.explain(reason);
        self.end_run(ExecutionStatus::Blocked, Some(reason))
    }

    /// Gives a running execution, and every running attempt, its ending.
    pub fn end_run(&mut self, ending: ExecutionStatus, error: Option<&str>) -> Result<()> {
        let now = self.tx.now();
        if let Some(execution) = self
            .card
            .execution
            .as_mut()
            .filter(|run| run.status == ExecutionStatus::Running)
        {
            execution.status = ending;
            execution.updated_at = now;
        }
        for attempt in self.running_attempts()? {
            let error = error.and_then(Text::cut).or(attempt.error);
            self.update_attempt(&Attempt {
                status: ending.into(),
                ended_at: Some(now),
                error,
                ..attempt
            })?;
        }
        Ok(())
    }

    /// Ends the run without calling it a failure, and forgets its execution.
    pub fn abandon_run(&mut self, reason: &str) -> Result<()> {
        self.card.metadata.claim = None;
        self.card
            .execution
            .take_if(|execution| execution.status == ExecutionStatus::Running);
        self.end_run(ExecutionStatus::Idle, Some(reason))
    }

    /// Stores `attempt` in place of the one with its id.
    pub fn update_attempt(&mut self, attempt: &Attempt) -> Result<()> {
        self.record(EventKind::AttemptUpdated);
        self.tx.replace_entry(&mut self.card, attempt)
    }

    pub(super) fn running_attempts(&self) -> Result<Vec<Attempt>> {
        let mut attempts: Vec<Attempt> = self.tx.newest(&self.card, List::Attempts.window())?;
        attempts.retain(|attempt| attempt.status == AttemptStatus::Running);
        Ok(attempts)
    }

    /// One write counts one failure, however many ways it says so.
    fn count_failure(&mut self) {
        self.card.metadata.failure_count = self.before.metadata.failure_count.saturating_add(1);
    }

    /// Only a change of execution counts, so that later writes to a finished card leave its failures alone.
    pub(super) fn mirror_execution(&mut self) -> Result<()> {
        if self.card.execution == self.before.execution {
            if self.card.run() != self.before.run() {
                self.record(EventKind::ExecutionUpdated);
            }
            return Ok(());
        }
        if let Some(execution) = self.card.execution.clone() {
            let id = execution
                .run_id
                .as_ref()
                .or(execution.session_key.as_ref())
                .unwrap_or(&execution.id);
            let known: Option<Attempt> = self.tx.entry(&self.card, id)?;
            let mut attempt = known.clone().unwrap_or_else(|| {
                let owner = self.card.metadata.claim.as_ref().map(|claim| &claim.owner_id);
                let agent_id = owner.or(self.card.agent_id.as_ref()).cloned();
                Attempt {
                    id: id.clone(),
                    started_at: execution.started_at,
                    agent_id,
                    ..Attempt::default()
                }
            });
            attempt.status = execution.status.into();
            let is_dated = self
                .before
                .execution
                .as_ref()
                .is_none_or(|old| old.updated_at != execution.updated_at);
            let changed_at = if is_dated { execution.updated_at } else { self.tx.now() };
            attempt.ended_at =
                (attempt.status != AttemptStatus::Running).then(|| attempt.ended_at.unwrap_or(changed_at));
            attempt.mode = Some(execution.mode);
            attempt.engine = execution.engine.or(attempt.engine);
            attempt.model = execution.model.or(attempt.model);
            attempt.session_key = execution.session_key.or(attempt.session_key);
            attempt.run_id = execution.run_id;

            if known.as_ref().map(|known| known.status) != Some(attempt.status) {
                match attempt.status {
                    AttemptStatus::Blocked => self.count_failure(),
                    AttemptStatus::Succeeded => self.card.metadata.failure_count = 0,
                    AttemptStatus::Running | AttemptStatus::Failed | AttemptStatus::Stopped => {}
                }
            }
            match known {
                None => self.append_within_limit(&attempt)?,
                Some(known) if known.status != attempt.status => self.update_attempt(&attempt)?,
                Some(_) => self.tx.replace_entry(&mut self.card, &attempt)?,
            }
        }
        if !self
            .recorded
            .iter()
            .any(|kind| matches!(kind, EventKind::AttemptStarted | EventKind::AttemptUpdated))
        {
            self.record(EventKind::ExecutionUpdated);
        }
        Ok(())
    }
}

impl From<ExecutionStatus> for AttemptStatus {
    fn from(status: ExecutionStatus) -> Self {
        match status {
            ExecutionStatus::Idle => Self::Stopped,
            ExecutionStatus::Running => Self::Running,
            ExecutionStatus::Review | ExecutionStatus::Done => Self::Succeeded,
            ExecutionStatus::Blocked => Self::Blocked,
        }
    }
}
