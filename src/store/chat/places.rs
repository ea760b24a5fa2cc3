//! Where a chat message is sent, where it was posted, and since when the config has bound each channel.

use std::fmt::{self, Display};

use rusqlite::named_params;
use serde::{Deserialize, Serialize};

use crate::model::{BoardId, ChannelId, MessageId, PersonId, PlatformId, Result};
use crate::store::engine::{Json, Tx, WriteTx};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Destination {
    Channel(ChannelId),
    /// By direct message.
    Person(PersonId),
}

impl Destination {
    pub fn platform(&self) -> PlatformId {
        match self {
            Self::Channel(channel) => channel.platform(),
            Self::Person(person) => person.platform(),
        }
    }
}

impl Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Channel(channel) => write!(out, "channel {channel}"),
            Self::Person(person) => write!(out, "the DMs of {person}"),
        }
    }
}

/// A message, and the channel, thread or DM that it is in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Posted {
    pub channel: ChannelId,
    pub id: MessageId,
}

impl Tx<'_> {
    /// The end of the event log when the config first bound `channel` to `board`.
    pub fn configured_since(&self, channel: &ChannelId, board: &BoardId) -> Result<Option<i64>> {
        let sql = "SELECT after_event FROM configured_channels WHERE channel = :channel AND board = :board";
        self.number(sql, named_params! { ":channel": channel, ":board": board })
    }

    /// Each channel that a platform has given a new id: the old one, and the new.
    pub fn moved_channels(&self) -> Result<Vec<(ChannelId, ChannelId)>> {
        self.all("SELECT old, new FROM moved_channels", [], |columns| {
            Ok((columns.next()?, columns.next()?))
        })
    }
}

impl WriteTx<'_> {
    /// Takes a channel's binding, with its unsent notices and its live board, to its new id. One that the config binds
    /// keeps the id that the config knows.
    pub fn move_channel(&self, old: &ChannelId, new: &ChannelId) -> Result<()> {
        let both = named_params! { ":old": old, ":new": new };
        self.run("INSERT OR REPLACE INTO moved_channels VALUES (:old, :new)", both)?;
        let rebind = "UPDATE OR IGNORE bindings SET channel = :new WHERE channel = :old
                      AND :old NOT IN (SELECT channel FROM configured_channels)";
        if self.run(rebind, both)? == 0 {
            return Ok(());
        }
        let [from, to] = [old, new].map(|channel| Json(Destination::Channel(channel.clone())));
        self.run(
            "UPDATE OR IGNORE notices SET destination = :to WHERE destination = :from AND posted IS NULL",
            named_params! { ":from": from, ":to": to },
        )?;
        let sql = "DELETE FROM live_boards WHERE channel = :old RETURNING state ->> 'board'";
        let shown = self.one(sql, named_params! { ":old": old }, |columns| columns.next())?;
        shown.map_or(Ok(()), |board| self.ask_for_live_board(new, board))
    }

    /// Records the channels that the config binds now. A new one gets notices only for events after `after_event`.
    pub fn set_configured_channels(&self, channels: &[(ChannelId, BoardId)], after_event: i64) -> Result<()> {
        let sql = "SELECT channel, board FROM configured_channels";
        let known: Vec<(ChannelId, BoardId)> = self.all(sql, [], |columns| Ok((columns.next()?, columns.next()?)))?;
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
