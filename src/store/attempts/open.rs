//! The attempts that we have launched and not yet settled. Each outlives a deleted card, since its worker may too.
//!
//! Limits hold over all boards, so these reads are not narrowed to the grant. The dispatcher narrows what it shows.

use rusqlite::named_params;

use crate::model::{BoardId, Card, CardId, Millis, Result};
use crate::store::engine::{Tx, WriteTx};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenAttempt {
    pub card: CardId,
    /// The attempt's id, which is also the `runId` that clients and agents know it by.
    pub id: String,
    pub session_key: String,
    pub board: BoardId,
    pub agent: String,
    pub started_at: Millis,
    /// Its card is running under this agent's claim, so [`Tx::filled_slots`] counts it.
    pub fills_slot: bool,
}

impl Tx<'_> {
    pub fn open_attempt(&self, card: &CardId) -> Result<Option<OpenAttempt>> {
        Ok(self.open_attempts()?.into_iter().find(|open| open.card == *card))
    }

    /// Whether a parent of `card` was moved to `done` under its worker, whose work is not committed yet.
    pub fn has_unsettled_parent(&self, card: &Card) -> Result<bool> {
        let sql = "SELECT 1 FROM dependencies CROSS JOIN cards ON row = parent CROSS JOIN open_attempts ON card_id = id
                   WHERE child = :card AND status = 'done'";
        Ok(card.tally.parents > 0 && self.number(sql, named_params! { ":card": card.row })?.is_some())
    }

    /// There are never more of these than `max_running`.
    pub fn open_attempts(&self) -> Result<Vec<OpenAttempt>> {
        let sql = "SELECT card_id, run_id, session_key, board, agent, started_at,
                          EXISTS (SELECT 1 FROM cards WHERE id = card_id AND slot_owner = agent AND slot_until > :now)
                   FROM open_attempts";
        self.all(sql, named_params! { ":now": self.now() }, |columns| {
            Ok(OpenAttempt {
                card: columns.next()?,
                id: columns.next()?,
                session_key: columns.next()?,
                board: columns.next()?,
                agent: columns.next()?,
                started_at: columns.next()?,
                fills_slot: columns.next()?,
            })
        })
    }
}

impl WriteTx<'_> {
    /// Counts as one of the day's starts.
    pub fn add_open_attempt(&self, open: &OpenAttempt, day: &str) -> Result<()> {
        let sql = "INSERT INTO open_attempts (card_id, run_id, session_key, board, agent, started_at)
                   VALUES (:card_id, :run_id, :session_key, :board, :agent, :started_at)";
        self.run(
            sql,
            named_params! {
                ":card_id": open.card,
                ":run_id": open.id,
                ":session_key": open.session_key,
                ":board": open.board,
                ":agent": open.agent,
                ":started_at": open.started_at,
            },
        )?;
        self.add_use(&open.card, day, 1, None, 0)
    }

    /// `worked` says that the agent took the work, so that it may have cost something.
    pub fn remove_open_attempt(&self, card: &CardId, day: &str, worked: bool) -> Result<()> {
        if worked && self.booked(card)?.is_none() {
            self.add_use(card, day, 0, None, 1)?;
        }
        self.run(
            "DELETE FROM open_attempts WHERE card_id = :card_id",
            named_params! { ":card_id": card },
        )
        .map(drop)
    }
}
