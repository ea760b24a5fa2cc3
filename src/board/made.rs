//! Finding the cards that a card's worker made. Those of a plan are its steps.

use crate::model::{Card, List, Result, Status};
use crate::store::Tx;

pub(super) const MOST_STEPS: usize = 20;

fn is_made_by(child: &Card, maker: &Card) -> bool {
    child.metadata.root_card_id.is_some() && child.metadata.automation.created_by_card_id.as_ref() == Some(&maker.id)
}

/// In the order that they were made.
fn unfinished_made_by(tx: &Tx, maker: &Card) -> Result<Vec<Card>> {
    let mut made = Vec::new();
    for child in tx
        .children(maker)?
        .iter()
        .filter(|child| child.status != Status::Done && !child.archived)
    {
        made.extend(Some(tx.card(&child.id)?).filter(|child| is_made_by(child, maker)));
    }
    made.sort_by_key(|card| card.row);
    Ok(made)
}

/// The cards that the worker of `maker` made, and that have not begun.
pub(crate) fn waiting_made_by(tx: &Tx, maker: &Card) -> Result<Vec<Card>> {
    let mut made = unfinished_made_by(tx, maker)?;
    made.retain(|card| card.status.is_waiting() && card.tally.of(List::Attempts) == 0);
    Ok(made)
}

/// None, unless the card is a plan.
pub(crate) fn unfinished_steps(tx: &Tx, plan: &Card) -> Result<Vec<Card>> {
    if plan.metadata.is_plan {
        unfinished_made_by(tx, plan)
    } else {
        Ok(Vec::new())
    }
}

/// The steps that have not begun. None, unless the card is a plan.
pub(crate) fn waiting_steps(tx: &Tx, plan: &Card) -> Result<Vec<Card>> {
    if plan.metadata.is_plan {
        waiting_made_by(tx, plan)
    } else {
        Ok(Vec::new())
    }
}

/// Whether `card` is a step of `plan`, and the tie between them is what holds it back until the approval.
pub(crate) fn awaits_approval_of(card: &Card, plan: &Card) -> bool {
    plan.metadata.is_plan && plan.status != Status::Done && !plan.is_archived() && is_made_by(card, plan)
}
