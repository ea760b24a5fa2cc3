//! What keeps the queue from moving: cards that can never start as things are, and what the others wait for.

use super::start::wait_of;
use crate::dispatch::attempt::Context;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::reason::Reason;
use crate::model::{BoardId, Card, Millis, Result};
use crate::store::{Line, Tx};

/// Of each cause on each board, so that a long queue costs no more than a short one.
const MOST_STUCK: usize = 20;

/// Queued cards of one board that wait for one thing, which only a person can put right.
pub(crate) struct Stuck {
    pub reason: Reason,
    pub cards: Vec<Card>,
}

pub(super) fn stuck_on(context: &Context, tx: &Tx, board: &BoardId) -> Result<Vec<Stuck>> {
    let mut cards = tx.queued_behind_archive(board, MOST_STUCK)?;
    for assignee in tx.assignees_in_queue(board)? {
        if context.agents.taking(board, assignee.name()).is_err() {
            cards.extend(tx.queued_cards(board, &assignee, MOST_STUCK)?);
        }
    }
    cards.sort_by_key(|card| card.row);
    cards.dedup_by_key(|card| card.row);
    let mut groups: Vec<Stuck> = Vec::new();
    for card in cards {
        let Some(reason) = wait_of(context, tx, &card)?.filter(|reason| !reason.can_be_waited_out()) else {
            continue;
        };
        match groups.iter_mut().find(|group| group.reason == reason) {
            Some(group) => group.cards.push(card),
            None => groups.push(Stuck {
                reason,
                cards: vec![card],
            }),
        }
    }
    Ok(groups)
}

impl Dispatcher {
    /// On `board`, or on every board within reach.
    pub(crate) fn stuck(&self, tx: &Tx, board: Option<&BoardId>) -> Result<Vec<Stuck>> {
        let mut stuck = Vec::new();
        for board in tx.board_ids(board)? {
            stuck.extend(stuck_on(&self.0, tx, &board)?);
        }
        Ok(stuck)
    }

    /// Why queued cards within reach wait, each cause once. It leaves out a slot, a time and another card's work.
    pub(crate) fn holdups(&self, tx: &Tx) -> Result<Vec<Reason>> {
        let mut reasons: Vec<_> = self.stuck(tx, None)?.into_iter().map(|stuck| stuck.reason).collect();
        for board in tx.board_ids(None)? {
            for assignee in tx.assignees_in_queue(&board)? {
                let line = Line {
                    board: &board,
                    assignee: &assignee,
                    since: Millis::MIN,
                };
                for first in [tx.cards_in_line(&line, 0, 1)?, tx.queued_cards(&board, &assignee, 1)?].concat() {
                    reasons.extend(self.wait_of(tx, &first)?);
                }
            }
        }
        let mut holdups = Vec::new();
        for reason in reasons {
            let is_routine = reason.may_pass_when_a_worker_ends()
                || matches!(reason, Reason::Until(_) | Reason::WaitingOnParent | Reason::Behind(..));
            if !is_routine && !holdups.contains(&reason) {
                holdups.push(reason);
            }
        }
        Ok(holdups)
    }
}
