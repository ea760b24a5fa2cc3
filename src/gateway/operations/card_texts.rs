//! The JSON of each card as the last list of a whole board wrote it.
//!
//! Clients load the whole board again after every change, when all but a card or two are as they were. Each text is
//! checked against the card's revision in the reading transaction, so another process's writes count too.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde_json::value::RawValue;

use super::results::{Json, text};
use crate::model::{EventKind, Result};
use crate::store::{Filter, Order, Revision, Tx};

/// A board whose text is larger is written afresh each time, and nothing is kept.
const MOST_BYTES: usize = 8 << 20;
/// Reading more than this ahead would hold up the start, and their text would not fit anyway.
const MOST_CARDS_AHEAD: u64 = 5000;

static KEPT: Mutex<CardTexts> = Mutex::new(CardTexts {
    by_row: BTreeMap::new(),
    bytes: 0,
});

#[derive(Default)]
struct CardTexts {
    by_row: BTreeMap<i64, CardText>,
    bytes: usize,
}

struct CardText {
    revision: Revision,
    json: Json,
    /// Set for a card that has been edited, since only some readers see the text that was replaced.
    has_replaced_text: Option<bool>,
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
    let (mut kept, sees_replaced_text) = (KEPT.lock(), tx.grant().sees_replaced_text());
    let suits_reader = |card: &CardText| card.has_replaced_text.is_none_or(|has| has == sees_replaced_text);
    let outcome = tx.each_revision(filter, Order::Columns, |revision| {
        match kept.by_row.get(&revision.row) {
            Some(card) if card.revision == revision && suits_reader(card) => write(&card.json),
            _ => {
                let view = tx.view(tx.card_of(&revision)?)?;
                let is_edited = view.events.iter().any(|event| event.kind == EventKind::Edited);
                let card = CardText {
                    revision,
                    json: text(&view)?,
                    has_replaced_text: is_edited.then_some(sees_replaced_text),
                };
                write(&card.json).map(|()| kept.keep(card))
            }
        }
    });
    if kept.bytes > MOST_BYTES {
        *kept = CardTexts::default();
    }
    outcome
}

impl CardTexts {
    fn keep(&mut self, card: CardText) {
        if self.bytes <= MOST_BYTES {
            self.bytes += card.json.get().len();
            let old = self.by_row.insert(card.revision.row, card);
            self.bytes -= old.map_or(0, |old| old.json.get().len());
        }
    }
}
