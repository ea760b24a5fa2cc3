//! Posts the notices of one lane of one destination, in order and once each.
//!
//! A lane's messages go one at a time, so only its first due notice can have been posted without our knowing.
//! Whenever that may be so, we look for it in the channel before sending it.

use super::files::OwedFiles;
use super::news::{News, people_to_tell};
use super::{plan, wording};
use crate::chat::budget::Urgency;
use crate::chat::outbox::audience::ReadAccess;
use crate::chat::outbox::jobs::{Jobs, Pauses, persistently};
use crate::chat::outbox::service::{Changes, Outbox, or_nothing};
use crate::chat::platform::{Key, Platform, Post, Sent, Turn, Undelivered};
use crate::model::{HOUR, Millis, PersonId, Result, Status, Who};
use crate::present::{File, Reply};
use crate::store::{Destination, DueNotice, Lane, Posted, WriteTx};

const LOOK_AHEAD: u32 = 200;
/// After this long in a channel that the bot may not post in, or in closed DMs, a notice is no longer news.
const GIVE_UP_AFTER: Millis = 7 * 24 * HOUR;

const MAY_REPEAT: &str = "This may repeat an earlier message.";

impl Outbox {
    pub(crate) async fn deliver_notices(&self, platform: &dyn Platform) {
        let (mut senders, mut queued) = (Jobs::new(), Changes(self.notices_queued.subscribe()));
        let (mut uploads, mut is_start_up) = (Jobs::new(), true);
        loop {
            let lanes = or_nothing(self.read(|tx| tx.lanes_with_due_notices()));
            for (to, lane) in lanes.into_iter().filter(|(to, _)| to.platform() == platform.id()) {
                let sender = NoticeSender {
                    outbox: self,
                    platform,
                    to: to.clone(),
                    lane,
                    may_be_posted: is_start_up,
                };
                senders.start((to, lane), sender.run());
            }
            for (key, owed) in self
                .chat
                .memory
                .saved_under::<OwedFiles>(&OwedFiles::key_start(platform.id()))
            {
                let sender = NoticeSender {
                    outbox: self,
                    platform,
                    to: owed.to.clone(),
                    lane: Lane::Result,
                    may_be_posted: false,
                };
                uploads.start(key, async move {
                    let notice = persistently(|| sender.notice_of(owed.event)).await;
                    owed.send(notice, &self.chat, platform).await
                });
            }
            is_start_up = false;
            tokio::select! {
                () = queued.next() => {}
                () = senders.one_finished() => {}
                () = uploads.one_finished() => {}
            }
        }
    }
}

struct NoticeSender<'a> {
    outbox: &'a Outbox,
    platform: &'a dyn Platform,
    to: Destination,
    lane: Lane,
    may_be_posted: bool,
}

/// A message ready to go.
struct ComposedNotice {
    reply: Reply,
    /// For when the platform will not take `reply`.
    brief: Reply,
    pings: Vec<Who>,
    /// The last event when the message was written. `None` if no later event can change it.
    open_after: Option<i64>,
    read_access: ReadAccess,
}

