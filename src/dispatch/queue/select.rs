//! Chooses the ready cards to start, and accounts for every other one.
//!
//! Ready cards form one queue for each board and assignee. Only the heads of the queues are read, and the rest are
//! known by their count, so the cost does not grow with the board. Cards that are queued go before all others.

use std::cmp::Reverse;
use std::sync::Arc;

use super::announcing::Untold;
use super::capacity::{Asker, Capacity, data_only};
use super::report::Skipped;
use super::skipping::{skip, skip_queue};
use crate::board::Sweep;
use crate::dispatch::agents::Agent;
use crate::dispatch::attempt::Context;
use crate::dispatch::reason::Reason;
use crate::model::{BoardId, Card, CardId, Millis, Result, Status, Summary};
use crate::store::{Assignee, Filter, Line, Order, Tx};

pub(super) struct Pick {
    pub card: Card,
    pub agent: Arc<Agent>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub picks: Vec<Pick>,
    pub skipped: Vec<Skipped>,
    pub untold: Vec<Untold>,
}

/// What a pass may start.
#[derive(Clone)]
pub(super) struct Allowance {
    pub board: Option<BoardId>,
    pub starts: usize,
    /// The reason given once the starts are used up.
    pub spent: Reason,
    pub asker: Asker,
    pub sweep: Sweep,
    /// Nobody will read the pass's report, so what stops work is announced.
    pub is_unasked: bool,
    /// The repeating cards that may start. `None` is all of them.
    pub vouched: Option<Vec<CardId>>,
}

impl Allowance {
    pub(super) fn new(board: Option<BoardId>, starts: usize) -> Self {
        Self {
            board,
            starts,
            spent: Reason::MaxStarts(starts),
            asker: Asker::Pass,
            sweep: Sweep::Everything,
            is_unasked: false,
            vouched: Some(Vec::new()),
        }
    }
}

struct Queue<'a> {
    board: BoardId,
    assignee: Assignee,
    filter: Filter,
    /// Cards that were queued before this time are not in its line.
    since: Millis,
    agent: &'a Arc<Agent>,
    /// The cards not yet accounted for.
    left: u64,
    /// The cards that were picked, or passed over for a reason of their own.
    taken: Vec<Summary>,
}

pub(super) fn plan(context: &Context, tx: &Tx, allowance: &Allowance) -> Result<Plan> {
    let mut plan = Plan::default();
    if allowance.is_unasked {
        plan.untold = Untold::of_stuck(context, tx, context.queue_from())?;
    }
    let mut queues = Vec::new();
    let ready = Filter {
        board: allowance.board.clone(),
        status: Some(Status::Ready),
        ..Filter::default()
    };
    let total = tx.counts(&ready)?.total;
    if total == 0 {
        return Ok(plan);
    }
    if let Some(reason) = data_only(context) {
        skip_queue(tx, &mut plan.skipped, reason, total, &ready, &[])?;
        return Ok(plan);
    }
    let (since, only_queued) = match allowance.sweep {
        Sweep::Everything => (Millis::MIN, false),
        Sweep::Queued(since) => (since, true),
    };
    for board in tx.board_ids(allowance.board.as_ref())? {
        let ready = Filter {
            board: Some(board.clone()),
            ..ready.clone()
        };
        for (assignee, left) in tx.counts_by_assignee(&ready)? {
            let line = Line {
                board: &board,
                assignee: &assignee,
                since,
            };
            if only_queued && tx.cards_in_line(&line, 0, 1)?.is_empty() {
                continue;
            }
            let agent = context.agents.taking(&board, assignee.name());
            let filter = Filter {
                assignee: Some(assignee.clone()),
                ..ready.clone()
            };
            match agent {
                Ok(agent) => queues.push(Queue {
                    board: board.clone(),
                    assignee,
                    filter,
                    since,
                    agent,
                    left,
                    taken: Vec::new(),
                }),
                Err(reason) => skip_queue(tx, &mut plan.skipped, reason, left, &filter, &[])?,
            }
        }
    }

    let mut capacity = Capacity::read(context, tx, allowance.asker)?;
    let wanted = allowance.starts.min(context.settings.max_running.get());
    let mut candidates = Vec::new();
    for (index, queue) in queues.iter_mut().enumerate() {
        let is_free = |is_queued| {
            capacity
                .obstacle(queue.agent, &queue.board, is_queued)
                .map(|found| found.is_none())
        };
        if wanted > 0 && is_free(true)? {
            let takes_others = !only_queued && is_free(false)?;
            let mut head = queue.head_of_line(tx, &capacity, wanted, &mut plan)?;
            if takes_others && head.len() < wanted {
                head.extend(queue.head_of_others(tx, &capacity, wanted, &mut plan)?);
            }
            candidates.extend(head.into_iter().map(|card| (card, index)));
        }
    }
    candidates.sort_by_key(|(card, _)| {
        let place = card.place_in_line().map(|place| (place, card.row));
        (
            place.is_none(),
            place,
            Reverse(card.priority),
            card.position,
            card.created_at,
            card.row,
        )
    });
    for (card, index) in candidates {
        let queue = &mut queues[index];
        if plan.picks.len() < wanted
            && capacity
                .obstacle(queue.agent, &queue.board, card.is_queued())?
                .is_none()
        {
            capacity.plan_start(queue.agent);
            queue.take(&card);
            plan.picks.push(Pick {
                card,
                agent: Arc::clone(queue.agent),
            });
        }
    }
    for queue in queues.iter().filter(|queue| queue.left > 0) {
        let used_up = plan.picks.len() >= allowance.starts;
        let reason = match capacity.obstacle(queue.agent, &queue.board, only_queued)? {
            Some(Reason::FirstStart { .. }) if used_up => allowance.spent.clone(),
            obstacle => obstacle.unwrap_or_else(|| allowance.spent.clone()),
        };
        if allowance.is_unasked
            && let Some(first) = queue.first_left(tx, only_queued)?
        {
            plan.untold.extend(Untold::find(tx, &first, &reason)?);
        }
        skip_queue(tx, &mut plan.skipped, reason, queue.left, &queue.filter, &queue.taken)?;
    }
    plan.untold.retain(|_| allowance.is_unasked);
    Ok(plan)
}

