//! The cards that have findings, a page at a time.

use rusqlite::named_params;

use super::pages::{Cursor, Page, SortKey, Total};
use crate::model::{BoardId, Card, Result};
use crate::store::engine::Tx;

/// Counting stops here, so that it costs the same on any board.
const COUNTED: usize = 100;

impl Tx<'_> {
    /// The latest findings first, which puts stuck cards before finished and archived ones.
    pub fn findings_page(&self, board: Option<&BoardId>, cursor: Option<Cursor>, limit: usize) -> Result<Page<Card>> {
        let backward = cursor.is_some_and(|cursor| cursor.backward);
        // Most cards share one time, so the rest of the cursor's time is read apart from the other times.
        let sql = if backward {
            "SELECT finding_at, row FROM cards WHERE board = :board AND finding_at = :at AND row > :row
             UNION ALL
             SELECT finding_at, row FROM cards WHERE board = :board AND finding_at > :at AND finding_at <= :now
             ORDER BY 1, 2 LIMIT :limit"
        } else {
            "SELECT finding_at, row FROM cards WHERE board = :board AND finding_at = min(:at, :now) AND row < :row
             UNION ALL
             SELECT finding_at, row FROM cards WHERE board = :board AND finding_at < min(:at, :now)
             ORDER BY 1 DESC, 2 DESC LIMIT :limit"
        };
        // A key holds the time plus one, which is never negative and so stays short in a cursor.
        let (at, row) = cursor.map_or((self.now(), i64::MAX), |Cursor { key, .. }| {
            (key.position.saturating_sub(1), key.row)
        });
        let (mut keys, mut count) = (Vec::new(), 0);
        for board in self.board_ids(board)? {
            let (now, wanted) = (self.now(), limit as i64 + 1);
            let values = named_params! { ":board": board, ":at": at, ":row": row, ":now": now, ":limit": wanted };
            keys.extend(self.all(sql, values, |columns| {
                Ok(SortKey {
                    rank: 0,
                    position: columns.next::<i64>()? + 1,
                    created_at: 0,
                    row: columns.next()?,
                })
            })?);
            let sql =
                "SELECT count(*) FROM (SELECT 1 FROM cards WHERE board = :board AND finding_at <= :now LIMIT :limit)";
            let values = named_params! { ":board": board, ":now": now, ":limit": (COUNTED + 1 - count) as i64 };
            count += self.number(sql, values)?.unwrap_or(0) as usize;
        }
        keys.sort_unstable_by(|one, other| if backward { one.cmp(other) } else { other.cmp(one) });
        Page::of(keys, cursor, limit, Total::up_to(count, COUNTED)).load(|row| self.card_at(row))
    }
}
