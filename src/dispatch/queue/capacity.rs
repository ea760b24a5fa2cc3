//! Whether an agent may start one more card: pauses, holds, rests, daily caps and slots, as one transaction sees them.

use std::sync::atomic::Ordering;

use crate::board;
use crate::dispatch::agents::Agent;
use crate::dispatch::attempt::{Context, LaunchState};
use crate::dispatch::day;
use crate::dispatch::reason::Reason;
use crate::model::{BoardId, Card, List, Result, Status};
use crate::store::{Assignee, DayUse, Filter, OpenAttempt, Tx};

/// Who asks. A person who names a card is not held back by what waits in review.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asker {
    Pass,
    /// A pass that will not wait to see whether a new agent works.
    LastPass,
    Person,
}

pub(super) struct Capacity<'a> {
    context: &'a Context,
    tx: &'a Tx<'a>,
    asker: Asker,
    open_attempts: Vec<OpenAttempt>,
    today: DayUse,
    /// The agents of the starts planned so far.
    planned: Vec<&'a str>,
}

impl<'a> Capacity<'a> {
    pub(super) fn read(context: &'a Context, tx: &'a Tx<'a>, asker: Asker) -> Result<Self> {
        let today = tx.day_use(&day::of(tx.now()), None, None)?;
        Ok(Self {
            context,
            tx,
            asker,
            open_attempts: tx.open_attempts()?,
            today,
            planned: Vec::new(),
        })
    }

    pub(super) fn plan_start(&mut self, agent: &'a Agent) {
        self.planned.push(&agent.name);
    }

    /// What keeps this very card from starting, whichever agent takes it.
    pub(super) fn card_obstacle(&self, card: &Card) -> Result<Option<Reason>> {
        Ok(if card.live_claim(self.tx.now()).is_some() {
            Some(Reason::Claimed)
        } else if card.tally.of(List::Attempts) >= List::Attempts.limit() {
            Some(Reason::Refused(format!(
                "A card takes at most {} attempts.",
                List::Attempts.limit()
            )))
        } else if let Some(last) = self.open_attempts.iter().find(|open| open.card == card.id) {
            let is_remote = self.context.agents.for_recovery(&last.agent).runtime.is_remote();
            Some(if is_remote {
                Reason::StopUnconfirmed {
                    agent: last.agent.clone(),
                }
            } else {
                Reason::WorkerEnding
            })
        } else if let Some(last) = board::unfinished_before(self.tx, card)? {
            Some(Reason::Behind(last.id, last.status))
        } else {
            self.tx.has_unsettled_parent(card)?.then_some(Reason::ParentEnding)
        })
    }

    /// A card that a worker made waits for a person if `agent` may do more than that worker could.
    pub(super) fn widening(&self, card: &Card, agent: &Agent) -> Result<Option<Reason>> {
        let Some(maker) = self.context.agents.maker_of(card) else {
            return Ok(None);
        };
        // Once it has run here, a person has chosen whatever agent it has. A worker can claim an attempt, but not this.
        let has_run = match &card.attempt {
            Some(attempt) => self.tx.transcript(card, &attempt.id)?.is_some(),
            None => false,
        };
        let is_within = agent.settings.is_within(&maker.settings)
            && !(maker.settings.is_isolated() && self.tx.is_allowed_more(&card.board, &agent.name, &maker.name)?);
        Ok((!has_run && !is_within).then(|| Reason::WiderThanMaker {
            agent: agent.name.clone(),
            maker: maker.name.clone(),
        }))
    }

    /// What keeps `agent` from starting a card of `board`. The most lasting cause comes first.
    /// A card that `is_queued` was asked for by name, so what waits in review does not hold it back.
    pub(super) fn obstacle(&self, agent: &Agent, board: &BoardId, is_queued: bool) -> Result<Option<Reason>> {
        let (tx, settings) = (self.tx, &self.context.settings);
        let name = || agent.name.clone();
        if tx.is_board_archived(board)? {
            return Ok(Some(Reason::BoardArchived(board.clone())));
        }
        if tx.is_paused(board)? {
            return Ok(Some(Reason::Paused(board.clone())));
        }
        if let Some(cause) = tx.board_hold(board)? {
            return Ok(Some(Reason::BoardHeld {
                board: board.clone(),
                cause,
            }));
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
        if let Some(rest) = tx.agent_rest(&agent.name)? {
            return Ok(Some(Reason::Resting(rest)));
        }
        let planned = self.planned.iter().filter(|planned| **planned == agent.name).count() as u64;
        let filled = u64::from(agent.filled_slots(tx, &self.open_attempts)?) + planned;
        let slots = u64::from(agent.settings.slots.get());
        if filled >= slots {
            return Ok(Some(Reason::Busy { agent: name() }));
        }
        if self.asker != Asker::Person && !is_queued && filled + self.in_review(agent, board)? >= slots {
            return Ok(Some(Reason::AwaitingReview { agent: name() }));
        }
        if self.open_attempts.len() + self.planned.len() >= settings.max_running.get() {
            return Ok(Some(Reason::MaxRunning(settings.max_running.get())));
        }
        // If it turns out that it cannot work, that should cost one card and not one for each slot.
        let on_trial = self.asker == Asker::Pass && !agent.proven.load(Ordering::Relaxed);
        // An attempt from before a restart or a hold will show nothing, however long it lasts.
        let is_launching = |open: &OpenAttempt| {
            let worker = self.context.workers.on(&open.card);
            open.agent == agent.name && worker.is_none_or(|worker| worker.launch() != LaunchState::Accepted)
        };
        let has_one = planned > 0 || self.open_attempts.iter().any(is_launching);
        Ok((on_trial && has_one).then(|| Reason::FirstStart { agent: name() }))
    }

    fn in_review(&self, agent: &Agent, board: &BoardId) -> Result<u64> {
        let filter = Filter {
            board: Some(board.clone()),
            status: Some(Status::Review),
            ..Filter::default()
        };
        let is_its_own = |assignee: &Assignee| {
            self.context
                .agents
                .taking(board, assignee.name())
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

/// Why no worker can start, whatever the card.
pub(crate) fn data_only(context: &Context) -> Option<Reason> {
    if context.agents.is_empty() {
        Some(Reason::NoAgents)
    } else {
        (context.tools_url.get().is_none() || context.shutdown.is_cancelled()).then_some(Reason::NotInCharge)
    }
}
