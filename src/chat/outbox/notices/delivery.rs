//! Posts one destination's notices, in order and once each.
//!
//! Messages go one at a time, so only the first due notice can have been posted without our knowing.
//! Whenever that may be so, we look for it in the channel before sending it.

use super::news::{News, people_to_tell};
use super::{plan, wording};
use crate::chat::outbox::audience::ReadAccess;
use crate::chat::outbox::jobs::{Jobs, Pauses};
use crate::chat::outbox::service::{Outbox, or_nothing};
use crate::chat::platform::{Buttons, Key, Platform, Sent, Undelivered};
use crate::model::{ChatId, HOUR, Millis, Result};
use crate::present::Reply;
use crate::store::{Destination, DueNotice, Posted};

const LOOK_AHEAD: u32 = 200;
/// After this long in a channel that the bot may not post in, or in closed DMs, a notice is no longer news.
const GIVE_UP_AFTER: Millis = 7 * 24 * HOUR;

impl Outbox {
    pub(crate) async fn deliver_notices(&self, platform: &impl Platform) {
        let mut senders = Jobs::new();
        let mut is_start_up = true;
        loop {
            for to in or_nothing(self.read(|tx| tx.destinations_with_due_notices())) {
                let sender = NoticeSender {
                    outbox: self,
                    platform,
                    to: to.clone(),
                    may_be_posted: is_start_up,
                };
                senders.start(to, sender.run());
            }
            is_start_up = false;
            tokio::select! {
                () = self.notices_queued.notified() => {}
                () = senders.one_finished() => {}
            }
        }
    }
}

struct NoticeSender<'a, P> {
    outbox: &'a Outbox,
    platform: &'a P,
    to: Destination,
    may_be_posted: bool,
}

/// A message ready to go.
struct ComposedNotice {
    reply: Reply,
    /// For when the platform will not take `reply`.
    brief: Reply,
    pings: Vec<ChatId>,
    /// The last event when the message was written. `None` if no later event can change it.
    open_after: Option<i64>,
}

