//! Workboard's rows in the key-value table of OpenClaw 2026.5.28. No other plugin's row is read.

use rusqlite::named_params;

use super::file::{OpenClawFile, SourceError};
use crate::model::{Error, Millis, Result};

const TABLE: &str = "plugin_state_entries";

pub(crate) struct KeyValue {
    pub namespace: String,
    pub key: String,
    pub json: Vec<u8>,
    pub expires_at: Option<Millis>,
}

impl OpenClawFile {
    pub(crate) fn count_key_values(&self) -> Result<u64> {
        let sql = "SELECT count(*) FROM plugin_state_entries WHERE plugin_id = 'workboard'";
        let count = self.connection.query_row(sql, [], |row| row.get::<_, i64>(0));
        count
            .map(i64::unsigned_abs)
            .map_err(|error| SourceError::in_table(TABLE, error).0)
    }

    /// Cards come first.
    pub(crate) fn each_key_value(&self, mut visit: impl FnMut(KeyValue) -> Result<()>) -> Result<()> {
        let unreadable = |error| -> Error { SourceError::in_row(TABLE, self.limit, error).0 };
        let sql = "SELECT namespace, entry_key, CAST(value_json AS BLOB), expires_at FROM plugin_state_entries
                   WHERE plugin_id = 'workboard' AND (namespace = 'workboard.cards') = :cards
                   ORDER BY namespace, created_at, entry_key";
        let mut statement = self.connection.prepare(sql).map_err(unreadable)?;
        for cards in [true, false] {
            let rows = statement.query_map(named_params! { ":cards": cards }, |row| {
                Ok(KeyValue {
                    namespace: row.get(0)?,
                    key: row.get(1)?,
                    json: row.get(2)?,
                    expires_at: row.get(3)?,
                })
            });
            rows.map_err(unreadable)?
                .try_for_each(|row| visit(row.map_err(unreadable)?))?;
        }
        Ok(())
    }
}
