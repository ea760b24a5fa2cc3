//! Finding the queued cards, and those that workers have made.

use rusqlite::named_params;

use super::filter::Assignee;
use crate::model::{BoardId, Card, CardId, Millis, Result};
use crate::store::cards::{read_card, select_card};
use crate::store::engine::Tx;

/// The queued cards of one board and assignee that are ready.
pub struct Line<'a> {
    pub board: &'a BoardId,
    pub assignee: &'a Assignee,
    /// Cards that were queued before this are left out.
    pub since: Millis,
}

impl Tx<'_> {
    /// On any board.
    pub fn has_queued_cards(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM cards INDEXED BY cards_queued WHERE queued_at IS NOT NULL LIMIT 1";
        Ok(self.number(sql, [])?.is_some())
    }

    /// The first `limit` cards in the order of [`Card::place_in_line`], after leaving out `skip`.
    pub fn cards_in_line(&self, line: &Line, skip: usize, limit: usize) -> Result<Vec<Card>> {
        self.grant().scope(Some(line.board))?;
        let sql = select_card!(
            "INDEXED BY cards_in_line
             WHERE board = :board AND agent_id IS :agent AND line_rank IS NOT NULL AND queued_at >= :since
             ORDER BY line_rank, queued_at, row LIMIT :limit OFFSET :skip"
        );
        let values = named_params! {
            ":board": line.board,
            ":agent": line.assignee.name(),
            ":since": line.since,
            ":limit": limit as i64,
            ":skip": skip as i64,
        };
        self.all(sql, values, read_card)
    }

    /// As [`Self::due_cards`], of the cards that were queued from `since` on.
    pub fn due_queued_cards(&self, board: &BoardId, since: Millis, limit: usize) -> Result<Vec<Card>> {
        self.grant().scope(Some(board))?;
        let sql = select_card!(
            "INDEXED BY cards_queued WHERE board = :board AND due_at <= :now AND queued_at >= :since
             ORDER BY due_at LIMIT :limit"
        );
        let values = named_params! { ":board": board, ":now": self.now(), ":since": since, ":limit": limit as i64 };
        self.all(sql, values, read_card)
    }

    /// As [`Self::next_due_at`], of the cards that were queued from `since` on.
    pub fn next_queued_due_at(&self, board: &BoardId, since: Millis) -> Result<Option<Millis>> {
        self.grant().scope(Some(board))?;
        let sql = "SELECT due_at FROM cards INDEXED BY cards_queued
                   WHERE board = :board AND due_at IS NOT NULL AND queued_at >= :since ORDER BY due_at LIMIT 1";
        self.number(sql, named_params! { ":board": board, ":since": since })
    }

    /// Everyone who may have a queued card on `board`. It costs one seek for each, however many cards they have.
    pub fn assignees_in_queue(&self, board: &BoardId) -> Result<Vec<Assignee>> {
        self.grant().scope(Some(board))?;
        let sql = "SELECT agent_id FROM cards INDEXED BY cards_queued_by_agent
                   WHERE board = :board AND agent_id > :after AND queued_at IS NOT NULL ORDER BY agent_id LIMIT 1";
        let (mut assignees, mut after) = (vec![Assignee::Nobody], String::new());
        while let Some(agent) = self.one(sql, named_params! { ":board": board, ":after": after }, |columns| {
            columns.next()
        })? {
            after = agent;
            assignees.push(Assignee::Agent(after.clone()));
        }
        Ok(assignees)
    }

    /// The oldest `limit` of an assignee's queued cards, ready or not.
    pub fn queued_cards(&self, board: &BoardId, assignee: &Assignee, limit: usize) -> Result<Vec<Card>> {
        self.grant().scope(Some(board))?;
        let sql = select_card!(
            "INDEXED BY cards_queued_by_agent
             WHERE board = :board AND agent_id IS :agent AND queued_at IS NOT NULL ORDER BY row LIMIT :limit"
        );
        let values = named_params! { ":board": board, ":agent": assignee.name(), ":limit": limit as i64 };
        self.all(sql, values, read_card)
    }

    /// The oldest `limit` of the queued cards with a parent that was archived unfinished.
    pub fn queued_behind_archive(&self, board: &BoardId, limit: usize) -> Result<Vec<Card>> {
        self.grant().scope(Some(board))?;
        let sql = select_card!(
            "INDEXED BY cards_queued_behind_parents
             WHERE board = :board AND queued_at IS NOT NULL AND open_parents > 0 AND EXISTS (
                 SELECT 1 FROM dependencies CROSS JOIN cards AS above ON above.row = parent
                 WHERE child = cards.row AND above.archived_at IS NOT NULL AND above.status <> 'done'
             ) ORDER BY row LIMIT :limit"
        );
        self.all(
            sql,
            named_params! { ":board": board, ":limit": limit as i64 },
            read_card,
        )
    }

    /// The waiting card of the repeat whose first or last card is `id`.
    pub fn next_of_repeat(&self, id: &CardId) -> Result<Option<Card>> {
        let sql = select_card!(
            "WHERE row IN (
                 SELECT row FROM cards WHERE repeat IS NOT NULL AND repeat ->> 'first' = :id
                 UNION ALL SELECT row FROM cards WHERE repeat IS NOT NULL AND repeat ->> 'last' = :id
             )"
        );
        self.if_reached(self.one(sql, named_params! { ":id": id }, read_card)?)
    }

    /// How many cards workers have made beneath `root`, within reach or not.
    pub fn count_beneath(&self, root: &CardId) -> Result<i64> {
        let sql = "SELECT count(*) FROM cards WHERE root_id = :root";
        Ok(self.number(sql, named_params! { ":root": root })?.unwrap_or(0))
    }
}
