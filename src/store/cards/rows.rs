//! Reading and writing a card's row, and keeping what is derived from it in step.

use rusqlite::{ToSql, params};

use crate::model::{Card, CardId, Error, Metadata, Result, Summary};
use crate::store::engine::{Columns, Json, Tx, WriteTx, sparse};

/// The columns that [`read_card`] reads, followed by the rest of a query.
macro_rules! select_card {
    ($rest:literal) => {
        concat!(
            "SELECT row, id, board, title, status, priority, labels, agent_id, position, updated_at, created_at,
                    started_at, completed_at, status_changed_at, placement, creator_id, creator_name, session_key,
                    run_id, task_id, tally, execution, source_url, notes, archived_at, lifecycle_reported_at,
                    failure_count, template, claim, worker_protocol, stale, diagnostics, automation
             FROM cards ",
            $rest
        )
    };
}

pub(crate) use select_card;

pub(crate) fn read_card(columns: &mut Columns) -> rusqlite::Result<Card> {
    Ok(Card {
        row: columns.next()?,
        id: columns.next()?,
        board: columns.next()?,
        title: columns.next()?,
        status: columns.next()?,
        priority: columns.next()?,
        labels: columns.sparse()?,
        agent_id: columns.next()?,
        position: columns.next()?,
        updated_at: columns.next()?,
        created_at: columns.next()?,
        started_at: columns.next()?,
        completed_at: columns.next()?,
        status_changed_at: columns.next()?,
        placement: columns.next()?,
        created_by: columns.actor()?,
        session_key: columns.next()?,
        run_id: columns.next()?,
        task_id: columns.next()?,
        tally: columns.json()?,
        execution: columns.sparse()?,
        source_url: columns.next()?,
        notes: columns.next()?,
        metadata: Metadata {
            archived_at: columns.next()?,
            lifecycle_status_source_updated_at: columns.next()?,
            failure_count: columns.next()?,
            template_id: columns.next()?,
            claim: columns.sparse()?,
            worker_protocol: columns.sparse()?,
            stale: columns.sparse()?,
            diagnostics: columns.sparse()?,
            automation: columns.sparse()?,
        },
    })
}

fn read_summary(columns: &mut Columns) -> rusqlite::Result<Summary> {
    Ok(Summary {
        id: columns.next()?,
        board: columns.next()?,
        title: columns.next()?,
        status: columns.next()?,
        priority: columns.next()?,
        labels: columns.sparse()?,
        agent_id: columns.next()?,
        position: columns.next()?,
        updated_at: columns.next()?,
        archived: columns.next()?,
        open_parents: columns.next()?,
    })
}

/// The columns that a save writes, in the order of the values in [`WriteTx::write_row`].
macro_rules! saved_columns {
    () => {
        "(title, status, priority, labels, agent_id, position, updated_at, archived_at, created_at, started_at,
          completed_at, status_changed_at, lifecycle_reported_at, failure_count, template, placement, creator_id,
          creator_name, session_key, run_id, task_id, open_parents, session, idempotency_key, tenant, due_at,
          finding_at, slot_owner, slot_until, tally, claim, execution, worker_protocol, stale, diagnostics,
          automation, source_url, notes"
    };
}

macro_rules! saved_values {
    () => {
        "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
    };
}

impl Tx<'_> {
    /// A card that is out of reach is not found, exactly as one that does not exist.
    pub fn card(&self, id: &CardId) -> Result<Card> {
        self.find_card(id)?.ok_or_else(|| Error::not_found("Card", id))
    }

    pub fn find_card(&self, id: &CardId) -> Result<Option<Card>> {
        self.if_reached(self.one(select_card!("WHERE id = ?"), [id], read_card)?)
    }

    pub(crate) fn if_reached(&self, card: Option<Card>) -> Result<Option<Card>> {
        match card {
            Some(card) if self.reaches(card.row, &card.board)? => Ok(Some(card)),
            _ => Ok(None),
        }
    }

    pub(crate) fn card_at(&self, row: i64) -> Result<Card> {
        self.one(select_card!("WHERE row = ?"), [row], read_card)?
            .ok_or_else(|| dangling(row))
    }

    pub(crate) fn summary_at(&self, row: i64) -> Result<Summary> {
        let sql = "SELECT id, board, title, status, priority, labels, agent_id, position, updated_at,
                          archived_at IS NOT NULL, open_parents
                   FROM cards WHERE row = ?";
        self.one(sql, [row], read_summary)?.ok_or_else(|| dangling(row))
    }
}

