//! Links between cards: dependencies, which hold a card back, and plain links, which do not.

use super::draft::Draft;
use super::made::awaits_approval_of;
use crate::model::{Card, CardId, Error, Link, LinkType, List, Placement, Result, Status};
use crate::store::WriteTx;

/// Parents and children together, on one card.
pub const MAX_DEPENDENCIES: u32 = 50;

pub fn link(tx: &WriteTx, id: &CardId, link: Link) -> Result<Card> {
    if link.kind.is_dependency() {
        return Err(Error::invalid("type: a parent or child is linked with linkDependency"));
    }
    match &link.target_card_id {
        None if link.url.is_none() => return Err(Error::invalid("a link needs a targetCardId or a url")),
        Some(target) if link.kind != LinkType::RelatesTo => drop(tx.card(target)?),
        _ => {}
    }
    let mut draft = Draft::open(tx, id)?;
    draft.add(link)?;
    draft.save()
}

/// Makes `child` wait for `parent`, and returns the child.
pub fn link_dependency(tx: &WriteTx, parent: &CardId, child: &CardId) -> Result<Card> {
    if parent == child {
        return Err(Error::refused("A card cannot wait for itself."));
    }
    let mut child = Draft::open(tx, child)?;
    tie(Draft::open(tx, parent)?, &mut child)?;
    child.settle();
    child.save()
}

/// Lets `child` go on without `parent`, and returns the child.
pub(crate) fn unlink_dependency(tx: &WriteTx, parent: &CardId, child: &CardId) -> Result<Card> {
    let (parent, mut child) = (Draft::of(tx, tx.card(parent)?), Draft::open(tx, child)?);
    if awaits_approval_of(&child.card, &parent.card) {
        return Err(Error::refused(format!(
            "{} is a step of plan {}, so it waits for that to be approved. To leave it out, archive it.",
            child.card.id.short(),
            parent.card.id.short()
        )));
    }
    untie(parent, &mut child)?;
    child.settle();
    child.save()
}

/// Undoes [`tie`], on the same terms.
pub(super) fn untie(mut parent: Draft, child: &mut Draft) -> Result<()> {
    let (tx, above, below) = (child.tx, &mut parent.card, &mut child.card);
    if !tx.remove_dependency(above, below)? {
        return Err(Error::refused(format!(
            "{} does not wait for {}.",
            below.id.short(),
            above.id.short()
        )));
    }
    for (other, card) in [(below.id.clone(), &mut *above), (parent.before.id.clone(), &mut *below)] {
        for link in tx.newest::<Link>(card, List::Links.limit())? {
            if link.kind.is_dependency() && link.target_card_id.as_ref() == Some(&other) {
                tx.remove_entry::<Link>(card, &link.id)?;
            }
        }
    }
    parent.save().map(drop)
}

/// Saves the parent. The child is the caller's to settle and save.
pub(super) fn tie(mut parent: Draft, child: &mut Draft) -> Result<()> {
    let tx = child.tx;
    let tied = tx.is_parent(&parent.card, &child.card)?;
    check_tie(&parent.card, child, tied)?;
    if tied {
        return Ok(());
    }
    tx.add_dependency(&mut parent.card, &mut child.card)?;
    child
        .card
        .placement
        .take_if(|placement| *placement != Placement::Parked);
    let link = |kind, target: &Card| Link {
        kind,
        target_card_id: Some(target.id.clone()),
        ..Link::default()
    };
    parent.add(link(LinkType::Child, &child.card))?;
    child.add(link(LinkType::Parent, &parent.card))?;
    parent.save().map(drop)
}

pub(super) fn check_tie(parent: &Card, draft: &Draft, tied: bool) -> Result<()> {
    let child = &draft.card;
    let (parent_id, child_id) = (parent.id.short(), child.id.short());
    let refuse = |why: &str| {
        Err(Error::refused(format!(
            "{child_id} cannot wait for {parent_id}: {why}."
        )))
    };
    let under_way = matches!(child.status, Status::Running | Status::Review)
        || child.metadata.claim.is_some()
        || !draft.running_attempts()?.is_empty();
    if under_way {
        return refuse("work on it has begun");
    }
    let would_wait = parent.status != Status::Done || child.tally.open_parents > 0;
    if would_wait && matches!(child.status, Status::Done | Status::Blocked) {
        return refuse(&format!("it is already {}", child.status));
    }
    if tied {
        return Ok(());
    }
    if [parent, child]
        .iter()
        .any(|card| card.tally.parents + card.tally.children >= MAX_DEPENDENCIES)
    {
        return refuse(&format!("a card takes at most {MAX_DEPENDENCIES} parents and children"));
    }
    if draft.tx.descends_from(parent, child)? {
        return refuse("that card already waits for it, so they would wait in a cycle");
    }
    Ok(())
}
