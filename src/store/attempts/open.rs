//! What the dispatcher keeps: its open runs, the day's starts and spend, held agents, transcripts and diffs.
//!
//! Limits hold over all boards, so these reads are not narrowed to the grant. The dispatcher narrows what it shows.

use rusqlite::named_params;

use crate::model::{BoardId, Card, CardId, Millis, Result};
use crate::store::engine::{Tx, WriteTx};

/// Money is stored in whole millionths, so that ten runs of $0.10 do reach a cap of $1.
const PER_DOLLAR: f64 = 1e6;
/// More than any run costs, and small enough that no day's sum can overflow.
const MOST_DOLLARS: f64 = 1e6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenRun {
    pub card: CardId,
    pub run_id: String,
    pub session_key: String,
    pub board: BoardId,
    pub agent: String,
    pub started_at: Millis,
    /// Its card is running under this agent's claim, so [`Tx::filled_slots`] counts it.
    pub fills_slot: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DayUse {
    pub starts: u32,
    /// `None` if no run reported a cost.
    pub spent_usd: Option<f64>,
    /// Runs that ended without reporting one.
    pub unpriced: u32,
}

impl Tx<'_> {
    pub fn open_runs(&self) -> Result<Vec<OpenRun>> {
        let sql = "SELECT card_id, run_id, session_key, board, agent, started_at,
                          EXISTS (SELECT 1 FROM cards WHERE id = card_id AND slot_owner = agent AND slot_until > :now)
                   FROM open_runs";
        self.all(sql, named_params! { ":now": self.now() }, |columns| {
            Ok(OpenRun {
                card: columns.next()?,
                run_id: columns.next()?,
                session_key: columns.next()?,
                board: columns.next()?,
                agent: columns.next()?,
                started_at: columns.next()?,
                fills_slot: columns.next()?,
            })
        })
    }

    /// The total of one day; `None` is every board or agent.
    pub fn day_use(&self, day: &str, board: Option<&BoardId>, agent: Option<&str>) -> Result<DayUse> {
        let sql = "SELECT coalesce(sum(starts), 0), sum(spent), coalesce(sum(unpriced), 0) FROM daily_use
                   WHERE day = :day AND (:board IS NULL OR board = :board) AND (:agent IS NULL OR agent = :agent)";
        let used = self.one(
            sql,
            named_params! { ":day": day, ":board": board, ":agent": agent },
            |columns| {
                Ok(DayUse {
                    starts: columns.next()?,
                    spent_usd: columns.next::<Option<i64>>()?.map(|spent| spent as f64 / PER_DOLLAR),
                    unpriced: columns.next()?,
                })
            },
        )?;
        Ok(used.unwrap_or_default())
    }

    /// What the open run on `card` has cost, as far as that was recorded.
    pub fn booked_cost(&self, card: &CardId) -> Result<Option<f64>> {
        Ok(self.booked(card)?.map(|booked| booked as f64 / PER_DOLLAR))
    }

    fn booked(&self, card: &CardId) -> Result<Option<i64>> {
        self.number(
            "SELECT booked FROM open_runs WHERE card_id = :card_id",
            named_params! { ":card_id": card },
        )
    }

    /// Why the agent is held, if it is.
    pub fn agent_hold(&self, agent: &str) -> Result<Option<String>> {
        self.one(
            "SELECT cause FROM agent_holds WHERE agent = :agent",
            named_params! { ":agent": agent },
            |columns| columns.next(),
        )
    }

    pub fn transcript(&self, card: &Card, run_id: &str) -> Result<Option<String>> {
        let sql = "SELECT transcript FROM run_outputs WHERE card = :card AND run_id = :run_id";
        self.one(sql, named_params! { ":card": card.row, ":run_id": run_id }, |columns| {
            columns.next()
        })
    }

    /// What the card's branch changed when this run ended, unless that is nothing.
    pub fn diff(&self, card: &Card, run_id: &str) -> Result<Option<String>> {
        let sql = "SELECT diff FROM run_outputs WHERE card = :card AND run_id = :run_id AND diff <> ''";
        self.one(sql, named_params! { ":card": card.row, ":run_id": run_id }, |columns| {
            columns.next()
        })
    }
}