fn dangling(row: i64) -> Error {
    Error::internal(format_args!("an index names card row {row}, which does not exist"))
}

impl WriteTx<'_> {
    /// Stores a new card and gives it its `row`. It logs no event: operations go through `board::Draft`.
    pub fn insert_card(&self, card: &mut Card) -> Result<()> {
        self.insert_unsearchable_card(card)?;
        self.index_text(card)
    }

    pub(crate) fn insert_unsearchable_card(&self, card: &mut Card) -> Result<()> {
        if !self.is_worker() {
            self.grant().scope(Some(&card.board))?;
        }
        let sql = concat!(
            "INSERT INTO cards ",
            saved_columns!(),
            ", id, board) VALUES ",
            saved_values!(),
            ", ?, ?)"
        );
        self.write_row(sql, card, params![card.id, card.board])?;
        card.row = self.connection.last_insert_rowid();
        self.reindex(None, Some(card))
    }

    /// Stores `card` in place of `before`, as read in this transaction. It logs no event and sets no time.
    pub fn update_card(&self, before: &Card, card: &Card) -> Result<()> {
        // The id and the board are set apart, because naming a column rewrites its indexes even if it is unchanged.
        let sql = concat!(
            "UPDATE cards SET ",
            saved_columns!(),
            ") = ",
            saved_values!(),
            ") WHERE row = ?"
        );
        self.write_row(sql, card, params![card.row])?;
        if card.board != before.board {
            self.grant().scope(Some(&card.board))?;
            self.run(
                "UPDATE cards SET board = ? WHERE row = ?",
                params![card.board, card.row],
            )?;
        }
        if before.metadata.claim.is_some() && card.metadata.claim.is_none() {
            self.run("DELETE FROM claim_keys WHERE card = ?", [card.row])?;
        }
        if (&before.title, &before.notes, &before.board) != (&card.title, &card.notes, &card.board) {
            self.index_text(card)?;
        }
        self.reindex(Some(before), Some(card))
    }

    /// Removes the card with all that it owns. Links that point to it are the caller's to remove first.
    pub fn delete_card(&self, card: &Card) -> Result<()> {
        self.log_deletion(card)?;
        self.reindex(Some(card), None)?;
        self.unindex_text(card)?;
        self.run("DELETE FROM subscriptions WHERE card_id = ?", [&card.id])?;
        self.run("DELETE FROM cards WHERE row = ?", [card.row]).map(drop)
    }

    fn write_row(&self, sql: &str, card: &Card, rest: &[&dyn ToSql]) -> Result<()> {
        let metadata = &card.metadata;
        let (slot_owner, slot_until) = card.slot().unzip();
        let values = params![
            card.title,
            card.status,
            card.priority,
            sparse(&card.labels),
            card.agent_id,
            card.position,
            card.updated_at,
            metadata.archived_at,
            card.created_at,
            card.started_at,
            card.completed_at,
            card.status_changed_at,
            metadata.lifecycle_status_source_updated_at,
            metadata.failure_count,
            metadata.template_id,
            card.placement,
            card.created_by.as_ref().map(|creator| &creator.id),
            card.created_by.as_ref().map(|creator| &creator.name),
            card.session_key,
            card.run_id,
            card.task_id,
            card.tally.open_parents,
            card.session(),
            metadata.automation.idempotency_key,
            metadata.automation.tenant,
            card.due_at(self.now()),
            card.first_finding_at(),
            slot_owner,
            slot_until,
            Json(&card.tally),
            sparse(&metadata.claim),
            sparse(&card.execution),
            sparse(&metadata.worker_protocol),
            sparse(&metadata.stale),
            sparse(&metadata.diagnostics),
            sparse(&metadata.automation),
            card.source_url,
            card.notes,
        ];
        self.run(sql, rusqlite::params_from_iter(values.iter().chain(rest)))
            .map(drop)
    }
}
