//! Notifications and the subscriptions that read them by cursor.

use rusqlite::named_params;

use crate::model::{BoardId, Card, CardId, Millis, Notification, Result, Subscription};
use crate::store::engine::{Columns, Tx, WriteTx, sparse};

pub struct NotificationFilter<'a> {
    /// If this is set, `board` is ignored.
    pub card: Option<&'a CardId>,
    pub board: Option<&'a BoardId>,
    /// Narrows by its session, run and kinds, and starts after its cursor.
    pub subscription: Option<&'a Subscription>,
}

/// The columns that [`read_notification`] reads, followed by the rest of a query.
macro_rules! select_notification {
    ($($rest:expr),+) => {
        concat!(
            "SELECT n.id, kind, cards.id, n.created_at, sequence, message, n.session_key, n.run_id
             FROM notifications AS n CROSS JOIN cards ON row = card ",
            $($rest),+
        )
    };
}

/// The notifications after a cursor, among those that `$place` selects with `:place`.
macro_rules! unread {
    ($place:literal) => {
        select_notification!(
            "WHERE ",
            $place,
            " AND (rank, n.id) > (:rank, :id) AND (:session_key IS NULL OR n.session_key = :session_key)
             AND (:run_id IS NULL OR n.run_id = :run_id)
              AND (:kinds IS NULL OR kind IN (SELECT value FROM json_each(:kinds)))
              ORDER BY rank, n.id LIMIT :limit"
        )
    };
}

fn read_notification(columns: &mut Columns) -> rusqlite::Result<Notification> {
    Ok(Notification {
        id: columns.next()?,
        kind: columns.next()?,
        card_id: columns.next()?,
        created_at: columns.next()?,
        sequence: columns.next()?,
        message: columns.next()?,
        session_key: columns.next()?,
        run_id: columns.next()?,
    })
}

/// The columns that [`read_subscription`] reads, followed by the rest of a query.
macro_rules! select_subscription {
    ($rest:literal) => {
        concat!(
            "SELECT id, board, card_id, session_key, run_id, target, event_kinds, last_event_at, last_event_id,
                    last_event_sequence, created_at, updated_at
             FROM subscriptions ",
            $rest
        )
    };
}

fn read_subscription(columns: &mut Columns) -> rusqlite::Result<Subscription> {
    Ok(Subscription {
        id: columns.next()?,
        board_id: columns.next()?,
        card_id: columns.next()?,
        session_key: columns.next()?,
        run_id: columns.next()?,
        target: columns.next()?,
        event_kinds: columns.sparse()?,
        last_event_at: columns.next()?,
        last_event_id: columns.next()?,
        last_event_sequence: columns.next()?,
        created_at: columns.next()?,
        updated_at: columns.next()?,
    })
}

/// What notifications are sorted by: the sequence or, if there is none, the time in microseconds. A sequence is never
/// less than that time.
fn rank(sequence: Option<i64>, at: Millis) -> i64 {
    sequence.unwrap_or(at.saturating_mul(1000))
}

fn cursor_rank(subscription: &Subscription) -> i64 {
    rank(
        subscription.last_event_sequence,
        subscription.last_event_at.unwrap_or(-1),
    )
}

impl Tx<'_> {
    /// The card's newest `limit` notifications, oldest first.
    pub(crate) fn notifications_of(&self, card: &Card, limit: u32) -> Result<Vec<Notification>> {
        if card.tally.notifications == 0 {
            return Ok(Vec::new());
        }
        let sql = select_notification!("WHERE card = :card ORDER BY rank DESC, n.id DESC LIMIT :limit");
        let mut notifications = self.all(
            sql,
            named_params! { ":card": card.row, ":limit": limit },
            read_notification,
        )?;
        notifications.reverse();
        Ok(notifications)
    }

    /// The oldest `limit` notifications that pass `filter`.
    pub fn notifications(&self, filter: &NotificationFilter, limit: u32) -> Result<Vec<Notification>> {
        let board = self.grant().scope(filter.board)?;
        let card = match filter.card.map(|id| self.find_card(id)).transpose()? {
            Some(None) => return Ok(Vec::new()),
            found => found.flatten(),
        };
        let (sql, place): (_, &dyn rusqlite::ToSql) = match (&card, &board) {
            (Some(card), _) => (unread!("card = :place"), &card.row),
            (None, Some(board)) => (unread!("n.board = :place"), board),
            (None, None) => (unread!(":place"), &true),
        };
        let subscription = filter.subscription;
        let values = named_params! {
            ":place": place,
            ":rank": subscription.map_or(i64::MIN, cursor_rank),
            ":id": subscription.and_then(|subscription| subscription.last_event_id.as_deref()).unwrap_or(""),
            ":session_key": subscription.and_then(|subscription| subscription.session_key.as_deref()),
            ":run_id": subscription.and_then(|subscription| subscription.run_id.as_deref()),
            ":kinds": subscription.and_then(|subscription| sparse(&subscription.event_kinds)),
            ":limit": limit,
        };
        self.all(sql, values, read_notification)
    }

    pub fn subscription(&self, id: &str) -> Result<Option<Subscription>> {
        let found = self.one(
            select_subscription!("WHERE id = :id"),
            named_params! { ":id": id },
            read_subscription,
        )?;
        Ok(found.filter(|subscription| self.grant().sees(&subscription.board_id)))
    }

    /// Oldest first.
    pub fn subscriptions(&self, board: Option<&BoardId>, card: Option<&CardId>) -> Result<Vec<Subscription>> {
        let sql = select_subscription!(
            "WHERE (:board IS NULL OR board = :board) AND (:card_id IS NULL OR card_id = :card_id)
             ORDER BY created_at, rowid"
        );
        self.all(
            sql,
            named_params! { ":board": self.grant().scope(board)?, ":card_id": card },
            read_subscription,
        )
    }

    pub fn count_subscriptions(&self) -> Result<i64> {
        Ok(self.number("SELECT count(*) FROM subscriptions", [])?.unwrap_or(0))
    }
}

