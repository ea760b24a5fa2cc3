//! What becomes of a plan's steps when it is approved, made again, or ended without an approval.

use super::dependencies::untie;
use super::draft::Draft;
use super::lineage::pass_on_followers;
use super::made::waiting_steps;
use crate::model::{Card, Placement, Result, Status};
use crate::store::WriteTx;

impl Draft<'_> {
    pub(super) fn park_steps_if_unapproved(&self) -> Result<()> {
        let is_finished = self.card.status == Status::Done && self.before.status != Status::Done;
        if is_finished && !self.is_approved && self.card.landing().is_none() {
            park_steps(self.tx, &self.card)?;
        }
        Ok(())
    }
}

/// For a plan whose approval has just finished it. A step that someone parked stays where it is.
pub(super) fn queue_steps(tx: &WriteTx, plan: &Card) -> Result<()> {
    for step in waiting_steps(tx, plan)? {
        pass_on_followers(tx, plan, &step)?;
        if step.placement != Some(Placement::Parked) {
            let mut draft = Draft::of(tx, step);
            draft.enqueue(tx.now());
            draft.save()?;
        }
    }
    Ok(())
}

/// For a plan that ends without an approval, and so no longer keeps `auto` from its steps.
pub(super) fn park_steps(tx: &WriteTx, plan: &Card) -> Result<()> {
    for step in waiting_steps(tx, plan)?.into_iter().filter(|step| !step.is_queued()) {
        let mut draft = Draft::of(tx, step);
        draft.park();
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
