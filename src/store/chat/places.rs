//! Where a chat message is sent, where it was posted, and since when the config has bound each channel.

use std::fmt::{self, Display};

use rusqlite::named_params;
use serde::{Deserialize, Serialize};

use crate::model::{BoardId, ChatId, Result};
use crate::store::engine::{Tx, WriteTx};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Destination {
    Channel(ChatId),
    /// By direct message.
    Person(ChatId),
}

impl Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Channel(channel) => write!(out, "channel {channel}"),
            Self::Person(person) => write!(out, "the DMs of {person}"),
        }
    }
}

/// A message of ours.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Posted {
    pub channel: ChatId,
    pub id: ChatId,
}

impl Tx<'_> {
    /// The end of the event log when the config first bound `channel` to `board`.
    pub fn configured_since(&self, channel: &ChatId, board: &BoardId) -> Result<Option<i64>> {
        let sql = "SELECT after_event FROM configured_channels WHERE channel = :channel AND board = :board";
        self.number(sql, named_params! { ":channel": channel, ":board": board })
    }
}

impl WriteTx<'_> {
    /// Records the channels that the config binds now. A new one gets notices only for events after `after_event`.
    pub fn set_configured_channels(&self, channels: &[(ChatId, BoardId)], after_event: i64) -> Result<()> {
        let sql = "SELECT channel, board FROM configured_channels";
        let known: Vec<(ChatId, BoardId)> = self.all(sql, [], |columns| Ok((columns.next()?, columns.next()?)))?;
        for (channel, _) in known.iter().filter(|binding| !channels.contains(binding)) {
            self.run(
                "DELETE FROM configured_channels WHERE channel = :channel",
                named_params! { ":channel": channel },
            )?;
        }
        for (channel, board) in channels {
            self.run(
                "INSERT OR IGNORE INTO configured_channels VALUES (:channel, :board, :after_event)",
                named_params! { ":channel": channel, ":board": board, ":after_event": after_event },
            )?;
        }
        Ok(())
    }
}
