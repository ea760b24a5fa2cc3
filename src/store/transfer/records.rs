//! What an export holds beside cards and boards: followers, transcripts, daily use and bindings.
//!
//! Each `restore` adds a record unless there is one in its place already, and says whether it did.

use rusqlite::named_params;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{Access, BoardId, Card, CardId, ChannelId, Error, Millis, PersonId, Result};
use crate::store::engine::{Columns, Tx, WriteTx};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Follower {
    pub card_id: CardId,
    pub person: PersonId,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AttemptOutput {
    pub card_id: CardId,
    pub run_id: String,
    pub transcript: String,
    pub diff: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_diff: Option<String>,
}

/// One agent's use on one board on one day.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub day: String,
    pub board_id: BoardId,
    pub agent_id: String,
    pub starts: u32,
    pub spent_micro_usd: Option<i64>,
    pub unpriced_runs: u32,
}

/// A binding without its place in this file's event log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BoundChannel {
    pub channel: ChannelId,
    pub board_id: BoardId,
    pub bound_at: Millis,
}

impl Tx<'_> {
    pub fn each_follower<E: From<Error>>(&self, visit: impl FnMut(Follower) -> Result<(), E>) -> Result<(), E> {
        self.require_every_board()?;
        let sql = "SELECT id, person FROM followers CROSS JOIN cards ON row = card ORDER BY card, person";
        self.each(
            sql,
            [],
            |columns| {
                Ok(Follower {
                    card_id: columns.next()?,
                    person: columns.next()?,
                })
            },
            visit,
        )
    }

    pub fn each_attempt_output<E: From<Error>>(
        &self,
        visit: impl FnMut(AttemptOutput) -> Result<(), E>,
    ) -> Result<(), E> {
        self.require_every_board()?;
        let sql = "SELECT id, o.run_id, transcript, diff, new_diff
                   FROM attempt_outputs AS o CROSS JOIN cards ON row = card
                   ORDER BY card, o.run_id";
        let read = |columns: &mut Columns| {
            Ok(AttemptOutput {
                card_id: columns.next()?,
                run_id: columns.next()?,
                transcript: columns.next()?,
                diff: columns.next()?,
                new_diff: columns.next()?,
            })
        };
        self.each(sql, [], read, visit)
    }

    pub fn each_usage<E: From<Error>>(&self, visit: impl FnMut(Usage) -> Result<(), E>) -> Result<(), E> {
        self.require_every_board()?;
        let sql = "SELECT day, board, agent, starts, spent, unpriced FROM daily_use ORDER BY day, board, agent";
        let read = |columns: &mut Columns| {
            Ok(Usage {
                day: columns.next()?,
                board_id: columns.next()?,
                agent_id: columns.next()?,
                starts: columns.next()?,
                spent_micro_usd: columns.next()?,
                unpriced_runs: columns.next()?,
            })
        };
        self.each(sql, [], read, visit)
    }

    pub fn bound_channels(&self) -> Result<Vec<BoundChannel>> {
        let bindings = self.bindings()?.into_iter();
        Ok(bindings
            .map(|own| BoundChannel {
                channel: own.channel,
                board_id: own.board,
                bound_at: own.bound_at,
            })
            .collect())
    }
}

impl WriteTx<'_> {
    pub fn restore_attempt_output(&self, card: &Card, output: &AttemptOutput) -> Result<bool> {
        let sql = "INSERT INTO attempt_outputs (card, run_id, transcript, diff, new_diff)
                   VALUES (:card, :run_id, :transcript, :diff, :new_diff) ON CONFLICT DO NOTHING";
        Ok(self.run(
            sql,
            named_params! {
                ":card": card.row,
                ":run_id": output.run_id,
                ":transcript": output.transcript,
                ":diff": output.diff,
            ":new_diff": output.new_diff,
            },
        )? > 0)
    }

    pub fn restore_usage(&self, usage: &Usage) -> Result<bool> {
        self.require_every_board()?;
        let Usage {
            day,
            board_id,
            agent_id,
            starts,
            spent_micro_usd,
            unpriced_runs,
        } = usage;
        let sql = "INSERT INTO daily_use (day, board, agent, starts, spent, unpriced)
                   VALUES (:day, :board, :agent, :starts, :spent, :unpriced)
                   ON CONFLICT DO NOTHING";
        Ok(self.run(
            sql,
            named_params! {
                ":day": day,
                ":board": board_id,
                ":agent": agent_id,
                ":starts": starts,
                ":spent": spent_micro_usd,
                ":unpriced": unpriced_runs,
            },
        )? > 0)
    }

    /// The channel gets notices only for events after this one.
    pub fn restore_binding(&self, binding: &BoundChannel) -> Result<bool> {
        self.grant().require(Access::Owner)?;
        let sql = "INSERT INTO bindings (channel, board, bound_at, after_event)
                   VALUES (:channel, :board, :bound_at, :after_event) ON CONFLICT DO NOTHING";
        Ok(self.run(
            sql,
            named_params! {
                ":channel": binding.channel,
                ":board": binding.board_id,
                ":bound_at": binding.bound_at,
                ":after_event": self.last_event()?,
            },
        )? > 0)
    }
}
