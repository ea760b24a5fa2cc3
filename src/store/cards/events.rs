//! The event log, read by card for its history and by cursor for everything that follows the board.

use rusqlite::named_params;

use crate::model::{BoardId, Card, ChannelId, Ending, Event, EventKind, LoggedEvent, Result, new_id};
use crate::store::engine::{Columns, Tx, WriteTx};

/// The columns that [`Tx::read_event`] reads, followed by the rest of a query.
macro_rules! select_event {
    ($rest:literal) => {
        concat!(
            "SELECT kind, events.id, at, from_status, to_status, events.session_key, events.run_id, actor_id,
                    actor_name, detail, ending",
            $rest
        )
    };
}

/// The newest of a card's last 200 events that passes a test. For a list after `IN`, SQLite would build a table.
macro_rules! select_recent {
    ($columns:literal, $test:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM (
                 SELECT sequence, from_status, to_status, ending, imported, detail FROM events
                 WHERE card = :card ORDER BY sequence DESC LIMIT 200
             ) WHERE ",
            $test,
            " ORDER BY sequence DESC LIMIT 1"
        )
    };
}

impl Tx<'_> {
    fn read_event(&self, columns: &mut Columns) -> rusqlite::Result<Event> {
        let event = Event {
            kind: columns.next()?,
            id: columns.next()?,
            at: columns.next()?,
            from_status: columns.next()?,
            to_status: columns.next()?,
            session_key: columns.next()?,
            run_id: columns.next()?,
            actor: columns.actor()?,
            detail: columns.next()?,
            ending: columns.next()?,
        };
        Ok(if self.grant().sees_replaced_text() {
            event
        } else {
            event.without_replaced_text()
        })
    }

    /// The card's newest `limit` events, after leaving out the newest `skip`, oldest first.
    pub fn events(&self, card: &Card, skip: u32, limit: u32) -> Result<Vec<Event>> {
        self.events_of_kind(card, skip, limit, |_| true)
    }

    /// Those of [`Self::events`] whose kind is wanted.
    pub fn events_of_kind(
        &self,
        card: &Card,
        skip: u32,
        limit: u32,
        is_wanted: fn(EventKind) -> bool,
    ) -> Result<Vec<Event>> {
        let sql = select_event!(" FROM events WHERE card = :card ORDER BY sequence DESC LIMIT :limit OFFSET :skip");
        let mut events = Vec::new();
        self.all(
            sql,
            named_params! { ":card": card.row, ":limit": limit, ":skip": skip },
            |columns| {
                if is_wanted(columns.peek()?) {
                    events.push(self.read_event(columns)?);
                }
                Ok(())
            },
        )?;
        events.reverse();
        Ok(events)
    }

    /// The card's first `limit` events after `cursor`.
    pub fn events_since(&self, card: &Card, cursor: i64, limit: u32) -> Result<Vec<Event>> {
        let sql =
            select_event!(" FROM events WHERE card = :card AND sequence > :cursor ORDER BY sequence LIMIT :limit");
        self.all(
            sql,
            named_params! { ":card": card.row, ":cursor": cursor, ":limit": limit },
            |columns| self.read_event(columns),
        )
    }

    /// The summary or reason with which the card came to its column, if that was within its last 200 events.
    pub fn reason_for_status(&self, card: &Card) -> Result<Option<String>> {
        Ok(self.arrival_of(card)?.1)
    }

    /// As [`Self::reason_for_status`], after the ending that took it there.
    pub fn arrival_of(&self, card: &Card) -> Result<(Option<Ending>, Option<String>)> {
        let sql = select_recent!(
            "ending, detail",
            "from_status <> to_status OR (ending <> 'landed' AND ending <> 'not_landed')"
        );
        let read = |columns: &mut Columns| Ok((columns.next()?, columns.next()?));
        Ok(self
            .one(sql, named_params! { ":card": card.row }, read)?
            .unwrap_or_default())
    }

    /// What was said when work on the card last ended. An earlier attempt's summary never stands in for it.
    pub fn result_of(&self, card: &Card) -> Result<Option<String>> {
        let sql = select_recent!(
            "detail",
            "(ending <> 'landed' AND ending <> 'not_landed')
             OR (from_status = 'running' AND to_status <> 'running' AND NOT imported)"
        );
        let last = self.one(sql, named_params! { ":card": card.row }, |columns| columns.next())?;
        Ok(last.unwrap_or_else(|| card.metadata.automation.summary.clone()))
    }

    /// Whether `board` has been told of `subject` on this occasion.
    pub fn is_announced(&self, board: &BoardId, subject: &str, occasion: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM announcements WHERE board = :board AND subject = :subject AND occasion = :occasion";
        let values = named_params! { ":board": board, ":subject": subject, ":occasion": occasion };
        Ok(self.number(sql, values)?.is_some())
    }

    /// The end of the log: a cursor from which only later events are read.
    pub fn last_event(&self) -> Result<i64> {
        Ok(self.number("SELECT max(sequence) FROM events", [])?.unwrap_or(0))
    }

    /// Up to `limit` events after `cursor`, in order. Fewer than `limit` means that the log was read to its end.
    pub fn events_after(&self, cursor: i64, limit: u32) -> Result<Vec<LoggedEvent>> {
        let sql = select_event!(
            ", sequence, cards.id, events.board, origin, imported FROM events LEFT JOIN cards ON row = card
             WHERE sequence > :cursor AND (:board IS NULL OR events.board = :board) ORDER BY sequence LIMIT :limit"
        );
        self.all(
            sql,
            named_params! { ":cursor": cursor, ":board": self.grant().scope(None)?, ":limit": limit },
            |columns| {
                Ok(LoggedEvent {
                    event: self.read_event(columns)?,
                    sequence: columns.next()?,
                    card: columns.next()?,
                    board: columns.next()?,
                    origin: columns.next()?,
                    imported: columns.next()?,
                })
            },
        )
    }
}

