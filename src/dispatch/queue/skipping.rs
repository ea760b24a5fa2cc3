//! Grouping the cards that a pass leaves, by their reason.

use super::report::{NAMED_CARDS, Skipped};
use crate::dispatch::reason::Reason;
use crate::model::{BoardId, Result, Status, Summary};
use crate::store::{Filter, Order, Tag, Tx};

/// How far into `todo` to look for cards that wait on no parent.
const TODO_SEARCHED: u64 = 40;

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
pub(super) fn skip_queue(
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
