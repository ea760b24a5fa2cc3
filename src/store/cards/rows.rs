//! Reading and writing a card's row, and keeping what is derived from it in step.

use rusqlite::{Statement, ToSql, named_params};

use crate::model::{Card, CardId, Error, Metadata, Millis, Result, Summary};
use crate::store::engine::{Columns, Json, Tx, WriteTx, sparse};

/// The columns that [`read_card`] reads, followed by the rest of a query.
macro_rules! select_card {
    ($rest:literal) => {
        concat!(
            "SELECT row, id, board, title, status, priority, labels, agent_id, position, updated_at, created_at,
                    started_at, completed_at, status_changed_at, placement, creator_id, creator_name,
                    session_key, run_id, task_id, tally, attempt, source_url, notes, archived_at,
                    lifecycle_reported_at, failure_count, needs_review, approval,
                    queued, repeat, is_plan, root_id, template, claim, worker_protocol,
                    stale, diagnostics, automation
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
        attempt: columns.sparse()?,
        source_url: columns.next()?,
        notes: columns.next()?,
        metadata: Metadata {
            archived_at: columns.next()?,
            lifecycle_status_source_updated_at: columns.next()?,
            failure_count: columns.next()?,
            needs_review: columns.next()?,
            approval: columns.sparse()?,
            queued: columns.sparse()?,
            repeat: columns.sparse()?,
            is_plan: columns.next()?,
            root_card_id: columns.next()?,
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
        is_landing: columns.next()?,
        is_queued: columns.next()?,
        in_column_since: columns.next()?,
    })
}

/// Turns one list of columns and their values into the two statements that save a card, and the function that binds
/// them.
macro_rules! saved_columns {
    (|$card:ident, $now:ident| $first:ident: $first_value:expr, $($column:ident: $value:expr,)+) => {
        const INSERT_CARD: &str = concat!(
            "INSERT INTO cards (", stringify!($first), $(", ", stringify!($column),)+ ", id, board)
             VALUES (:", stringify!($first), $(", :", stringify!($column),)+ ", :id, :board)"
        );
        /// It leaves out the id and the board, because setting a column rewrites its indexes even if it is unchanged.
        const UPDATE_CARD: &str = concat!(
            "UPDATE cards SET (", stringify!($first), $(", ", stringify!($column),)+ ")
             = (:", stringify!($first), $(", :", stringify!($column),)+ ") WHERE row = :row"
        );

        /// SQLite numbers parameters in the order that they first appear, which is this list's order. Binding by number
        /// saves a search for each name on every save.
        fn bind_saved_columns(statement: &mut Statement, $card: &Card, $now: Millis) -> rusqlite::Result<()> {
            let values: &[&dyn ToSql] = &[&$first_value, $(&$value),+];
            (1_usize..).zip(values).try_for_each(|(number, value)| statement.raw_bind_parameter(number, value))
        }
    };
}

saved_columns! { |card, now|
    title: card.title,
    status: card.status,
    priority: card.priority,
    labels: sparse(&card.labels),
    agent_id: card.agent_id,
    position: card.position,
    updated_at: card.updated_at,
    archived_at: card.metadata.archived_at,
    created_at: card.created_at,
    started_at: card.started_at,
    completed_at: card.completed_at,
    status_changed_at: card.status_changed_at,
    lifecycle_reported_at: card.metadata.lifecycle_status_source_updated_at,
    failure_count: card.metadata.failure_count,
    needs_review: card.metadata.needs_review,
    template: card.metadata.template_id,
    placement: card.placement,
    queued: sparse(&card.metadata.queued),
    queued_at: card.metadata.queued.map(|queued| queued.at),
    line_rank: card.place_in_line().map(|(rank, _)| rank),
    repeat: sparse(&card.metadata.repeat),
    is_plan: card.metadata.is_plan,
    root_id: card.metadata.root_card_id,
    approval: sparse(&card.metadata.approval),
    landing_at: card.landing().map(|approval| approval.at),
    creator_id: card.created_by.as_ref().map(|creator| &creator.id),
    creator_name: card.created_by.as_ref().map(|creator| &creator.name),
    session_key: card.session_key,
    run_id: card.run_id,
    task_id: card.task_id,
    open_parents: card.tally.open_parents,
    session: card.session(),
    idempotency_key: card.metadata.automation.idempotency_key,
    tenant: card.metadata.automation.tenant,
    due_at: card.due_at(now),
    finding_at: card.first_finding_at(),
    slot_owner: card.slot().map(|(owner, _)| owner),
    slot_until: card.slot().map(|(_, until)| until),
    tally: Json(&card.tally),
    claim: sparse(&card.metadata.claim),
    attempt: sparse(&card.attempt),
    worker_protocol: sparse(&card.metadata.worker_protocol),
    stale: sparse(&card.metadata.stale),
    diagnostics: sparse(&card.metadata.diagnostics),
    automation: sparse(&card.metadata.automation),
    source_url: card.source_url,
    notes: card.notes,
}

impl Tx<'_> {
    /// A card that is out of reach is not found, exactly as one that does not exist.
    pub fn card(&self, id: &CardId) -> Result<Card> {
        self.find_card(id)?.ok_or_else(|| Error::not_found("Card", id))
    }

    pub fn find_card(&self, id: &CardId) -> Result<Option<Card>> {
        self.if_reached(self.one(select_card!("WHERE id = :id"), named_params! { ":id": id }, read_card)?)
    }

    pub(crate) fn if_reached(&self, card: Option<Card>) -> Result<Option<Card>> {
        match card {
            Some(card) if self.reaches(card.row, &card.board)? => Ok(Some(card)),
            _ => Ok(None),
        }
    }

    pub(crate) fn card_at(&self, row: i64) -> Result<Card> {
        self.one(
            select_card!("WHERE row = :row"),
            named_params! { ":row": row },
            read_card,
        )?
        .ok_or_else(|| dangling(row))
    }

    pub(crate) fn summary_at(&self, row: i64) -> Result<Summary> {
        // For a list after `IN`, SQLite would build a table at every call, which doubles the time of a `list`.
        let sql = "SELECT id, board, title, status, priority, labels, agent_id, position, updated_at,
                          archived_at IS NOT NULL, open_parents,
                          iif(status = 'review', landing_at IS NOT NULL AND archived_at IS NULL, 0),
                          iif(status = 'todo' OR status = 'scheduled' OR status = 'ready', queued_at IS NOT NULL, 0),
                          coalesce(status_changed_at, completed_at, created_at)
                   FROM cards WHERE row = :row";
        self.one(sql, named_params! { ":row": row }, read_summary)?
            .ok_or_else(|| dangling(row))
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
        self.write_row(
            INSERT_CARD,
            card,
            named_params! { ":id": card.id, ":board": card.board },
        )?;
        card.row = self.connection.last_insert_rowid();
        self.reindex(None, Some(card))
    }

    /// Stores `card` in place of `before`, as read in this transaction. It logs no event and sets no time.
    pub fn update_card(&self, before: &Card, card: &Card) -> Result<()> {
        self.write_row(UPDATE_CARD, card, named_params! { ":row": card.row })?;
        if card.board != before.board {
            self.grant().scope(Some(&card.board))?;
            self.run(
                "UPDATE cards SET board = :board WHERE row = :row",
                named_params! { ":board": card.board, ":row": card.row },
            )?;
        }
        if before.metadata.claim.is_some() && card.metadata.claim.is_none() {
            self.delete_claim_key(card)?;
        }
        if (&before.title, &before.notes, &before.labels, &before.board)
            != (&card.title, &card.notes, &card.labels, &card.board)
        {
            self.index_text(card)?;
        }
        self.reindex(Some(before), Some(card))
    }

    /// Removes the card with all that it owns. Links that point to it are the caller's to remove first.
    pub fn delete_card(&self, card: &Card) -> Result<()> {
        self.log_deletion(card)?;
        self.reindex(Some(card), None)?;
        self.unindex_text(card)?;
        self.run(
            "DELETE FROM subscriptions WHERE card_id = :id",
            named_params! { ":id": &card.id },
        )?;
        self.run("DELETE FROM cards WHERE row = :row", named_params! { ":row": card.row })
            .map(drop)
    }

    /// `rest` holds the parameters that `sql` has beside the saved columns.
    fn write_row(&self, sql: &str, card: &Card, rest: &[(&str, &dyn ToSql)]) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        bind_saved_columns(&mut statement, card, self.now())?;
        for &(name, value) in rest {
            statement.raw_bind_parameter(name, value)?;
        }
        Ok(statement.raw_execute().map(drop)?)
    }
}
