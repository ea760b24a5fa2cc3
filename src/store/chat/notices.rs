//! The queue of notices for each destination in chat.

use rusqlite::named_params;

use super::places::{Destination, Posted};
use crate::model::{Access, Card, CardId, Ending, Millis, Result, Status, names};
use crate::store::engine::{Json, Tx, WriteTx};

names! {
    /// One of a destination's queues. Each keeps its own order.
    pub enum Lane("lane") {
        /// Notices that need a person.
        Question = "question",
        /// Notices of finished cards.
        Result = "result",
        /// Posted notices that are out of date.
        Edit = "edit",
    }
}

/// A notice that has not been posted yet, or whose posted message needs an edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DueNotice {
    pub event: i64,
    pub event_id: String,
    pub card: CardId,
    /// The status that the card moved to, if that is the news.
    pub status: Option<Status>,
    pub ending: Option<Ending>,
    /// When the event happened.
    pub at: Millis,
    pub queued_at: Millis,
    pub digest: Option<String>,
    pub posted: Option<Posted>,
}

/// What one destination has not been told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backlog {
    pub destination: Destination,
    pub notices: u64,
    pub oldest: Millis,
    /// Why the last try failed. Absent if there has been none.
    pub problem: Option<String>,
}

impl Tx<'_> {
    /// The last event that has been considered for notices. `None` until a bot has run.
    pub fn notice_cursor(&self) -> Result<Option<i64>> {
        self.number("SELECT after_event FROM notice_cursor", [])
    }

    pub fn lanes_with_due_notices(&self) -> Result<Vec<(Destination, Lane)>> {
        self.grant().require(Access::Owner)?;
        let sql = "SELECT DISTINCT destination, lane FROM notices INDEXED BY notices_due WHERE shown < wanted";
        self.all(sql, [], |columns| {
            Ok((columns.json()?, columns.text()?.parse().unwrap_or(Lane::Question)))
        })
    }

    /// Oldest first.
    pub fn due_notices(&self, destination: &Destination, lane: Lane, limit: u32) -> Result<Vec<DueNotice>> {
        self.grant().require(Access::Owner)?;
        let sql = "SELECT event, events.id, cards.id, to_status, ending, at, notices.queued_at, digest, posted
                   FROM notices INDEXED BY notices_due JOIN events ON sequence = event JOIN cards ON row = notices.card
                   WHERE destination = :destination AND lane = :lane AND shown < wanted ORDER BY event LIMIT :limit";
        self.all(
            sql,
            named_params! { ":destination": Json(destination), ":lane": lane.as_str(), ":limit": limit },
            |columns| {
                Ok(DueNotice {
                    event: columns.next()?,
                    event_id: columns.next()?,
                    card: columns.next()?,
                    status: columns.next()?,
                    ending: columns.next()?,
                    at: columns.next()?,
                    queued_at: columns.next()?,
                    digest: columns.next()?,
                    posted: columns.sparse()?,
                })
            },
        )
    }

    /// Whether a message about `card` is waiting to be sent or could still be added to.
    pub fn has_notices(&self, card: &Card) -> Result<bool> {
        Ok(self
            .number(
                "SELECT 1 FROM notices WHERE card = :card",
                named_params! { ":card": card.row },
            )?
            .is_some())
    }

    /// For `doctor`.
    pub fn undelivered_notices(&self) -> Result<Vec<Backlog>> {
        self.grant().require(Access::Owner)?;
        let sql = "SELECT destination, count(*), min(queued_at), max(problem) FROM notices
                   WHERE shown < wanted AND posted IS NULL GROUP BY destination";
        self.all(sql, [], |columns| {
            Ok(Backlog {
                destination: columns.json()?,
                notices: columns.next::<i64>()?.unsigned_abs(),
                oldest: columns.next()?,
                problem: columns.next()?,
            })
        })
    }
}

impl WriteTx<'_> {
    pub fn set_notice_cursor(&self, after_event: i64) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO notice_cursor VALUES (0, :after_event)",
            named_params! { ":after_event": after_event },
        )
        .map(drop)
    }

    /// Does nothing if the event's card has been deleted since it was read.
    pub fn queue_notice(&self, destination: &Destination, event: i64) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO notices (destination, event, card, queued_at, wanted, lane)
                   SELECT :destination, sequence, card, :now, sequence, iif(to_status = 'done', 'result', 'question')
                   FROM events WHERE sequence = :event";
        self.run(
            sql,
            named_params! { ":destination": Json(destination), ":now": self.now(), ":event": event },
        )
        .map(drop)
    }

    /// Marks the notices for the same card and run as `event` as needing an edit to show that event.
    pub fn want_late_facts(&self, event: i64) -> Result<()> {
        let sql = "UPDATE notices SET wanted = late.sequence FROM events AS late, events AS told
                   WHERE late.sequence = :event AND notices.card = late.card AND told.sequence = notices.event
                     AND told.run_id = late.run_id AND wanted < late.sequence";
        self.run(sql, named_params! { ":event": event }).map(drop)
    }

    /// Marks the notices that asked for a person before `event` as needing an edit, to say that their card has moved on.
    pub fn want_moved_on(&self, event: i64) -> Result<()> {
        let sql = "UPDATE notices SET wanted = :event WHERE card = (SELECT card FROM events WHERE sequence = :event)
                   AND event < :event AND wanted < :event
                   AND (SELECT to_status FROM events WHERE sequence = event) IN ('review', 'blocked')";
        self.run(sql, named_params! { ":event": event }).map(drop)
    }

    pub fn join_digest(&self, destination: &Destination, event: i64, digest: &str) -> Result<()> {
        let sql = "UPDATE notices SET digest = :digest WHERE destination = :destination AND event = :event";
        self.run(
            sql,
            named_params! { ":digest": digest, ":destination": Json(destination), ":event": event },
        )
        .map(drop)
    }

    /// Records that `posted` shows the log up to `shown`, and keeps it for later facts.
    pub fn notice_shown(&self, destination: &Destination, event: i64, posted: &Posted, shown: i64) -> Result<()> {
        let sql = "UPDATE notices SET posted = :posted, shown = :shown, lane = 'edit', problem = NULL
                   WHERE destination = :destination AND event = :event";
        self.run(
            sql,
            named_params! {
                ":posted": Json(posted),
                ":shown": shown,
                ":destination": Json(destination),
                ":event": event,
            },
        )
        .map(drop)
    }

    pub fn close_notice(&self, destination: &Destination, event: i64) -> Result<()> {
        let sql = "DELETE FROM notices WHERE destination = :destination AND event = :event";
        self.run(
            sql,
            named_params! { ":destination": Json(destination), ":event": event },
        )
        .map(drop)
    }

    pub fn note_notice_problem(&self, destination: &Destination, event: i64, problem: &str) -> Result<()> {
        let sql = "UPDATE notices SET problem = :problem WHERE destination = :destination AND event = :event
                   AND problem IS NOT :problem";
        self.run(
            sql,
            named_params! { ":problem": problem, ":destination": Json(destination), ":event": event },
        )
        .map(drop)
    }

    /// Forgets the posted notices that were queued before `instant`. Their messages are not edited again.
    pub fn forget_posted_notices(&self, instant: Millis) -> Result<()> {
        self.run(
            "DELETE FROM notices WHERE posted IS NOT NULL AND queued_at < :instant",
            named_params! { ":instant": instant },
        )
        .map(drop)
    }
}
