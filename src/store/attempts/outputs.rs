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

    /// What was new in this run since the one that was reviewed last, if one was.
    pub fn new_diff(&self, card: &Card, run_id: &str) -> Result<Option<String>> {
        let sql =
            "SELECT new_diff FROM attempt_outputs WHERE card = :card AND run_id = :run_id AND new_diff IS NOT NULL";
        self.one(sql, named_params! { ":card": card.row, ":run_id": run_id }, |columns| {
            columns.next()
        })
    }
}

impl WriteTx<'_> {
    pub fn save_diffs(&self, card: &Card, run_id: &str, diff: Option<&str>, new_diff: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO attempt_outputs (card, run_id, transcript, diff, new_diff)
                   VALUES (:card, :run_id, '', :diff, :new_diff)
                   ON CONFLICT DO UPDATE SET diff = :diff, new_diff = :new_diff";
        self.run(
            sql,
            named_params! { ":card": card.row, ":run_id": run_id, ":diff": diff, ":new_diff": new_diff },
        )
        .map(drop)
    }

    /// An empty `transcript` keeps the stored one, which is all there is of a run that a restart cut short.
    pub fn save_transcript(&self, card: &Card, run_id: &str, transcript: &str) -> Result<()> {
        let sql = "INSERT INTO attempt_outputs (card, run_id, transcript) VALUES (:card, :run_id, :transcript)
                   ON CONFLICT DO UPDATE SET transcript = coalesce(nullif(:transcript, ''), transcript)";
        self.run(
            sql,
            named_params! { ":card": card.row, ":run_id": run_id, ":transcript": transcript },
        )
        .map(drop)
    }
}