impl WriteTx<'_> {
    /// A sequence number higher than all earlier ones, even if the clock has gone back.
    pub fn next_notification_sequence(&self) -> Result<i64> {
        let last = self
            .number("SELECT value FROM counters WHERE name = 'notification'", [])?
            .unwrap_or(0);
        Ok(last.saturating_add(1).max(rank(None, self.now())))
    }

    /// Stores it and counts it in the card's tally, which the caller then saves.
    pub fn insert_notification(&self, card: &mut Card, notification: &Notification) -> Result<()> {
        let Notification {
            id,
            kind,
            created_at,
            sequence,
            message,
            session_key,
            run_id,
            card_id: _,
        } = notification;
        let rank = rank(*sequence, *created_at);
        let sql = "INSERT INTO notifications (rank, id, card, board, kind, created_at, sequence, message, session_key,
                   run_id)
                   VALUES (:rank, :id, :card, :board, :kind, :created_at, :sequence, :message, :session_key,
                       :run_id) ON CONFLICT DO NOTHING";
        let values = named_params! {
            ":rank": rank,
            ":id": id,
            ":card": card.row,
            ":board": card.board,
            ":kind": kind,
            ":created_at": created_at,
            ":sequence": sequence,
            ":message": message,
            ":session_key": session_key,
            ":run_id": run_id,
        };
        card.tally.notifications += self.run(sql, values)? as u32;
        self.keep_sequences_above(rank)
    }

    pub fn save_subscription(&self, subscription: &Subscription) -> Result<()> {
        self.grant().scope(Some(&subscription.board_id))?;
        let sql =
            "INSERT INTO subscriptions (id, board, card_id, session_key, run_id, target, event_kinds, last_event_at,
                                              last_event_id, last_event_sequence, created_at, updated_at)
                   VALUES (:id, :board, :card_id, :session_key, :run_id, :target, :event_kinds, :last_event_at,
                       :last_event_id, :last_event_sequence, :created_at, :updated_at)
                   ON CONFLICT (id) DO UPDATE
                   SET last_event_at = :last_event_at, last_event_id = :last_event_id,
                       last_event_sequence = :last_event_sequence, updated_at = :updated_at";
        let values = named_params! {
            ":id": subscription.id,
            ":board": subscription.board_id,
            ":card_id": subscription.card_id,
            ":session_key": subscription.session_key,
            ":run_id": subscription.run_id,
            ":target": subscription.target,
            ":event_kinds": sparse(&subscription.event_kinds),
            ":last_event_at": subscription.last_event_at,
            ":last_event_id": subscription.last_event_id,
            ":last_event_sequence": subscription.last_event_sequence,
            ":created_at": subscription.created_at,
            ":updated_at": subscription.updated_at,
        };
        self.run(sql, values)?;
        // An imported cursor may come from a clock that ran ahead of ours.
        self.keep_sequences_above(cursor_rank(subscription))
    }

    pub fn delete_subscription(&self, subscription: &Subscription) -> Result<()> {
        self.run(
            "DELETE FROM subscriptions WHERE id = :id",
            named_params! { ":id": &subscription.id },
        )
        .map(drop)
    }

    fn keep_sequences_above(&self, rank: i64) -> Result<()> {
        self.run(
            "UPDATE counters SET value = :rank WHERE name = 'notification' AND value < :rank",
            named_params! { ":rank": rank },
        )
        .map(drop)
    }
}
