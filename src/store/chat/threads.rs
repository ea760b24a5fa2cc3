//! The thread that a card has in each channel, kept so that its next attempt reports in the same one.

use rusqlite::named_params;

use super::places::Posted;
use crate::model::{Access, Card, CardId, ChannelId, Result};
use crate::store::engine::{Json, Tx, WriteTx};

impl Tx<'_> {
    pub fn thread_of(&self, card: &Card, channel: &ChannelId) -> Result<Option<ChannelId>> {
        let sql = "SELECT thread FROM card_threads WHERE card = :card AND channel = :channel";
        self.one(
            sql,
            named_params! { ":card": card.row, ":channel": channel },
            |columns| columns.next(),
        )
    }

    /// The progress messages that still say that their card is running.
    pub fn open_progress(&self) -> Result<Vec<(CardId, ChannelId, Posted)>> {
        self.grant().require(Access::Owner)?;
        let sql =
            "SELECT id, channel, progress FROM card_threads CROSS JOIN cards ON row = card WHERE progress IS NOT NULL";
        self.all(sql, [], |columns| {
            Ok((columns.next()?, columns.next()?, columns.json()?))
        })
    }
}

impl WriteTx<'_> {
    pub fn open_progress_in(&self, card: &Card, channel: &ChannelId, progress: &Posted) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO card_threads VALUES (:card, :channel, :thread, :progress)";
        self.run(
            sql,
            named_params! {
                ":card": card.row,
                ":channel": channel,
                ":thread": progress.channel,
                ":progress": Json(progress),
            },
        )
        .map(drop)
    }

    pub fn close_progress(&self, progress: &Posted) -> Result<()> {
        self.run(
            "UPDATE card_threads SET progress = NULL WHERE progress = :progress",
            named_params! { ":progress": Json(progress) },
        )
        .map(drop)
    }

    /// Returns whether this is the first time.
    pub fn mark_threadless(&self, channel: &ChannelId) -> Result<bool> {
        Ok(self.run(
            "INSERT OR IGNORE INTO threadless_channels VALUES (:channel)",
            named_params! { ":channel": channel },
        )? > 0)
    }
}
