//! Which board each channel was bound to from chat.

use rusqlite::{Connection, OptionalExtension, named_params};

use crate::model::{Access, BoardId, ChannelId, Millis, Result};
use crate::store::engine::{Tx, WriteTx};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub channel: ChannelId,
    pub board: BoardId,
    pub bound_at: Millis,
    /// The last event before it was bound. The channel gets notices only for later events.
    pub after_event: i64,
}

/// For the gate, which must know this before there is any grant.
pub(crate) fn board_of(connection: &Connection, channel: &ChannelId) -> Result<Option<BoardId>> {
    let mut statement = connection.prepare_cached("SELECT board FROM bindings WHERE channel = :channel")?;
    Ok(statement
        .query_row(named_params! { ":channel": channel }, |row| row.get(0))
        .optional()?)
}

impl Tx<'_> {
    pub fn bindings(&self) -> Result<Vec<Binding>> {
        let sql = "SELECT channel, board, bound_at, after_event FROM bindings WHERE :board IS NULL OR board = :board";
        self.all(sql, named_params! { ":board": self.grant().scope(None)? }, |columns| {
            Ok(Binding {
                channel: columns.next()?,
                board: columns.next()?,
                bound_at: columns.next()?,
                after_event: columns.next()?,
            })
        })
    }
}

impl WriteTx<'_> {
    /// Returns the board that the channel had before.
    pub fn bind(&self, channel: &ChannelId, board: &BoardId) -> Result<Option<BoardId>> {
        self.grant().require(Access::Owner)?;
        let before = board_of(self.connection, channel)?;
        if before.as_ref() != Some(board) {
            let sql = "INSERT OR REPLACE INTO bindings (channel, board, bound_at, after_event)
                       VALUES (:channel, :board, :bound_at, :after_event)";
            self.run(
                sql,
                named_params! {
                    ":channel": channel,
                    ":board": board,
                    ":bound_at": self.now(),
                    ":after_event": self.last_event()?,
                },
            )?;
        }
        Ok(before)
    }

    /// Returns the board that the channel had.
    pub fn unbind(&self, channel: &ChannelId) -> Result<Option<BoardId>> {
        self.grant().require(Access::Owner)?;
        self.one(
            "DELETE FROM bindings WHERE channel = :channel RETURNING board",
            named_params! { ":channel": channel },
            |columns| columns.next(),
        )
    }
}
