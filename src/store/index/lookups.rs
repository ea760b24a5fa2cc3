//! Finding cards by something other than their whole id. Each lookup has an index of its own.

use rusqlite::named_params;

use crate::model::{BoardId, Card, CardId, Error, Millis, Result, Summary, shorten};
use crate::store::cards::{read_card, select_card};
use crate::store::engine::{Columns, Tx};

/// Counting stops here, so that a one-letter prefix costs the same on any board.
const MATCHES_COUNTED: usize = 100;
/// Of the cards that share one task, run or session, only the last changed are found.
const MOST_LINKED: i64 = 50;

impl Tx<'_> {
    /// The cards whose approvals wait to be landed, oldest first, on any board.
    pub fn cards_to_land(&self) -> Result<Vec<Card>> {
        self.all(
            select_card!("WHERE landing_at IS NOT NULL ORDER BY landing_at"),
            [],
            read_card,
        )
    }

    /// The one card whose id is, or starts with, `prefix`. Letter case counts.
    pub fn card_by_prefix(&self, prefix: &str) -> Result<Card> {
        self.card_at(self.only_match(prefix)?.0)
    }

    /// As [`Self::card_by_prefix`], without reading the card.
    pub fn id_by_prefix(&self, prefix: &str) -> Result<CardId> {
        Ok(self.only_match(prefix)?.1)
    }

    fn only_match(&self, prefix: &str) -> Result<(i64, CardId)> {
        let mut found = self.by_prefix(prefix, MATCHES_COUNTED + 1)?;
        let matches = match found.len() {
            count if count == 0 || prefix.is_empty() => return Err(Error::not_found("Card", prefix)),
            count if count == 1 || found[0].1.as_str() == prefix => return Ok(found.swap_remove(0)),
            count if count > MATCHES_COUNTED => format!("over {MATCHES_COUNTED}"),
            count => count.to_string(),
        };
        Err(Error::invalid(format!(
            "Ambiguous card id prefix: {} ({matches} matches)",
            shorten(prefix, 40)
        )))
    }

    pub fn summaries_by_prefix(&self, prefix: &str, limit: usize) -> Result<Vec<Summary>> {
        self.by_prefix(prefix, limit)?
            .into_iter()
            .map(|(row, _)| self.summary_at(row))
            .collect()
    }

    /// Each card's row and id.
    pub(super) fn by_prefix(&self, prefix: &str, limit: usize) -> Result<Vec<(i64, CardId)>> {
        let (end, limit) = (format!("{prefix}{}", char::MAX), limit as i64);
        let read = |columns: &mut Columns| Ok((columns.next()?, columns.next()?));
        match self.grant().scope(None)? {
            Some(board) => self.all(
                "SELECT row, id FROM cards WHERE board = :board AND id >= :prefix AND id < :end ORDER BY id LIMIT :limit",
                named_params! { ":board": board, ":prefix": prefix, ":end": end, ":limit": limit },
                read,
            ),
            None => self.all(
                "SELECT row, id FROM cards WHERE id >= :prefix AND id < :end ORDER BY id LIMIT :limit",
                named_params! { ":prefix": prefix, ":end": end, ":limit": limit },
                read,
            ),
        }
    }

    pub fn card_by_idempotency_key(&self, key: &str, board: &BoardId, tenant: Option<&str>) -> Result<Option<Card>> {
        let sql = select_card!(
            "INDEXED BY cards_by_idempotency_key WHERE idempotency_key = :key AND board = :board
             AND tenant IS :tenant LIMIT 1"
        );
        self.if_reached(self.one(
            sql,
            named_params! { ":key": key, ":board": board, ":tenant": tenant },
            read_card,
        )?)
    }

    /// The card linked to a session: the last changed, and an archived one only if there is no other.
    pub fn card_by_session(&self, session_key: &str) -> Result<Option<Card>> {
        let sql = select_card!("WHERE session = :session ORDER BY archived_at IS NOT NULL, updated_at DESC LIMIT 1");
        self.if_reached(self.one(sql, named_params! { ":session": session_key }, read_card)?)
    }

    pub fn cards_of_task(&self, task_id: &str) -> Result<Vec<Card>> {
        self.linked(
            select_card!("INDEXED BY cards_by_task WHERE task_id = :name ORDER BY updated_at DESC LIMIT :limit"),
            task_id,
        )
    }

    pub fn cards_of_run(&self, run_id: &str) -> Result<Vec<Card>> {
        let sql = select_card!(
            "INDEXED BY cards_by_run
             WHERE coalesce(run_id, attempt ->> 'runId') = :name AND (run_id IS NOT NULL OR attempt IS NOT NULL)
             ORDER BY updated_at DESC LIMIT :limit"
        );
        self.linked(sql, run_id)
    }

    pub fn cards_of_session(&self, key: &str) -> Result<Vec<Card>> {
        self.linked(
            select_card!("INDEXED BY cards_by_session WHERE session = :name ORDER BY updated_at DESC LIMIT :limit"),
            key,
        )
    }

    fn linked(&self, sql: &str, name: &str) -> Result<Vec<Card>> {
        let mut cards = self.all(sql, named_params! { ":name": name, ":limit": MOST_LINKED }, read_card)?;
        cards.retain(|card| self.grant().sees(&card.board));
        Ok(cards)
    }

    /// Up to `limit` cards of `board` that a dispatch pass has something to do for.
    pub fn due_cards(&self, board: &BoardId, limit: usize) -> Result<Vec<Card>> {
        self.grant().scope(Some(board))?;
        let sql = select_card!("WHERE board = :board AND due_at <= :now ORDER BY due_at LIMIT :limit");
        self.all(
            sql,
            named_params! { ":board": board, ":now": self.now(), ":limit": limit as i64 },
            read_card,
        )
    }

    /// When a pass next has something to do on `board`. It may be in the past.
    pub fn next_due_at(&self, board: &BoardId) -> Result<Option<Millis>> {
        self.grant().scope(Some(board))?;
        self.number(
            "SELECT due_at FROM cards WHERE board = :board AND due_at IS NOT NULL ORDER BY due_at LIMIT 1",
            named_params! { ":board": board },
        )
    }

    /// Up to `limit` cards of `board` that have findings now, those that arose with the passing of time first.
    pub fn cards_with_findings(&self, board: &BoardId, limit: usize) -> Result<Vec<Card>> {
        self.grant().scope(Some(board))?;
        let sql =
            select_card!("WHERE board = :board AND finding_at <= :now ORDER BY finding_at DESC, row DESC LIMIT :limit");
        self.all(
            sql,
            named_params! {
                ":board": board,
                ":now": self.now(),
                ":limit": i64::try_from(limit).unwrap_or(i64::MAX),
            },
            read_card,
        )
    }

    /// The cards of `board` that hold findings from an earlier refresh. This reads the whole board.
    pub fn cards_with_stored_findings(&self, board: &BoardId) -> Result<Vec<Card>> {
        self.grant().scope(Some(board))?;
        let sql =
            select_card!("INDEXED BY cards_with_stored_findings WHERE board = :board AND diagnostics IS NOT NULL");
        self.all(sql, named_params! { ":board": board }, read_card)
    }

    /// What the agent of `card` last finished on the same board, newest first. A worker is shown none.
    pub fn recently_done_beside(&self, card: &Card, limit: u32) -> Result<Vec<Card>> {
        if !self.grant().sees(&card.board) {
            return Ok(Vec::new());
        }
        let sql = select_card!(
            "INDEXED BY cards_done_by_agent WHERE agent_id = :agent AND board = :board AND status = 'done'
             AND row <> :card
             ORDER BY updated_at DESC LIMIT :limit"
        );
        self.all(
            sql,
            named_params! { ":agent": card.agent_id, ":board": card.board, ":card": card.row, ":limit": limit },
            read_card,
        )
    }
}
