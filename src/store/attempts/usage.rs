//! Each day's starts and spend, for the daily caps.
//!
//! The caps hold over all boards, so these reads are not narrowed to the grant.

use rusqlite::named_params;

use crate::model::{BoardId, Card, CardId, List, Result};
use crate::store::engine::{Columns, Tx, WriteTx};

/// Money is stored in whole millionths, so that ten runs of $0.10 do reach a cap of $1.
const PER_DOLLAR: f64 = 1e6;
/// More than any run costs, and small enough that no day's sum can overflow.
const MOST_DOLLARS: f64 = 1e6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DayUse {
    pub starts: u32,
    /// `None` if no run reported a cost.
    pub spent_usd: Option<f64>,
    /// Runs that ended without reporting one.
    pub unpriced: u32,
}

fn read_use(columns: &mut Columns) -> rusqlite::Result<DayUse> {
    Ok(DayUse {
        starts: columns.next()?,
        spent_usd: columns.next::<Option<i64>>()?.map(|spent| spent as f64 / PER_DOLLAR),
        unpriced: columns.next()?,
    })
}

impl Tx<'_> {
    /// The total of one day; `None` is every board or agent.
    pub fn day_use(&self, day: &str, board: Option<&BoardId>, agent: Option<&str>) -> Result<DayUse> {
        let sql = "SELECT coalesce(sum(starts), 0), sum(spent), coalesce(sum(unpriced), 0) FROM daily_use
                   WHERE day = :day AND (:board IS NULL OR board = :board) AND (:agent IS NULL OR agent = :agent)";
        let used = self.one(
            sql,
            named_params! { ":day": day, ":board": board, ":agent": agent },
            read_use,
        )?;
        Ok(used.unwrap_or_default())
    }

    /// Each agent's total from the start of `day` on, over the boards within reach.
    pub fn use_by_agent(&self, day: &str) -> Result<Vec<(String, DayUse)>> {
        let sql = "SELECT agent, sum(starts), sum(spent), sum(unpriced) FROM daily_use
                   WHERE day >= :day AND (:board IS NULL OR board = :board) GROUP BY agent ORDER BY 3 DESC, 1";
        let values = named_params! { ":day": day, ":board": self.grant().scope(None)? };
        self.all(sql, values, |columns| Ok((columns.next()?, read_use(columns)?)))
    }

    /// What all of the card's attempts have cost, and how many of them that covers.
    pub fn cost_of(&self, card: &Card) -> Result<(Option<f64>, u32)> {
        let sql = "SELECT sum(cost), count(cost)
                   FROM (SELECT 1.0 * (body ->> 'costUsd') AS cost FROM entries WHERE card = :card AND list = :list)";
        let values = named_params! { ":card": card.row, ":list": List::Attempts };
        Ok(self
            .one(sql, values, |columns| Ok((columns.next()?, columns.next()?)))?
            .unwrap_or_default())
    }

    /// What the open attempt on `card` has cost, as far as that was recorded.
    pub fn booked_cost(&self, card: &CardId) -> Result<Option<f64>> {
        Ok(self.booked(card)?.map(|booked| booked as f64 / PER_DOLLAR))
    }

    pub(super) fn booked(&self, card: &CardId) -> Result<Option<i64>> {
        self.number(
            "SELECT booked FROM open_attempts WHERE card_id = :card_id",
            named_params! { ":card_id": card },
        )
    }
}

impl WriteTx<'_> {
    /// Adds to the day's spend whatever part of the attempt's `cost_usd` is new.
    pub fn book_cost(&self, card: &CardId, day: &str, cost_usd: f64) -> Result<()> {
        let cost = (cost_usd.min(MOST_DOLLARS) * PER_DOLLAR).round() as i64;
        let booked = self.booked(card)?;
        if booked.is_none_or(|booked| booked < cost) {
            self.run(
                "UPDATE open_attempts SET booked = :booked WHERE card_id = :card_id",
                named_params! { ":booked": cost, ":card_id": card },
            )?;
            self.add_use(card, day, 0, Some(cost - booked.unwrap_or(0)), 0)?;
        }
        Ok(())
    }

    /// Takes one start off the count of `day`.
    pub fn give_back_start(&self, day: &str, board: &BoardId, agent: &str) -> Result<()> {
        let sql = "UPDATE daily_use SET starts = starts - 1
                   WHERE day = :day AND board = :board AND agent = :agent AND starts > 0";
        self.run(sql, named_params! { ":day": day, ":board": board, ":agent": agent })
            .map(drop)
    }

    pub(super) fn add_use(
        &self,
        card: &CardId,
        day: &str,
        starts: u32,
        spent: Option<i64>,
        unpriced: u32,
    ) -> Result<()> {
        let sql = "INSERT INTO daily_use (day, board, agent, starts, spent, unpriced)
                   SELECT :day, board, agent, :starts, :spent, :unpriced FROM open_attempts WHERE card_id = :card_id
                   ON CONFLICT DO UPDATE SET
                       starts = starts + :starts, spent = coalesce(spent + :spent, spent, :spent),
                           unpriced = unpriced + :unpriced";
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
}
