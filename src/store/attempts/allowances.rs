//! The requests that have been allowed for a card or for good.

use rusqlite::named_params;

use crate::model::{Allowance, BoardId, Card, RequestKind, Result};
use crate::store::engine::{Columns, Tx, WriteTx};

const SELECT: &str = "SELECT allowances.id, allowances.board, agent, cards.id, kind, what, given_by, given_at
                      FROM allowances LEFT JOIN cards ON cards.row = card";

fn allowance(columns: &mut Columns) -> rusqlite::Result<Allowance> {
    Ok(Allowance {
        id: columns.next()?,
        board: columns.next()?,
        agent: columns.next()?,
        card: columns.next()?,
        kind: columns.next()?,
        what: columns.next()?,
        by: columns.next()?,
        given_at: columns.next()?,
    })
}

impl Tx<'_> {
    /// What lets `agent` do this on `card` unasked, if anything.
    pub fn allowance_for(&self, card: &Card, agent: &str, kind: RequestKind, what: &str) -> Result<Option<Allowance>> {
        self.one(
            &format!(
                "{SELECT} WHERE allowances.board = :board AND agent = :agent AND kind = :kind AND what = :what
                 AND coalesce(card, 0) IN (0, :card) LIMIT 1"
            ),
            named_params! { ":board": card.board, ":agent": agent, ":kind": kind, ":what": what, ":card": card.row },
            allowance,
        )
    }

    /// Those within reach whose id is below `before`, newest first.
    pub fn allowances(&self, before: Option<i64>, limit: u32) -> Result<Vec<Allowance>> {
        self.all(
            &format!(
                "{SELECT} WHERE allowances.id < :before AND (:board IS NULL OR allowances.board = :board)
                 ORDER BY allowances.id DESC LIMIT :limit"
            ),
            named_params! { ":before": before.unwrap_or(i64::MAX), ":board": self.grant().scope(None)?, ":limit": limit },
            allowance,
        )
    }

    /// Whether `agent` may always do something on `board` that `other` may not.
    pub fn is_allowed_more(&self, board: &BoardId, agent: &str, other: &str) -> Result<bool> {
        let found = self.one(
            "SELECT kind, what FROM allowances WHERE board = :board AND agent = :agent AND card IS NULL
             EXCEPT SELECT kind, what FROM allowances WHERE board = :board AND agent = :other AND card IS NULL
             LIMIT 1",
            named_params! { ":board": board, ":agent": agent, ":other": other },
            |_| Ok(()),
        )?;
        Ok(found.is_some())
    }
}

impl WriteTx<'_> {
    /// Without a card it holds for the whole board.
    pub fn add_allowance(
        &self,
        board: &BoardId,
        card: Option<&Card>,
        agent: &str,
        kind: RequestKind,
        what: &str,
    ) -> Result<()> {
        self.grant().scope(Some(board))?;
        self.run(
            "INSERT OR IGNORE INTO allowances (board, agent, card, kind, what, given_by, given_at)
             VALUES (:board, :agent, :card, :kind, :what, :by, :at)",
            named_params! {
                ":board": board, ":agent": agent, ":card": card.map(|card| card.row), ":kind": kind, ":what": what,
                ":by": self.grant().actor().name, ":at": self.now(),
            },
        )?;
        Ok(())
    }

    /// Returns it, if it was there and within reach.
    pub fn delete_allowance(&self, id: i64) -> Result<Option<Allowance>> {
        let found = self.one(
            &format!("{SELECT} WHERE allowances.id = :id"),
            named_params! { ":id": id },
            allowance,
        )?;
        let found = found.filter(|found| self.grant().sees(&found.board));
        if found.is_some() {
            self.run("DELETE FROM allowances WHERE id = :id", named_params! { ":id": id })?;
        }
        Ok(found)
    }
}