impl Queue<'_> {
    fn line(&self) -> Line<'_> {
        Line {
            board: &self.board,
            assignee: &self.assignee,
            since: self.since,
        }
    }

    /// At least the first `wanted` queued cards that could start, if there are so many.
    fn head_of_line(&mut self, tx: &Tx, capacity: &Capacity, wanted: usize, plan: &mut Plan) -> Result<Vec<Card>> {
        let (mut head, mut read) = (Vec::new(), 0);
        while head.len() < wanted && read % wanted == 0 {
            let cards = tx.cards_in_line(&self.line(), read, wanted)?;
            if cards.is_empty() {
                break;
            }
            read += cards.len();
            for card in cards {
                let obstacle = capacity.card_obstacle(&card)?;
                head.extend(self.unless(tx, obstacle, card, plan)?);
            }
        }
        Ok(head)
    }

    /// The same, of the cards that are ready and not queued.
    fn head_of_others(&mut self, tx: &Tx, capacity: &Capacity, wanted: usize, plan: &mut Plan) -> Result<Vec<Card>> {
        let (mut head, mut cursor) = (Vec::new(), None);
        loop {
            let page = tx.cards(&self.filter, Order::Attention, cursor, wanted)?;
            for card in page.items.into_iter().filter(|card| !card.is_queued()) {
                let obstacle = capacity.card_obstacle(&card)?.or(capacity.widening(&card, self.agent)?);
                head.extend(self.unless(tx, obstacle, card, plan)?);
            }
            cursor = page.next;
            if head.len() >= wanted || cursor.is_none() {
                return Ok(head);
            }
        }
    }

    /// Gives the card back if it has no `obstacle` of its own, and otherwise accounts for it.
    fn unless(&mut self, tx: &Tx, obstacle: Option<Reason>, card: Card, plan: &mut Plan) -> Result<Option<Card>> {
        let Some(reason) = obstacle else { return Ok(Some(card)) };
        self.take(&card);
        plan.untold.extend(Untold::find(tx, &card, &reason)?);
        skip(&mut plan.skipped, reason, 1, [Summary::from(&card)]);
        Ok(None)
    }

    fn first_left(&self, tx: &Tx, only_queued: bool) -> Result<Option<Card>> {
        let enough = self.taken.len() + 1;
        let mut first = tx.cards_in_line(&self.line(), 0, enough)?;
        if first.len() < enough && !only_queued {
            first.extend(tx.cards(&self.filter, Order::Attention, None, enough)?.items);
        }
        Ok(first
            .into_iter()
            .find(|card| self.taken.iter().all(|taken| taken.id != card.id)))
    }

    fn take(&mut self, card: &Card) {
        self.left = self.left.saturating_sub(1);
        self.taken.push(card.into());
    }
}
