//! Deleting a card, and mending the cards that pointed to it.

use serde::Serialize;

use super::draft::Draft;
use super::edit::Target;
use super::steps::park_steps;
use crate::model::{Card, CardId, Link, List, Millis, Placement, Result, Status};
use crate::store::{Relative, WriteTx};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Deletion {
    pub deleted: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reference_updates: Vec<ReferenceUpdate>,
}

/// A card that lost a link, and so has a new revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReferenceUpdate {
    pub id: CardId,
    pub previous_updated_at: Millis,
    pub updated_at: Millis,
}

pub fn delete(tx: &WriteTx, target: &Target) -> Result<Deletion> {
    if tx.find_card(&target.id)?.is_none() {
        return Ok(Deletion::default());
    }
    let card = target.open(tx)?.card;
    if card.status != Status::Done {
        park_steps(tx, &card)?;
    }
    let mut reference_updates = Vec::new();
    for Relative {
        card: other,
        within_reach,
    } in tx.cards_linking_to(&card.id)?
    {
        let previous_updated_at = other.updated_at;
        let Card { id, updated_at, .. } = cut_ties(Draft::of(tx, other), card.clone())?;
        reference_updates.extend(within_reach.then_some(ReferenceUpdate {
            id,
            previous_updated_at,
            updated_at,
        }));
    }
    tx.delete_card(&card)?;
    Ok(Deletion {
        deleted: true,
        reference_updates,
    })
}

fn cut_ties(mut other: Draft, mut deleted: Card) -> Result<Card> {
    let (tx, card) = (other.tx, &mut other.card);
    for link in tx.newest::<Link>(card, List::Links.limit())? {
        if link.target_card_id.as_ref() == Some(&deleted.id) {
            tx.remove_entry::<Link>(card, &link.id)?;
        }
    }
    tx.remove_dependency(card, &mut deleted)?;
    // Nothing promotes a todo card that has no parents, so without this it would wait for good.
    if tx.remove_dependency(&mut deleted, card)? && card.tally.parents == 0 && card.status == Status::Todo {
        card.placement = Some(Placement::Orphaned);
    }
    other.save()
}
