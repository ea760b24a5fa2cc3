//! What a card takes from the card whose worker made it, and how many such cards there may be.

use super::made::{MOST_STEPS, waiting_steps};
use crate::auth::Role;
use crate::model::{Card, CardId, Error, PersonId, Result};
use crate::store::{MOST_FOLLOWERS, WriteTx};

/// The cards that workers may make beneath one card of a person's.
const MOST_BENEATH: i64 = 100;

/// The card of the worker that is writing, if one is.
pub(super) fn maker_card(tx: &WriteTx, parents: &[CardId]) -> Result<Option<Card>> {
    if tx.is_worker() || !matches!(tx.grant().role(), Role::Agent { .. }) {
        return tx.claimed_card();
    }
    // A worker behind a Gateway uses that Gateway's token, and is known only by the card that it names.
    for parent in parents {
        let is_ours = |card: &Card| card.metadata.claim.as_ref().is_some_and(|claim| claim.supervised);
        if let Some(card) = tx.find_card(parent)?.filter(is_ours) {
            return Ok(Some(card));
        }
    }
    Ok(None)
}

/// Counts a new `card` against the person's card that `maker` comes from, and keeps it from outranking that.
pub(super) fn place_beneath(tx: &WriteTx, card: &mut Card, maker: &Card) -> Result<()> {
    let root = maker.metadata.root_card_id.as_ref().unwrap_or(&maker.id);
    if tx.count_beneath(root)? >= MOST_BENEATH {
        return Err(Error::refused(format!(
            "Workers have made {MOST_BENEATH} cards beneath {}, which is the most. \
             Do the rest yourself, or say in your report what is left.",
            root.short()
        )));
    }
    if waiting_steps(tx, maker)?.len() >= MOST_STEPS {
        return Err(Error::refused(format!(
            "A plan has at most {MOST_STEPS} steps. Give fewer and larger ones to decompose, which replaces these."
        )));
    }
    card.metadata.automation.created_by_card_id = Some(maker.id.clone());
    card.metadata.root_card_id = Some(root.clone());
    card.priority = card.priority.min(maker.priority);
    Ok(())
}

/// Whoever hears of `from` will hear of `to` as well. `to` must be as it is stored.
pub(super) fn pass_on_followers(tx: &WriteTx, from: &Card, to: &Card) -> Result<()> {
    let creator = from.created_by.as_ref().filter(|_| from.created_by != to.created_by);
    let creator = creator.and_then(|creator| creator.id.parse::<PersonId>().ok());
    let mut count = tx.followers(to)?.len();
    for person in creator.into_iter().chain(tx.followers(from)?) {
        count += usize::from(count < MOST_FOLLOWERS && tx.set_follower(to, &person, true)?);
    }
    Ok(())
}
