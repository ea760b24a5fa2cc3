//! Chooses the ready cards to start, and accounts for every other one.
//!
//! Ready cards form one queue for each board and assignee. Only the heads of the queues are read, and the rest are
//! known by their count, so the cost does not grow with the board.

use std::cmp::Reverse;
use std::sync::Arc;

use super::capacity::{Asker, Capacity, data_only, name_of};
use super::report::{NAMED_CARDS, Skipped};
use crate::dispatch::agents::Agent;
use crate::dispatch::attempt::Context;
use crate::dispatch::reason::Reason;
use crate::model::{BoardId, Card, Result, Status, Summary};
use crate::store::{Filter, Order, Tag, Tx};

/// How far into `todo` to look for cards that wait on no parent.
const TODO_SEARCHED: u64 = 40;

pub(super) struct Pick {
    pub card: Card,
    pub agent: Arc<Agent>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub picks: Vec<Pick>,
    pub skipped: Vec<Skipped>,
}

/// What a pass may start.
#[derive(Clone)]
pub(super) struct Allowance {
    pub board: Option<BoardId>,
    pub starts: usize,
    /// The reason given once the starts are used up.
    pub spent: Reason,
    pub asker: Asker,
}

struct Queue<'a> {
    board: BoardId,
    filter: Filter,
    agent: &'a Arc<Agent>,
    /// The cards not yet accounted for.
    left: u64,
    /// The cards that were picked, or passed over for a reason of their own.
    taken: Vec<Summary>,
}

pub(super) fn plan(context: &Context, tx: &Tx, allowance: &Allowance) -> Result<Plan> {
    let mut plan = Plan::default();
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
    for board in tx.board_ids(allowance.board.as_ref())? {
        let ready = Filter {
            board: Some(board.clone()),
            ..ready.clone()
        };
        for (assignee, left) in tx.counts_by_assignee(&ready)? {
            let agent = context.agents.taking(&board, name_of(&assignee));
            let filter = Filter {
                assignee: Some(assignee),
                ..ready.clone()
            };
            match agent {
                Ok(agent) => queues.push(Queue {
                    board: board.clone(),
                    filter,
                    agent,
                    left,
                    taken: Vec::new(),
                }),
                Err(reason) => skip_queue(tx, &mut plan.skipped, reason, left, &filter, &[])?,
            }
        }
    }

    let mut capacity = Capacity::read(context, tx, allowance.asker)?;
    let wanted = allowance.starts.min(context.settings.max_running);
    let mut candidates = Vec::new();
    for (index, queue) in queues.iter_mut().enumerate() {
        if wanted > 0 && capacity.obstacle(queue.agent, &queue.board)?.is_none() {
            let head = queue.head(tx, &capacity, wanted, &mut plan.skipped)?;
            candidates.extend(head.into_iter().map(|card| (card, index)));
        }
    }
    candidates.sort_by_key(|(card, _)| (Reverse(card.priority), card.position, card.created_at, card.row));
    for (card, index) in candidates {
        let queue = &mut queues[index];
        if plan.picks.len() < wanted && capacity.obstacle(queue.agent, &queue.board)?.is_none() {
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
        let reason = match capacity.obstacle(queue.agent, &queue.board)? {
            Some(Reason::FirstStart { .. }) if used_up => allowance.spent.clone(),
            obstacle => obstacle.unwrap_or_else(|| allowance.spent.clone()),
        };
        skip_queue(tx, &mut plan.skipped, reason, queue.left, &queue.filter, &queue.taken)?;
    }
    Ok(plan)
}

impl Queue<'_> {
    /// At least the first `wanted` cards that could start, if there are so many.
    fn head(&mut self, tx: &Tx, capacity: &Capacity, wanted: usize, skipped: &mut Vec<Skipped>) -> Result<Vec<Card>> {
        let (mut head, mut cursor) = (Vec::new(), None);
        loop {
            let page = tx.cards(&self.filter, Order::Attention, cursor, wanted)?;
            for card in page.items {
                match capacity.card_obstacle(&card)?.or(capacity.widening(&card, self.agent)?) {
                    Some(reason) => {
                        self.take(&card);
                        skip(skipped, reason, 1, [Summary::from(&card)]);
                    }
                    None => head.push(card),
                }
            }
            cursor = page.next;
            if head.len() >= wanted || cursor.is_none() {
                return Ok(head);
            }
        }
    }

    fn take(&mut self, card: &Card) {
        self.left = self.left.saturating_sub(1);
        self.taken.push(card.into());
    }
}

/// The cards that are not ready yet, by what they wait for.
pub(super) fn waiting(tx: &Tx, board: Option<&BoardId>) -> Result<Vec<Skipped>> {
    let all = Filter {
        board: board.cloned(),
        ..Filter::default()
    };
    let column = |status| Filter {
        status: Some(status),
        ..all.clone()
    };
    let counts = tx.counts(&all)?;
    let mut groups = Vec::new();
    if counts.of(Status::Todo) > 0 {
        let children = Filter {
            tag: Some(Tag::WaitingOnParent),
            ..column(Status::Todo)
        };
        let held = tx.counts(&children)?.total;
        let free = counts.of(Status::Todo).saturating_sub(held);
        if free > 0 {
            let limit = NAMED_CARDS + held.min(TODO_SEARCHED) as usize;
            let first = tx
                .summaries(&column(Status::Todo), Order::Attention, None, limit)?
                .items;
            skip(
                &mut groups,
                Reason::InTodo,
                free,
                first.into_iter().filter(|card| card.open_parents == 0),
            );
        }
        skip_queue(tx, &mut groups, Reason::WaitingOnParent, held, &children, &[])?;
    }
    skip_queue(
        tx,
        &mut groups,
        Reason::Scheduled,
        counts.of(Status::Scheduled),
        &column(Status::Scheduled),
        &[],
    )?;
    Ok(groups)
}

/// Counts `count` cards that pass `filter` under `reason`, and names the first of them that are not `taken`.
fn skip_queue(
    tx: &Tx,
    groups: &mut Vec<Skipped>,
    reason: Reason,
    count: u64,
    filter: &Filter,
    taken: &[Summary],
) -> Result<()> {
    if count > 0 {
        let first = tx
            .summaries(filter, Order::Attention, None, NAMED_CARDS + taken.len())?
            .items;
        skip(
            groups,
            reason,
            count,
            first
                .into_iter()
                .filter(|card| taken.iter().all(|taken| taken.id != card.id)),
        );
    }
    Ok(())
}

pub(super) fn skip(groups: &mut Vec<Skipped>, reason: Reason, count: u64, cards: impl IntoIterator<Item = Summary>) {
    let index = groups
        .iter()
        .position(|group| group.reason == reason)
        .unwrap_or_else(|| {
            groups.push(Skipped {
                reason,
                count: 0,
                cards: Vec::new(),
            });
            groups.len() - 1
        });
    let group = &mut groups[index];
    group.count += count;
    let room = NAMED_CARDS.saturating_sub(group.cards.len());
    group.cards.extend(cards.into_iter().take(room));
}
