//! Editing a card as a person means it.

use crate::board::{self, CardFields};
use crate::model::{Card, CardId, Result};
use crate::store::WriteTx;

/// A change to the cards that a card waits for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ParentChange {
    /// Removes all that are within reach, except the plan that a step belongs to.
    pub clear: bool,
    pub remove: Vec<CardId>,
    pub add: Vec<CardId>,
}

/// A new or cleared start time moves the card to where that puts it, and so does a change of parents.
pub(crate) fn edit(tx: &WriteTx, id: &CardId, fields: CardFields, mut parents: ParentChange) -> Result<Card> {
    let mut card = board::update_and_reschedule(tx, &id.clone().into(), fields)?;
    if parents.clear {
        parents.remove.clear();
        for parent in tx.parents(&card)? {
            if !board::awaits_approval_of(&card, &tx.card(&parent.id)?) {
                parents.remove.push(parent.id);
            }
        }
    }
    for parent in &parents.remove {
        card = board::unlink_dependency(tx, parent, id)?;
    }
    for parent in &parents.add {
        card = board::link_dependency(tx, parent, id)?;
    }
    Ok(card)
}
