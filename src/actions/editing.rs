//! Editing a card as a person means it.

use crate::board::{self, CardFields};
use crate::model::{Card, CardId, Result};
use crate::store::WriteTx;

/// A new or cleared start time moves the card to where that puts it, and `after` becomes one of its parents.
pub(crate) fn edit(tx: &WriteTx, id: &CardId, fields: CardFields, after: Option<&CardId>) -> Result<Card> {
    let card = board::update_and_reschedule(tx, &id.clone().into(), fields)?;
    after.map_or(Ok(card), |parent| board::link_dependency(tx, parent, id))
}
