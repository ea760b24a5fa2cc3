//! Bringing a card up to a later version of itself.
//!
//! OpenClaw drops old history, so what an earlier import brought stays even if the later version lacks it.

use std::collections::{HashMap, HashSet};

use crate::model::{Card, CardView, Entry, Link, Result};
use crate::store::WriteTx;

pub(super) fn update(tx: &WriteTx, ours: &Card, theirs: &mut CardView) -> Result<()> {
    let stored = tx.whole_view(ours.clone())?;
    let CardView {
        card, events, history, ..
    } = theirs;
    (card.row, card.tally) = (ours.row, ours.tally);

    let logged: HashSet<_> = stored.events.iter().map(|event| &event.id).collect();
    for event in events.iter().filter(|event| !logged.contains(&event.id)) {
        tx.log_imported_event(card, event)?;
        card.tally.events += 1;
    }
    // OpenClaw never trims dependency links to save room, so a missing one was removed on purpose.
    let kept: HashSet<_> = history.links.iter().map(|link| &link.id).collect();
    for link in stored
        .history
        .links
        .iter()
        .filter(|link| link.kind.is_dependency() && !kept.contains(&link.id))
    {
        tx.remove_entry::<Link>(card, &link.id)?;
    }
    merge(tx, card, &stored.history.attempts, &history.attempts)?;
    merge(tx, card, &stored.history.comments, &history.comments)?;
    merge(tx, card, &stored.history.links, &history.links)?;
    merge(tx, card, &stored.history.proof, &history.proof)?;
    merge(tx, card, &stored.history.artifacts, &history.artifacts)?;
    merge(tx, card, &stored.history.attachments, &history.attachments)?;
    merge(tx, card, &stored.history.worker_logs, &history.worker_logs)?;
    history
        .notifications
        .iter()
        .try_for_each(|notification| tx.insert_notification(card, notification))?;
    tx.update_card(ours, card)
}

fn merge<E: Entry>(tx: &WriteTx, card: &mut Card, ours: &[E], theirs: &[E]) -> Result<()> {
    let stored: HashMap<_, _> = ours.iter().map(|entry| (entry.id(), entry)).collect();
    theirs.iter().try_for_each(|entry| match stored.get(entry.id()) {
        None => tx.append_entry(card, entry),
        Some(&known) if known != entry => tx.replace_entry(card, entry),
        Some(_) => Ok(()),
    })
}