impl WriteTx<'_> {
    /// An event of `kind` that happens now, by this transaction's actor, in the card's session and run.
    pub fn new_event(&self, card: &Card, kind: EventKind) -> Event {
        Event {
            id: new_id(),
            kind,
            at: self.now(),
            from_status: None,
            to_status: None,
            session_key: card.session().map(str::to_owned),
            run_id: card.run().map(str::to_owned),
            actor: Some(self.grant().actor().clone()),
            detail: None,
            ending: None,
        }
    }

    /// Whether `board` had not been told of `subject` on this occasion until now.
    pub fn mark_announced(&self, board: &BoardId, subject: &str, occasion: &str) -> Result<bool> {
        let sql = "INSERT INTO announcements (board, subject, occasion) VALUES (:board, :subject, :occasion)
                   ON CONFLICT DO UPDATE SET occasion = :occasion WHERE occasion <> :occasion";
        Ok(self.run(
            sql,
            named_params! { ":board": board, ":subject": subject, ":occasion": occasion },
        )? > 0)
    }

    /// Logs `event`. The caller counts it in the card's tally.
    pub fn log_event(&self, card: &Card, event: &Event) -> Result<()> {
        self.insert_event(Some(card.row), &card.board, event, self.grant().origin(), false)
    }

    /// As [`Self::log_event`], for an imported event. It causes no notice.
    pub fn log_imported_event(&self, card: &Card, event: &Event) -> Result<()> {
        self.insert_event(Some(card.row), &card.board, event, None, true)
    }

    /// If the card's last event is a heartbeat, updates its time and returns true. This keeps a long run from filling
    /// the history with heartbeats.
    pub fn extend_heartbeat(&self, card: &Card) -> Result<bool> {
        let sql = "UPDATE events SET at = :now WHERE kind = :kind AND sequence = (SELECT max(sequence)
                   FROM events WHERE card = :card)";
        Ok(self.run(
            sql,
            named_params! { ":now": self.now(), ":kind": EventKind::Heartbeat, ":card": card.row },
        )? > 0)
    }

    pub(crate) fn log_deletion(&self, card: &Card) -> Result<()> {
        let event = Event {
            detail: Some(card.id.to_string()),
            ..self.new_event(card, EventKind::Deleted)
        };
        self.insert_event(None, &card.board, &event, self.grant().origin(), false)
    }

    fn insert_event(
        &self,
        card: Option<i64>,
        board: &BoardId,
        event: &Event,
        origin: Option<&ChannelId>,
        imported: bool,
    ) -> Result<()> {
        let sql = "INSERT INTO events (card, board, id, kind, at, from_status, to_status, session_key, run_id,
                                       actor_id, actor_name, origin, imported, detail, ending)
                   VALUES (:card, :board, :id, :kind, :at, :from_status, :to_status, :session_key, :run_id,
                           :actor_id, :actor_name, :origin, :imported, :detail, :ending)";
        let values = named_params! {
            ":card": card,
            ":board": board,
            ":id": event.id,
            ":kind": event.kind,
            ":at": event.at,
            ":from_status": event.from_status,
            ":to_status": event.to_status,
            ":session_key": event.session_key,
            ":run_id": event.run_id,
            ":actor_id": event.actor.as_ref().map(|actor| &actor.id),
            ":actor_name": event.actor.as_ref().map(|actor| &actor.name),
            ":origin": origin,
            ":imported": imported,
            ":detail": event.detail,
            ":ending": event.ending,
        };
        self.run(sql, values).map(drop)
    }
}
