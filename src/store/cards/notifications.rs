//! Notifications and the subscriptions that read them by cursor.

use rusqlite::params;

use crate::model::{BoardId, Card, CardId, Millis, Notification, Result, Subscription};
use crate::store::engine::{Columns, Tx, WriteTx, sparse};

pub struct NotificationFilter<'a> {
    /// Wins over `board`.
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

/// The notifications after a cursor, among those that `$place` selects with `?1`.
macro_rules! unread {
    ($place:literal) => {
        select_notification!(
            "WHERE ",
            $place,
            " AND (rank, n.id) > (?2, ?3) AND (?4 IS NULL OR n.session_key = ?4) AND (?5 IS NULL OR n.run_id = ?5)
              AND (?6 IS NULL OR kind IN (SELECT value FROM json_each(?6)))
              ORDER BY rank, n.id LIMIT ?7"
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

/// A sequence is at least its time in microseconds, so that time stands in where there is none.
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
        let sql = select_notification!("WHERE card = ? ORDER BY rank DESC, n.id DESC LIMIT ?");
        let mut notifications = self.all(sql, params![card.row, limit], read_notification)?;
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
            (Some(card), _) => (unread!("card = ?1"), &card.row),
            (None, Some(board)) => (unread!("n.board = ?1"), board),
            (None, None) => (unread!("?1"), &true),
        };
        let subscription = filter.subscription;
        let values = params![
            place,
            subscription.map_or(i64::MIN, cursor_rank),
            subscription
                .and_then(|subscription| subscription.last_event_id.as_deref())
                .unwrap_or(""),
            subscription.and_then(|subscription| subscription.session_key.as_deref()),
            subscription.and_then(|subscription| subscription.run_id.as_deref()),
            subscription.and_then(|subscription| sparse(&subscription.event_kinds)),
            limit,
        ];
        self.all(sql, values, read_notification)
    }

    pub fn subscription(&self, id: &str) -> Result<Option<Subscription>> {
        let found = self.one(select_subscription!("WHERE id = ?"), [id], read_subscription)?;
        Ok(found.filter(|subscription| self.grant().sees(&subscription.board_id)))
    }

    /// Oldest first.
    pub fn subscriptions(&self, board: Option<&BoardId>, card: Option<&CardId>) -> Result<Vec<Subscription>> {
        let sql = select_subscription!(
            "WHERE (?1 IS NULL OR board = ?1) AND (?2 IS NULL OR card_id = ?2) ORDER BY created_at, rowid"
        );
        self.all(sql, params![self.grant().scope(board)?, card], read_subscription)
    }

    pub fn count_subscriptions(&self) -> Result<i64> {
        Ok(self.number("SELECT count(*) FROM subscriptions", [])?.unwrap_or(0))
    }
}

impl WriteTx<'_> {
    /// A sequence after every one so far, whatever the clock has done.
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
        let sql = "INSERT INTO notifications (rank, id, card, board, kind, created_at, sequence, message, session_key, run_id)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
        let values = params![
            rank,
            id,
            card.row,
            card.board,
            kind,
            created_at,
            sequence,
            message,
            session_key,
            run_id
        ];
        card.tally.notifications += self.run(sql, values)? as u32;
        self.keep_sequences_above(rank)
    }

    pub fn save_subscription(&self, subscription: &Subscription) -> Result<()> {
        self.grant().scope(Some(&subscription.board_id))?;
        let sql =
            "INSERT INTO subscriptions (id, board, card_id, session_key, run_id, target, event_kinds, last_event_at,
                                              last_event_id, last_event_sequence, created_at, updated_at)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
                   ON CONFLICT (id) DO UPDATE
                   SET last_event_at = ?8, last_event_id = ?9, last_event_sequence = ?10, updated_at = ?12";
        let values = params![
            subscription.id,
            subscription.board_id,
            subscription.card_id,
            subscription.session_key,
            subscription.run_id,
            subscription.target,
            sparse(&subscription.event_kinds),
            subscription.last_event_at,
            subscription.last_event_id,
            subscription.last_event_sequence,
            subscription.created_at,
            subscription.updated_at,
        ];
        self.run(sql, values)?;
        // An imported cursor may come from a clock that ran ahead of ours.
        self.keep_sequences_above(cursor_rank(subscription))
    }

    pub fn delete_subscription(&self, subscription: &Subscription) -> Result<()> {
        self.run("DELETE FROM subscriptions WHERE id = ?", [&subscription.id])
            .map(drop)
    }

    fn keep_sequences_above(&self, rank: i64) -> Result<()> {
        self.run(
            "UPDATE counters SET value = ?1 WHERE name = 'notification' AND value < ?1",
            [rank],
        )
        .map(drop)
    }
}
