//! Where a card may go and where it belongs, as functions of the card and the time.

use super::approval::Approval;
use super::attempt::AttemptMode;
use super::card::{Card, Placement};
use super::claim::Claim;
use super::error::{Error, Result};
use super::status::{Priority, Status};
use super::time::{Millis, SECOND};

/// Whose slot a running card fills when it has neither a claim nor an agent.
pub(super) const UNASSIGNED_OWNER: &str = "workboard-dispatcher";

impl Card {
    fn is_scheduled_after(&self, now: Millis) -> bool {
        self.metadata.automation.scheduled_at.is_some_and(|time| time > now)
    }

    /// Refuses a move to `target` that unfinished parents or the schedule forbid.
    pub fn check_holds(&self, target: Status, now: Millis) -> Result<()> {
        // Work that someone forced past a hold must be able to finish.
        if self.placement == Some(Placement::Forced) && matches!(self.status, Status::Running | Status::Review) {
            return Ok(());
        }
        let id = self.id.short();
        let begins = matches!(target, Status::Ready | Status::Running | Status::Review);
        if (begins || target == Status::Done) && self.tally.open_parents > 0 {
            let parents = match self.tally.open_parents {
                1 => "its parent card is".to_owned(),
                count => format!("its {count} unfinished parent cards are"),
            };
            return Err(Error::refused(format!("{id} cannot be {target} until {parents} done.")));
        }
        if begins && self.is_scheduled_after(now) {
            return Err(Error::refused(format!(
                "{id} is scheduled for later, so it cannot be {target} yet. Change or clear its time first."
            )));
        }
        if begins && self.status == Status::Scheduled && self.metadata.automation.scheduled_at.is_none() {
            return Err(Error::refused(format!(
                "{id} is scheduled with no time. Move it to todo first."
            )));
        }
        Ok(())
    }

    /// The column that its parents and schedule put a waiting card in.
    pub fn settled_status(&self, now: Millis) -> Status {
        let pinned = matches!(self.placement, Some(Placement::Forced | Placement::Parked));
        let scheduled = self.status == Status::Scheduled;
        let undated = scheduled && self.metadata.automation.scheduled_at.is_none();
        if self.is_archived() || !self.status.is_waiting() || pinned || undated {
            self.status
        } else if self.is_scheduled_after(now) {
            Status::Scheduled
        } else if self.tally.open_parents > 0 {
            Status::Todo
        } else if self.tally.parents > 0 || scheduled || self.is_queued() || self.placement == Some(Placement::Orphaned)
        {
            Status::Ready
        } else {
            self.status
        }
    }

    /// The refusal for someone who acts on an earlier state of the card.
    pub fn moved_on(&self) -> Error {
        let state = if self.is_archived() {
            "archived"
        } else {
            self.status.as_str()
        };
        Error::MovedOn {
            card: self.id.short().to_owned(),
            state,
        }
    }

    /// Its approval, while that waits to be landed.
    pub fn landing(&self) -> Option<&Approval> {
        self.metadata
            .approval
            .as_deref()
            .filter(|approval| approval.is_queued())
    }

    /// Whether it waits in review to be landed.
    pub fn is_landing(&self) -> bool {
        self.landing().is_some() && self.status == Status::Review && !self.is_archived()
    }

    /// For a queued card that is ready, its place among the others: a lower rank goes first, and then an earlier time.
    pub fn place_in_line(&self) -> Option<(u8, Millis)> {
        let queued = self
            .metadata
            .queued
            .filter(|_| self.status == Status::Ready && !self.is_archived())?;
        let by_priority = 1 + Priority::Urgent as u8 - self.priority as u8;
        Some((if queued.goes_on { 0 } else { by_priority }, queued.at))
    }

    pub fn retries_are_spent(&self) -> bool {
        self.metadata
            .automation
            .max_retries
            .is_some_and(|most| i64::from(self.metadata.failure_count) > most)
    }

    /// When a claimed run outlasts `maxRuntimeSeconds`, unless a supervisor is timing it.
    pub fn run_deadline(&self) -> Option<Millis> {
        let claim = self
            .metadata
            .claim
            .as_ref()
            .filter(|claim| !claim.supervised && self.status == Status::Running)?;
        let start = self
            .running_attempt()
            .map_or(claim.claimed_at, |attempt| attempt.started_at.max(claim.claimed_at));
        Some(start.saturating_add(self.metadata.automation.max_runtime_seconds?.saturating_mul(SECOND)))
    }

    /// When a dispatch pass next has something to do for this card, if nothing else changes it.
    ///
    /// The store indexes this, so that a pass looks only at the cards that need it.
    pub fn due_at(&self, now: Millis) -> Option<Millis> {
        if self.is_archived() {
            return None;
        }
        let claim = self.metadata.claim.as_ref();
        let exhausted = claim.is_none() && self.status.is_waiting() && self.retries_are_spent();
        if exhausted || self.settled_status(now) != self.status {
            return Some(0);
        }
        let schedule = self
            .metadata
            .automation
            .scheduled_at
            .filter(|&time| self.settled_status(time) != self.status);
        [schedule, claim.and_then(Claim::expiry), self.run_deadline()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Whether it was exported under a worker of ours, which did not come with it.
    pub fn has_lost_its_worker(&self) -> bool {
        let Some((claim, attempt)) = self.metadata.claim.as_ref().zip(self.running_attempt()) else {
            return false;
        };
        // Only our dispatcher begins a claim and an attempt in one write, under one name. An import unsets `supervised`.
        let is_ours = claim.claimed_at == attempt.started_at
            && attempt.agent_id.as_ref() == Some(&claim.owner_id)
            && attempt.mode == Some(AttemptMode::Autonomous);
        is_ours && !claim.supervised
    }

    /// Whose slot this card fills, and until when.
    pub fn slot(&self) -> Option<(&str, Millis)> {
        if self.status != Status::Running || self.is_archived() || self.has_lost_its_worker() {
            return None;
        }
        Some(match &self.metadata.claim {
            Some(claim) => (&claim.owner_id, claim.expiry().unwrap_or(Millis::MAX)),
            None => (self.agent_id.as_deref().unwrap_or(UNASSIGNED_OWNER), Millis::MAX),
        })
    }
}
