//! The JSON of each card as the last list of a whole board wrote it.
//!
//! Clients load the whole board again after every change, when all but a card or two are as they were. Each text is
//! checked against the card's revision in the reading transaction, so another process's writes count too.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde_json::value::RawValue;

use super::results::{Json, text};
use crate::model::Result;
use crate::store::{Filter, Order, Revision, Tx};

/// A board whose text is larger is written afresh each time, and nothing is kept.
const MOST_BYTES: usize = 8 << 20;
/// Reading more than this ahead would hold up the start, and their text would not fit anyway.
const MOST_CARDS_AHEAD: u64 = 5000;

/// One for those who do not see replaced text in a card's history, and one for those who do.
static KEPT: [Mutex<CardTexts>; 2] = [const {
    Mutex::new(CardTexts {
        by_row: BTreeMap::new(),
        bytes: 0,
    })
}; 2];

#[derive(Default)]
struct CardTexts {
    by_row: BTreeMap<i64, (Revision, Json)>,
    bytes: usize,
}

/// Spares a client's first list the reading of every card.
pub(crate) fn read_ahead(tx: &Tx) -> Result<()> {
    let all = Filter::everything(None);
    if tx.summaries(&all, Order::Columns, None, 1)?.total.count > MOST_CARDS_AHEAD {
        return Ok(());
    }
    each(tx, &all, |_| Ok(()))
}

/// Hands `write` the view of every card that passes `filter`, by column.
pub(super) fn each(tx: &Tx, filter: &Filter, mut write: impl FnMut(&RawValue) -> Result<()>) -> Result<()> {
    let mut kept = KEPT[usize::from(tx.grant().sees_replaced_text())].lock();
    let outcome = tx.each_revision(filter, Order::Columns, |revision| {
        match kept.by_row.get(&revision.row) {
            Some((known, card)) if *known == revision => write(card),
            _ => {
                let card = text(&tx.view(tx.card_of(&revision)?)?)?;
                write(&card).map(|()| kept.keep(revision, card))
            }
        }
    });
    if kept.bytes > MOST_BYTES {
        *kept = CardTexts::default();
    }
    outcome
}

impl CardTexts {
    fn keep(&mut self, revision: Revision, card: Json) {
        if self.bytes <= MOST_BYTES {
            self.bytes += card.get().len();
            self.bytes -= self
                .by_row
                .insert(revision.row, (revision, card))
                .map_or(0, |(_, old)| old.get().len());
        }
    }
}
