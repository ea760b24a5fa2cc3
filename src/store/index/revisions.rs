//! Telling which cards have changed without reading them.

use rusqlite::named_params;

use super::filter::Filter;
use super::pages::Order;
use crate::model::{Card, Result};
use crate::store::engine::Tx;

/// Two are equal only if the card's view is the same in both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub row: i64,
    /// More than `updated_at`, which stays the same when a card is shifted to make room or its findings are stored.
    mark: Option<String>,
}

impl Tx<'_> {
    /// As [`Self::each_card`], at a fraction of its cost.
    pub fn each_revision(
        &self,
        filter: &Filter,
        order: Order,
        mut visit: impl FnMut(Revision) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT concat_ws(' ', id, updated_at, position, tally, diagnostics) FROM cards WHERE row = :row";
        self.each_row(filter, order, |row| {
            visit(Revision {
                row,
                mark: self.one(sql, named_params! { ":row": row }, |columns| columns.next())?,
            })
        })
    }

    /// The card of a revision that this transaction read.
    pub fn card_of(&self, revision: &Revision) -> Result<Card> {
        self.card_at(revision.row)
    }
}
