//! The steps of a plan: the children that its worker made, which wait for its approval.

use super::dependencies::untie;
use super::draft::Draft;
use super::lineage::pass_on_followers;
use crate::model::{Card, List, Result};
use crate::store::{Tx, WriteTx};

/// The steps that have not begun, in the order that they were made. None, unless the card is a plan.
pub(crate) fn waiting_steps(tx: &Tx, plan: &Card) -> Result<Vec<Card>> {
    let mut steps = Vec::new();
    if plan.metadata.is_plan {
        for child in tx
            .children(plan)?
            .iter()
            .filter(|child| child.status.is_waiting() && !child.archived)
        {
            let card = tx.card(&child.id)?;
            steps.extend((card.metadata.root_card_id.is_some() && card.tally.of(List::Attempts) == 0).then_some(card));
        }
    }
    steps.sort_by_key(|step| step.row);
    Ok(steps)
}

/// For a plan whose approval has just finished it.
pub(super) fn queue_steps(tx: &WriteTx, plan: &Card) -> Result<()> {
    for step in waiting_steps(tx, plan)? {
        pass_on_followers(tx, plan, &step)?;
        let mut draft = Draft::of(tx, step);
        draft.enqueue(tx.now());
        draft.save()?;
    }
    Ok(())
}

/// Puts away the steps of an earlier version of the plan.
pub(super) fn drop_steps(tx: &WriteTx, plan: &Card) -> Result<()> {
    for step in waiting_steps(tx, plan)? {
        let mut draft = Draft::of(tx, step);
        draft.card.metadata.archived_at = Some(tx.now());
        untie(Draft::of(tx, tx.card(&plan.id)?), &mut draft)?;
        draft.save()?;
    }
    Ok(())
}
