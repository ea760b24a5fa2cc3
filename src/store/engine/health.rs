//! Whether the file is sound.

use super::tx::Tx;
use crate::model::Result;

impl Tx<'_> {
    /// The first few things that SQLite finds wrong. It reads the whole file.
    pub fn damage(&self) -> Result<Vec<String>> {
        self.require_every_board()?;
        let sql = "SELECT * FROM pragma_integrity_check(3) WHERE integrity_check <> 'ok'
                   UNION ALL
                   SELECT 'a row of ' || \"table\" || ' refers to a missing row of ' || parent FROM pragma_foreign_key_check
                   LIMIT 3";
        self.all(sql, [], |columns| columns.next())
    }
}
