//! The parts of an attempt that are too long to travel with its card: its transcript and its diff.

use rusqlite::named_params;

use crate::model::{Card, Result};
use crate::store::engine::{Tx, WriteTx};

impl Tx<'_> {
    pub fn transcript(&self, card: &Card, run_id: &str) -> Result<Option<String>> {
        let sql = "SELECT transcript FROM attempt_outputs WHERE card = :card AND run_id = :run_id";
        self.one(sql, named_params! { ":card": card.row, ":run_id": run_id }, |columns| {
            columns.next()
        })
    }

    /// What the card's branch changed when this run ended, unless that is nothing.
    pub fn diff(&self, card: &Card, run_id: &str) -> Result<Option<String>> {
        let sql = "SELECT diff FROM attempt_outputs WHERE card = :card AND run_id = :run_id AND diff <> ''";
        self.one(sql, named_params! { ":card": card.row, ":run_id": run_id }, |columns| {
            columns.next()
        })
    }
}

impl WriteTx<'_> {
    /// An empty `transcript` keeps the stored one, which is all there is of a run that a restart cut short.
    pub fn save_attempt_output(&self, card: &Card, run_id: &str, transcript: &str, diff: Option<&str>) -> Result<()> {
        let sql =
            "INSERT INTO attempt_outputs (card, run_id, transcript, diff) VALUES (:card, :run_id, :transcript, :diff)
                   ON CONFLICT DO UPDATE SET transcript = coalesce(nullif(:transcript, ''), transcript), diff = :diff";
        self.run(
            sql,
            named_params! { ":card": card.row, ":run_id": run_id, ":transcript": transcript, ":diff": diff },
        )
        .map(drop)
    }
}