impl<P: Platform> NoticeSender<'_, P> {
    /// Returns when nothing more is due.
    async fn run(mut self) {
        let mut pauses = Pauses::default();
        loop {
            match self.deliver_next().await {
                Ok(false) => return,
                Ok(true) => pauses = Pauses::default(),
                Err(failure) => {
                    tracing::warn!(%failure, "a notice for {} is waiting", self.to);
                    pauses.after(&failure).await;
                }
            }
        }
    }

    /// Returns whether anything was due.
    async fn deliver_next(&mut self) -> Sent<bool> {
        let due = self.outbox.read(|tx| tx.due_notices(&self.to, LOOK_AHEAD))?;
        let notices = plan::next_message(due, self.may_be_posted);
        let Some(first) = notices.first() else { return Ok(false) };
        let kept = match self.deliver(first, &notices).await {
            Ok(kept) => kept,
            Err(Undelivered::Deleted) => None,
            Err(failure) if self.should_give_up(first, &failure) => {
                tracing::warn!(%failure, "gave up on a notice for {}", self.to);
                None
            }
            Err(failure) => {
                self.may_be_posted |= matches!(failure, Undelivered::Unavailable(_));
                let (to, event, problem) = (self.to.clone(), first.event, failure.to_string());
                self.outbox
                    .write(move |tx| tx.note_notice_problem(&to, event, &problem))
                    .await?;
                return Err(failure);
            }
        };
        let (to, was_edit) = (self.to.clone(), first.posted.is_some());
        let recorded = self.outbox.write(move |tx| {
            notices.iter().try_for_each(|notice| match &kept {
                Some((posted, shown)) => tx.notice_shown(&to, notice.event, posted, *shown),
                None => tx.close_notice(&to, notice.event),
            })
        });
        self.may_be_posted |= !was_edit;
        recorded.await?;
        self.may_be_posted &= was_edit;
        Ok(true)
    }

    fn should_give_up(&self, notice: &DueNotice, failure: &Undelivered) -> bool {
        let is_hopeless = notice.posted.is_some() || self.outbox.now() - notice.queued_at > GIVE_UP_AFTER;
        is_hopeless && !matches!(failure, Undelivered::Unavailable(_))
    }

    /// Returns the message, and how much of the log it shows, if later facts should be added to it.
    async fn deliver(&self, first: &DueNotice, notices: &[DueNotice]) -> Sent<Option<(Posted, i64)>> {
        if let Some(digest) = first.digest.clone() {
            let (to, events): (_, Vec<_>) = (self.to.clone(), notices.iter().map(|notice| notice.event).collect());
            self.outbox
                .write(move |tx| events.iter().try_for_each(|event| tx.join_digest(&to, *event, &digest)))
                .await?;
        }
        let key = Key::new(&self.to, first.digest.as_ref().unwrap_or(&first.event_id));
        let Some(outgoing) = self.compose(&key, notices).await? else {
            return Ok(None);
        };
        if let Some(posted) = &first.posted {
            self.platform.edit(posted, &outgoing.reply, Buttons::Keep).await?;
            return Ok(outgoing.open_after.map(|shown| (posted.clone(), shown)));
        }
        if self.may_be_posted
            && let Some(posted) = self.platform.find(&self.to, &key, first.queued_at).await?
        {
            // We do not know what the message shows, so it stays due for an edit.
            return Ok(outgoing.open_after.map(|_| (posted, 0)));
        }
        let posted = self.post(&key, &outgoing).await?;
        Ok(outgoing.open_after.map(|shown| (posted, shown)))
    }

    /// If the platform refuses the message, tries it without files and then in brief, so that it does not block the
    /// queue.
    async fn post(&self, key: &Key, outgoing: &ComposedNotice) -> Sent<Posted> {
        let mut outcome = self
            .platform
            .post(&self.to, key, &outgoing.reply, &outgoing.pings)
            .await;
        if matches!(outcome, Err(Undelivered::Forbidden(_) | Undelivered::Unacceptable(_)))
            && !outgoing.reply.files.is_empty()
        {
            outcome = self
                .platform
                .post(&self.to, key, &wording::without_files(&outgoing.reply), &outgoing.pings)
                .await;
        }
        if matches!(outcome, Err(Undelivered::Unacceptable(_))) {
            outcome = self
                .platform
                .post(&self.to, key, &outgoing.brief, &outgoing.pings)
                .await;
        }
        outcome
    }

    /// `None` if the destination may no longer hear of any of these.
    async fn compose(&self, key: &Key, notices: &[DueNotice]) -> Sent<Option<ComposedNotice>> {
        let (loaded, log_end) = self.outbox.read(|tx| {
            let load = |notice: &DueNotice| match tx.events_after(notice.event - 1, 1)?.pop() {
                Some(logged) if logged.sequence == notice.event => News::load(tx, logged),
                _ => Ok(None),
            };
            Ok((
                notices
                    .iter()
                    .filter_map(|it| load(it).transpose())
                    .collect::<Result<Vec<_>>>()?,
                tx.last_event()?,
            ))
        })?;
        let (mut news, mut read_access) = (Vec::new(), ReadAccess::Anywhere);
        for item in loaded {
            if let Some(allowed) = self.read_access_for(&item).await? {
                read_access = allowed;
                news.push(item);
            }
        }
        let (reply, open_after) = match &news[..] {
            [] => return Ok(None),
            [only] if notices.len() == 1 => (
                only.notice_for(read_access),
                only.event.run_id.as_ref().map(|_| log_end),
            ),
            several => (wording::digest(several), None),
        };
        let (reply, brief) = (key.marking(reply), key.marking(wording::brief(&news)));
        Ok(Some(ComposedNotice {
            reply,
            brief,
            pings: self.pings(&news)?,
            open_after,
        }))
    }

    async fn read_access_for(&self, news: &News) -> Sent<Option<ReadAccess>> {
        let audience = self.outbox.audience(&news.card.board)?;
        match &self.to {
            Destination::Channel(channel) => Ok(audience.includes(channel).then_some(ReadAccess::Anywhere)),
            Destination::Person(person) => audience.read_access_of(person, &self.outbox.gate, self.platform).await,
        }
    }

    fn pings(&self, news: &[News]) -> Result<Vec<ChatId>> {
        let mut pings = Vec::new();
        if matches!(self.to, Destination::Channel(_)) {
            for item in news {
                pings.extend(self.outbox.read(|tx| people_to_tell(tx, &item.card, &item.event))?);
            }
        }
        let mut seen = std::collections::HashSet::new();
        pings.retain(|person| seen.insert(person.clone()));
        Ok(pings)
    }
}