impl NoticeSender<'_> {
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
        let (due, mut changes) = (
            |lane, most| self.outbox.read(|tx| tx.due_notices(&self.to, lane, most)),
            self.outbox.changes(),
        );
        while self.lane == Lane::Result && !due(Lane::Question, 1)?.is_empty() {
            changes.next().await;
        }
        let due = due(self.lane, LOOK_AHEAD)?;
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
        // Once the notice counts as shown, no restart would look for it and learn what it is about.
        self.outbox.chat.memory.save().await;
        let to = self.to.clone();
        let recorded = self.outbox.write(move |tx| {
            notices.iter().try_for_each(|notice| match &kept {
                Some((posted, shown)) => tx.notice_shown(&to, notice.event, posted, *shown),
                None => tx.close_notice(&to, notice.event),
            })
        });
        self.may_be_posted = true;
        recorded.await?;
        self.may_be_posted = false;
        // What was posted may be owed an edit already.
        self.outbox.notices_queued.send_replace(());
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
        let is_settled = || (first.posted.iter()).any(|posted| self.outbox.chat.is_settled(&posted.id));
        if is_settled() {
            return Ok(None);
        }
        let key = Key::new(&self.to, first.digest.as_ref().unwrap_or(&first.event_id));
        let events: Vec<_> = notices.iter().map(|notice| notice.event).collect();
        let urgency = match self.lane {
            _ if first.posted.is_some() || notices.len() > 1 => Urgency::Background,
            Lane::Question => Urgency::Question,
            _ => Urgency::Result,
        };
        let turn = first.posted.as_ref().map_or(Turn::Post(&self.to), Turn::Edit);
        self.platform.take_turn(turn, urgency).await;
        let Some(mut outgoing) = self.compose(&events).await?.filter(|_| !is_settled()) else {
            return Ok(None);
        };
        if let Some(posted) = &first.posted {
            self.outbox
                .edit(self.platform, posted, &outgoing.reply, urgency)
                .await?;
            // A press may have come while the edit waited its turn. Its outcome is overwritten now, and is owed again.
            if is_settled() {
                self.outbox.chat.set_settled(&posted.id, false);
            }
            return Ok(outgoing.open_after.map(|shown| (posted.clone(), shown)));
        }
        let has_files_to_follow =
            !self.platform.can().hold_files && !std::mem::take(&mut outgoing.reply.files).is_empty();
        let note_posted = |posted: &Posted, read_access: &ReadAccess| {
            if let ReadAccess::InChannel(channel) = read_access {
                self.outbox.chat.note_stands_for(&posted.id, channel);
            }
            if has_files_to_follow {
                OwedFiles::new(self.to.clone(), first.event, posted.clone()).remember(&self.outbox.chat);
            }
        };
        if self.may_be_posted
            && let Some(posted) = self.platform.find(&self.to, &key, first.queued_at).await?
        {
            self.outbox.note_subject(&posted, &outgoing.reply);
            note_posted(&posted, &outgoing.read_access);
            // We do not know what the message shows, so it stays due for an edit.
            return Ok(outgoing.open_after.map(|_| (posted, 0)));
        }
        if self.may_be_posted && !self.platform.can().read_history {
            outgoing.reply.add_to_footer(MAY_REPEAT);
        }
        let _sending = self.outbox.chat.sending();
        let posted = self.post(&key, &outgoing, urgency).await?;
        note_posted(&posted, &outgoing.read_access);
        Ok(outgoing.open_after.map(|shown| (posted, shown)))
    }

    /// If the platform refuses the message, tries it without files and then in brief, so that it does not block the
    /// queue.
    async fn post(&self, key: &Key, outgoing: &ComposedNotice, urgency: Urgency) -> Sent<Posted> {
        let post = async |reply: &Reply| {
            let post = Post::new(&self.to, key, reply, urgency);
            self.outbox
                .post(
                    self.platform,
                    Post {
                        pings: &outgoing.pings,
                        is_lasting: true,
                        ..post
                    },
                )
                .await
        };
        let mut outcome = post(&outgoing.reply).await;
        if matches!(outcome, Err(Undelivered::Forbidden(_) | Undelivered::Unacceptable(_)))
            && !outgoing.reply.files.is_empty()
        {
            outcome = post(&wording::without_files(&outgoing.reply)).await;
        }
        if matches!(outcome, Err(Undelivered::Unacceptable(_))) {
            outcome = post(&outgoing.brief).await;
        }
        outcome
    }

    /// The notice of `event` as it would be now, if the destination may still hear of it.
    async fn notice_of(&self, event: i64) -> Sent<Option<Reply>> {
        Ok(self.compose(&[event]).await?.map(|notice| notice.reply))
    }

    /// `None` if the destination may no longer hear of any of these.
    async fn compose(&self, events: &[i64]) -> Sent<Option<ComposedNotice>> {
        let (loaded, log_end) = self.outbox.read(|tx| {
            let load = |&event: &i64| match tx.events_after(event - 1, 1)?.pop() {
                Some(logged) if logged.sequence == event => News::load(tx, logged),
                _ => Ok(None),
            };
            Ok((
                events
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
        let (reply, is_open) = match &news[..] {
            [] => return Ok(None),
            [only] if events.len() == 1 => {
                let needs_someone = matches!(only.event.to_status, Some(Status::Review | Status::Blocked));
                let mut reply = only.notice();
                if self.lane == Lane::Edit && only.sequel.is_some() {
                    reply.files.clear();
                } else {
                    let file = |it| File::on_card(&self.outbox.chat.store, &self.outbox.system, it);
                    wording::attach(
                        &mut reply,
                        only.artifacts.iter().map(file).collect(),
                        self.platform.can().upload_bytes,
                    );
                }

                (
                    reply,
                    only.sequel.is_none() && (needs_someone || only.event.run_id.is_some()),
                )
            }
            several => (wording::digest(several), false),
        };
        Ok(Some(ComposedNotice {
            reply,
            brief: wording::brief(&news),
            pings: self.pings(&news)?,
            open_after: is_open.then_some(log_end),
            read_access,
        }))
    }

    async fn read_access_for(&self, news: &News) -> Sent<Option<ReadAccess>> {
        let audience = self.outbox.audience(&news.card.board)?;
        match &self.to {
            Destination::Person(person) => audience.read_access_of(person, self.outbox.gate(), self.platform).await,
            Destination::Channel(channel) if audience.is_open(channel, self.platform).await? => {
                Ok(Some(ReadAccess::Anywhere))
            }
            // It has been shared with another organisation. Those here who care are told by DM instead.
            Destination::Channel(channel) if audience.includes(channel) && self.lane != Lane::Edit => {
                let (people, event) = (self.people_to_tell(news)?, news.sequence);
                let queue = move |tx: &WriteTx| {
                    people
                        .into_iter()
                        .try_for_each(|person| tx.queue_notice(&Destination::Person(person), event))
                };
                self.outbox.write(queue).await?;
                Ok(None)
            }
            Destination::Channel(_) => Ok(None),
        }
    }

    fn people_to_tell(&self, news: &News) -> Result<Vec<PersonId>> {
        let mut people = self.outbox.read(|tx| people_to_tell(tx, &news.card, &news.event))?;
        people.retain(|person| person.platform() == self.platform.id());
        Ok(people)
    }

    fn pings(&self, news: &[News]) -> Result<Vec<Who>> {
        let mut pings = Vec::new();
        for item in news.iter().filter(|_| matches!(self.to, Destination::Channel(_))) {
            pings.extend(self.people_to_tell(item)?.into_iter().map(Who::Person));
        }
        let mut seen = std::collections::HashSet::new();
        pings.retain(|person| seen.insert(person.clone()));
        Ok(pings)
    }
}