impl WriteTx<'_> {
    /// Counts as one of the day's starts.
    pub fn open_run(&self, run: &OpenRun, day: &str) -> Result<()> {
        let sql = "INSERT INTO open_runs (card_id, run_id, session_key, board, agent, started_at) VALUES (:card_id, :run_id, :session_key, :board, :agent, :started_at)";
        self.run(
            sql,
            named_params! {
                ":card_id": run.card,
                ":run_id": run.run_id,
                ":session_key": run.session_key,
                ":board": run.board,
                ":agent": run.agent,
                ":started_at": run.started_at,
            },
        )?;
        self.add_use(&run.card, day, 1, None, 0)
    }

    /// Adds to the day's spend whatever part of the run's `cost_usd` is new.
    pub fn book_cost(&self, card: &CardId, day: &str, cost_usd: f64) -> Result<()> {
        let cost = (cost_usd.min(MOST_DOLLARS) * PER_DOLLAR).round() as i64;
        let booked = self.booked(card)?;
        if booked.is_none_or(|booked| booked < cost) {
            self.run(
                "UPDATE open_runs SET booked = :booked WHERE card_id = :card_id",
                named_params! { ":booked": cost, ":card_id": card },
            )?;
            self.add_use(card, day, 0, Some(cost - booked.unwrap_or(0)), 0)?;
        }
        Ok(())
    }

    /// `worked` says that the agent took the run, so that it may have cost something.
    pub fn close_run(&self, card: &CardId, day: &str, worked: bool) -> Result<()> {
        if worked && self.booked(card)?.is_none() {
            self.add_use(card, day, 0, None, 1)?;
        }
        self.run(
            "DELETE FROM open_runs WHERE card_id = :card_id",
            named_params! { ":card_id": card },
        )
        .map(drop)
    }

    fn add_use(&self, card: &CardId, day: &str, starts: u32, spent: Option<i64>, unpriced: u32) -> Result<()> {
        let sql = "INSERT INTO daily_use (day, board, agent, starts, spent, unpriced)
                   SELECT :day, board, agent, :starts, :spent, :unpriced FROM open_runs WHERE card_id = :card_id
                   ON CONFLICT DO UPDATE SET
                       starts = starts + :starts, spent = coalesce(spent + :spent, spent, :spent), unpriced = unpriced + :unpriced";
        self.run(
            sql,
            named_params! {
                ":card_id": card,
                ":day": day,
                ":starts": starts,
                ":spent": spent,
                ":unpriced": unpriced,
            },
        )
        .map(drop)
    }

    /// Whether the agent was free until now. The first cause stands.
    pub fn hold_agent(&self, agent: &str, cause: &str) -> Result<bool> {
        Ok(self.run(
            "INSERT INTO agent_holds (agent, cause) VALUES (:agent, :cause) ON CONFLICT DO NOTHING",
            named_params! { ":agent": agent, ":cause": cause },
        )? > 0)
    }

    /// Whether the agent was held.
    pub fn release_agent(&self, agent: &str) -> Result<bool> {
        Ok(self.run(
            "DELETE FROM agent_holds WHERE agent = :agent",
            named_params! { ":agent": agent },
        )? > 0)
    }

    /// An empty `transcript` keeps the stored one, which is all there is of a run that a restart cut short.
    pub fn save_run_output(&self, card: &Card, run_id: &str, transcript: &str, diff: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO run_outputs (card, run_id, transcript, diff) VALUES (:card, :run_id, :transcript, :diff)
                   ON CONFLICT DO UPDATE SET transcript = coalesce(nullif(:transcript, ''), transcript), diff = :diff";
        self.run(
            sql,
            named_params! { ":card": card.row, ":run_id": run_id, ":transcript": transcript, ":diff": diff },
        )
        .map(drop)
    }
}
