//! Whether an agent may start one more card: pauses, holds, daily caps and slots, as one transaction sees them.

use std::sync::atomic::Ordering;

use super::reason::Reason;
use crate::dispatch::agents::Agent;
use crate::dispatch::day;
use crate::dispatch::dispatcher::Core;
use crate::model::{BoardId, Card, List, Result, Status};
use crate::store::{Assignee, DayUse, Filter, OpenRun, Tx};

/// Who asks. A person who names a card is not held back by what waits in review.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asker {
    Pass,
    /// A pass that will not wait to see whether a new agent works.
    LastPass,
    Person,
}

pub(super) struct Capacity<'a> {
    core: &'a Core,
    tx: &'a Tx<'a>,
    asker: Asker,
    runs: Vec<OpenRun>,
    today: DayUse,
    /// The agents of the starts planned so far.
    planned: Vec<&'a str>,
}

impl<'a> Capacity<'a> {
    pub fn read(core: &'a Core, tx: &'a Tx<'a>, asker: Asker) -> Result<Self> {
        let today = tx.day_use(&day::of(tx.now()), None, None)?;
        Ok(Self {
            core,
            tx,
            asker,
            runs: tx.open_runs()?,
            today,
            planned: Vec::new(),
        })
    }

    pub fn plan_start(&mut self, agent: &'a Agent) {
        self.planned.push(&agent.name);
    }

    /// What keeps this very card from starting, whichever agent takes it.
    pub fn card_obstacle(&self, card: &Card) -> Option<Reason> {
        if card.live_claim(self.tx.now()).is_some() {
            Some(Reason::Claimed)
        } else if card.tally.of(List::Attempts) >= List::Attempts.limit() {
            Some(Reason::Refused(format!(
                "A card takes at most {} attempts.",
                List::Attempts.limit()
            )))
        } else {
            self.runs
                .iter()
                .any(|run| run.card == card.id)
                .then_some(Reason::WorkerEnding)
        }
    }

    /// What keeps `agent` from starting a card of `board`. The most lasting cause comes first.
    pub fn obstacle(&self, agent: &Agent, board: &BoardId) -> Result<Option<Reason>> {
        let (tx, settings) = (self.tx, &self.core.settings);
        let name = || agent.name.clone();
        if tx.board(board)?.is_some_and(|board| board.archived_at.is_some()) {
            return Ok(Some(Reason::BoardArchived(board.clone())));
        }
        if tx.is_paused(board)? {
            return Ok(Some(Reason::Paused(board.clone())));
        }
        if let Some(cause) = tx.agent_hold(&agent.name)? {
            return Ok(Some(Reason::Held { agent: name(), cause }));
        }
        if let Some(cap) = settings
            .daily_spend_usd
            .filter(|cap| self.today.spent_usd.unwrap_or(0.0) >= *cap)
        {
            return Ok(Some(Reason::DailySpend(cap)));
        }
        if self.today.starts as usize + self.planned.len() >= settings.daily_starts as usize {
            return Ok(Some(Reason::DailyStarts(settings.daily_starts)));
        }
        let planned = self.planned.iter().filter(|planned| **planned == agent.name).count() as u64;
        let filled = u64::from(agent.filled_slots(tx, &self.runs)?) + planned;
        let slots = u64::from(agent.settings.slots.get());
        if filled >= slots {
            return Ok(Some(Reason::Busy { agent: name() }));
        }
        if self.asker != Asker::Person && filled + self.in_review(agent, board)? >= slots {
            return Ok(Some(Reason::AwaitingReview { agent: name() }));
        }
        if self.runs.len() + self.planned.len() >= settings.max_running {
            return Ok(Some(Reason::MaxRunning(settings.max_running)));
        }
        // If it turns out that it cannot work, that should cost one card and not one for each slot.
        let on_trial = self.asker == Asker::Pass && !agent.proven.load(Ordering::Relaxed);
        let has_one = planned > 0 || self.runs.iter().any(|run| run.agent == agent.name);
        Ok((on_trial && has_one).then(|| Reason::FirstStart { agent: name() }))
    }

    fn in_review(&self, agent: &Agent, board: &BoardId) -> Result<u64> {
        let filter = Filter {
            board: Some(board.clone()),
            status: Some(Status::Review),
            ..Filter::default()
        };
        let is_its_own = |assignee: &Assignee| {
            self.core
                .agents
                .taking(board, name_of(assignee))
                .is_ok_and(|taker| taker.name == agent.name)
        };
        Ok(self
            .tx
            .counts_by_assignee(&filter)?
            .iter()
            .filter(|(who, _)| is_its_own(who))
            .map(|(_, count)| count)
            .sum())
    }
}

pub(super) fn name_of(assignee: &Assignee) -> Option<&str> {
    match assignee {
        Assignee::Nobody => None,
        Assignee::Agent(name) => Some(name),
    }
}
