//! Telling which cards have changed without reading them.

use super::{Filter, Order, Tx};
use crate::model::{Card, Result};

/// Two are equal only if the card's view is the same in both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub row: i64,
    /// Stored findings are the one change that leaves `updated_at` alone, and the tally counts their event.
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
        let sql = "SELECT concat(id, updated_at, tally, diagnostics) FROM cards WHERE row = ?";
        self.each_row(filter, order, |row| {
            visit(Revision { row, mark: self.one(sql, [row], |columns| columns.next())? })
        })
    }

    /// The card of a revision that this transaction read.
    pub fn card_of(&self, revision: &Revision) -> Result<Card> {
        self.card_at(revision.row)
    }
}
