//! Keeping a card's attempts, and ending work on it. This holds for our own attempts and for those that others run.

use super::draft::Draft;
use crate::model::{
    Attempt, Ending, Error, EventKind, List, NotificationKind, Phase, Queued, Result, Status, Text, Verdict,
};

impl Draft<'_> {
    /// Ends the work on the card as `verdict` says.
    ///
    /// A worker that we launched may still be changing files, so its verdict is only noted. The card moves when the
    /// attempt is settled.
    pub(super) fn conclude(&mut self, verdict: Verdict) -> Result<()> {
        let Some(id) = self.own_attempt.clone() else {
            return self.carry_out(&verdict);
        };
        let (attempt, card) = (
            self.tx.attempt(&self.card, &id)?.unwrap_or_default(),
            self.card.id.short(),
        );
        if attempt.phase >= Some(Phase::Frozen) {
            return Err(Error::refused(format!("The attempt on {card} is over.")));
        }
        // A worker may think again and say why, but letting go of the card afterwards must not undo its report.
        let explains = verdict.ending.is_reported() && verdict.words.is_some();
        if attempt.verdict.is_some() && !explains {
            return Err(Error::refused(format!(
                "You have reported on {card} already. End your turn."
            )));
        }
        self.amend_attempt(&id, |attempt| attempt.verdict = Some(verdict))
    }

    /// Moves the card as `verdict` says, and tells subscribers.
    pub(super) fn carry_out(&mut self, verdict: &Verdict) -> Result<()> {
        self.carry_out_quietly(verdict)?;
        let words = verdict.words.as_deref();
        match verdict.ending {
            ending if ending.is_success() => self.notify(NotificationKind::Completed, words.unwrap_or("Completed.")),
            _ if verdict.column == Status::Blocked => {
                self.notify(NotificationKind::Failed, words.unwrap_or("Blocked."))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn carry_out_quietly(&mut self, verdict: &Verdict) -> Result<()> {
        let (ending, words) = (verdict.ending, verdict.words.as_deref());
        self.card.status = verdict.column;
        self.card.metadata.claim = None;
        if verdict.column == Status::Ready {
            self.card.metadata.queued = Some(Queued {
                at: self.tx.now(),
                goes_on: true,
            });
            // A parent may have been reopened meanwhile.
            self.settle();
        }
        self.ending = Some(ending);
        self.explain(words.unwrap_or_default());
        self.count(ending);
        self.end_attempts(ending, words.filter(|_| !ending.is_success()))
    }

    /// Blocks the card as a failure.
    pub(super) fn fail(&mut self, cause: &str) -> Result<()> {
        self.carry_out(&Verdict::blocked(Ending::Failed, cause))
    }

    /// Takes the card back from whoever works on it. That is not a failure.
    pub(super) fn withdraw(&mut self, reason: &str) -> Result<()> {
        self.card.metadata.claim = None;
        self.end_attempts(Ending::Withdrawn, Some(reason))
    }

    /// Gives every running attempt its ending.
    pub(super) fn end_attempts(&mut self, ending: Ending, error: Option<&str>) -> Result<()> {
        let now = self.tx.now();
        for id in self.running_attempts()? {
            self.amend_attempt(&id, |attempt| {
                (attempt.ending, attempt.ended_at, attempt.updated_at) = (Some(ending), Some(now), now);
                attempt.error = error.and_then(Text::cut).or(attempt.error.take());
            })?;
        }
        self.list_attempt()
    }

    /// Their ids. An import or a client can leave more than one.
    pub(super) fn running_attempts(&self) -> Result<Vec<String>> {
        let mut attempts: Vec<Attempt> = self.tx.newest(&self.card, List::Attempts.window())?;
        if let Some(latest) = &self.card.attempt {
            attempts.retain(|listed| listed.id != latest.id);
            attempts.push(latest.clone());
        }
        Ok(attempts
            .into_iter()
            .filter(Attempt::is_running)
            .map(|attempt| attempt.id)
            .collect())
    }

    /// Changes the attempt with this id, whether or not it is the card's latest.
    pub(super) fn amend_attempt(&mut self, id: &str, change: impl FnOnce(&mut Attempt)) -> Result<()> {
        if let Some(latest) = self.card.attempt.as_mut().filter(|latest| latest.id == id) {
            change(latest);
        } else if let Some(mut earlier) = self.tx.entry::<Attempt>(&self.card, id)? {
            change(&mut earlier);
            self.record(EventKind::AttemptUpdated);
            self.tx.replace_entry(&mut self.card, &earlier)?;
        }
        Ok(())
    }

    /// Makes `next` the card's latest attempt. Changes to the one before it are stored first.
    pub(super) fn replace_attempt(&mut self, next: Option<Attempt>) -> Result<()> {
        self.list_attempt()?;
        self.card.attempt = next;
        Ok(())
    }
}
