//! Follows the event log, and records who is owed a notice of what.

use std::convert::Infallible;

use super::news::{News, moves_on, people_to_tell};
use crate::auth::Gate;
use crate::chat::outbox::audience::Audience;
use crate::chat::outbox::jobs::Pauses;
use crate::chat::outbox::service::Outbox;
use crate::model::{EventKind, HOUR, LoggedEvent, Millis, Result};
use crate::store::{Destination, Tx};

/// Events read at a time, so that a large import does not hold up everything else.
const BATCH: u32 = 256;
/// While there is no news, the cursor is stored only once it is this many events behind.
const MAX_CURSOR_LAG: i64 = 20_000;
/// How long a posted notice can still be edited, to add a worker's cost or to say that its card has moved on.
const KEPT_FOR_LATE_FACTS: Millis = 7 * 24 * HOUR;

#[derive(Default)]
struct Owed {
    notices: Vec<(Destination, i64)>,
    late_facts: Vec<i64>,
    moves: Vec<i64>,
}

struct LogPosition {
    read: i64,
    stored: i64,
}

impl Outbox {
    /// Runs once for all platforms.
    pub(crate) async fn queue_notices(&self) -> Infallible {
        let mut pauses = Pauses::default();
        loop {
            let Err(error) = self.follow_log(&mut pauses).await;
            tracing::warn!(%error, "could not queue notices; trying again");
            pauses.after(&error.into()).await;
        }
    }

    async fn follow_log(&self, pauses: &mut Pauses) -> Result<Infallible> {
        let mut changes = self.changes();
        let mut cursor = self.resume().await?;
        *pauses = Pauses::default();
        loop {
            if self.queue_batch(&mut cursor).await? {
                tokio::task::yield_now().await;
            } else {
                changes.next().await;
            }
        }
    }

    async fn resume(&self) -> Result<LogPosition> {
        let channels = self
            .gate()
            .people()
            .configured_channels()
            .iter()
            .map(|channel| (channel.id.clone(), channel.board.clone()));
        let (channels, started_after) = (channels.collect::<Vec<_>>(), self.started_after);
        self.write(move |tx| {
            tx.set_configured_channels(&channels, started_after)?;
            let stored = match tx.notice_cursor()? {
                Some(stored) => stored,
                None => tx.set_notice_cursor(started_after).map(|()| started_after)?,
            };
            Ok(LogPosition { read: stored, stored })
        })
        .await
    }

    /// Returns whether there may be more to read.
    async fn queue_batch(&self, cursor: &mut LogPosition) -> Result<bool> {
        let mut owed = Owed::default();
        let (events, has_more) = self.read(|tx| {
            let mut events = tx.events_after(cursor.read, BATCH)?;
            let has_more = events.len() == BATCH as usize;
            // What happened at one instant may share a message, so it goes whole into the next batch.
            if has_more && let Some(end) = events.windows(2).rposition(|pair| pair[0].event.at != pair[1].event.at) {
                events.truncate(end + 1);
            }
            events
                .iter()
                .try_for_each(|event| owed.consider(tx, self.gate(), event))?;
            Ok((events, has_more))
        })?;
        let read = events.last().map_or(cursor.read, |last| last.sequence);
        let has_news = events.iter().any(News::is_news) || !owed.late_facts.is_empty() || !owed.moves.is_empty();
        if has_news || read - cursor.stored > MAX_CURSOR_LAG {
            self.write(move |tx| {
                owed.notices
                    .iter()
                    .try_for_each(|(to, event)| tx.queue_notice(to, *event))?;
                owed.late_facts
                    .iter()
                    .try_for_each(|event| tx.want_late_facts(*event))?;
                owed.moves.iter().try_for_each(|event| tx.want_moved_on(*event))?;
                tx.forget_posted_notices(tx.now() - KEPT_FOR_LATE_FACTS)?;
                tx.set_notice_cursor(read)
            })
            .await?;
            cursor.stored = read;
            self.notices_queued.send_replace(());
        }
        cursor.read = read;
        Ok(has_more)
    }
}

impl Owed {
    fn consider(&mut self, tx: &Tx, gate: &Gate, logged: &LoggedEvent) -> Result<()> {
        let is_news = News::is_news(logged);
        let may_bring_facts = logged.event.kind == EventKind::AttemptUpdated && !logged.imported;
        let is_move = moves_on(&logged.event) && !logged.imported;
        let Some(card) = logged.card.as_ref().filter(|_| is_news || may_bring_facts || is_move) else {
            return Ok(());
        };
        let card = tx.card(card)?;
        // A notice that is not queued yet will be written after this, and so with what this says.
        if (is_move || may_bring_facts) && tx.has_notices(&card)? {
            if is_move { &mut self.moves } else { &mut self.late_facts }.push(logged.sequence);
        }
        if !is_news {
            return Ok(());
        }
        let audience = Audience::of(tx, gate, &logged.board)?;
        let channels = audience
            .channels_told_of(logged.sequence)
            .filter(|&it| Some(it) != logged.origin.as_ref());
        let mut people = people_to_tell(tx, &card, &logged.event)?;
        people.retain(|person| audience.needs_direct_messages(person.platform()));
        let destinations = channels
            .cloned()
            .map(Destination::Channel)
            .chain(people.into_iter().map(Destination::Person));
        self.notices.extend(destinations.map(|to| (to, logged.sequence)));
        Ok(())
    }
}
