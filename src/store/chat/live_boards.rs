//! The live board of each channel that has asked for one.

use rusqlite::named_params;
use serde::{Deserialize, Serialize};

use super::places::Posted;
use crate::model::{BoardId, ChannelId, Millis, Result, new_id};
use crate::store::engine::{Json, Tx, WriteTx};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveBoard {
    pub board: BoardId,
    /// An id for the message that should be showing. Changing it asks for a new message.
    pub edition: String,
    pub asked_at: Millis,
    /// This edition's message, once it is posted.
    pub posted: Option<Posted>,
    /// An earlier edition's message, to be taken down.
    pub replaces: Option<Posted>,
    pub is_pinned: bool,
    /// This message replaces one that somebody deleted.
    pub is_restored: bool,
}

impl LiveBoard {
    pub fn new(board: BoardId, now: Millis) -> Self {
        let edition = new_id();
        Self {
            board,
            edition,
            asked_at: now,
            posted: None,
            replaces: None,
            is_pinned: false,
            is_restored: false,
        }
    }
}

impl Tx<'_> {
    pub fn live_boards(&self) -> Result<Vec<(ChannelId, LiveBoard)>> {
        let sql = "SELECT channel, state FROM live_boards";
        let mut all: Vec<(ChannelId, LiveBoard)> =
            self.all(sql, [], |columns| Ok((columns.next()?, columns.json()?)))?;
        all.retain(|(_, live)| self.grant().sees(&live.board));
        Ok(all)
    }
}

impl WriteTx<'_> {
    /// Asks for a new live board in `channel`, in place of any that it has.
    pub fn ask_for_live_board(&self, channel: &ChannelId, board: BoardId) -> Result<()> {
        let sql = "SELECT state FROM live_boards WHERE channel = :channel";
        let before: Option<LiveBoard> =
            self.one(sql, named_params! { ":channel": channel }, |columns| columns.json())?;
        let replaces = before.and_then(|before| before.posted.or(before.replaces));
        let live = LiveBoard {
            replaces,
            ..LiveBoard::new(board, self.now())
        };
        self.run(
            "INSERT OR REPLACE INTO live_boards VALUES (:channel, :state)",
            named_params! { ":channel": channel, ":state": Json(live) },
        )
        .map(drop)
    }

    /// Replaces the record of `edition`, or removes it if `live` is `None`. Does nothing if a newer edition was asked
    /// for.
    pub fn update_live_board(&self, channel: &ChannelId, edition: &str, live: Option<&LiveBoard>) -> Result<()> {
        match live {
            Some(live) => {
                let sql =
                    "UPDATE live_boards SET state = :state WHERE channel = :channel AND state ->> 'edition' = :edition";
                self.run(
                    sql,
                    named_params! { ":state": Json(live), ":channel": channel, ":edition": edition },
                )
                .map(drop)
            }
            None => {
                let sql = "DELETE FROM live_boards WHERE channel = :channel AND state ->> 'edition' = :edition";
                self.run(sql, named_params! { ":channel": channel, ":edition": edition })
                    .map(drop)
            }
        }
    }
}
