//! One message for each attempt that says how the work is going, in the card's thread where there are threads.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::jobs::{Jobs, persistently};
use super::service::{Outbox, or_nothing};
use crate::chat::budget::Urgency;
use crate::chat::platform::{Key, Platform, Post, Sent, Turn, Undelivered};
use crate::commands::card_buttons;
use crate::dispatch::Running;
use crate::model::{Card, CardId, ChannelId, MessageId, Result, Status, shorten};
use crate::present::{self, Line, Reply, Tone, markdown, short_id, usd};
use crate::store::{Destination, Posted, Tx};

const PACE: Duration = Duration::from_secs(5);
/// Where progress goes in the channel itself, an attempt that ends sooner than this has only its notice.
const WORTH_A_MESSAGE: Duration = Duration::from_secs(1);
const MAX_STEP_CHARS: usize = 200;
const MAX_MESSAGE_CHARS: usize = 600;

impl Outbox {
    pub(super) async fn show_progress(&self, platform: &dyn Platform) {
        let mut interrupted = or_nothing(self.read(|tx| tx.open_progress()));
        interrupted.retain(|(_, channel, _)| channel.platform() == platform.id());
        let tidy_up = join_all(interrupted.iter().map(async |(card, channel, posted)| {
            report(self.close_progress(platform, card, channel, posted).await);
        }));
        tokio::join!(tidy_up, self.follow_workers(platform));
    }

    async fn follow_workers(&self, platform: &dyn Platform) {
        let (mut following, mut activity) = (Jobs::new(), self.activity());
        loop {
            // By card, so that an attempt's message is closed before the next one's is posted.
            for worker in self.dispatcher.running(&self.system) {
                following.start(worker.card.clone(), self.follow(platform, worker));
            }
            tokio::select! {
                () = activity.next() => {}
                () = following.one_finished() => {}
            }
        }
    }

    async fn follow(&self, platform: &dyn Platform, worker: Running) {
        let audience = or_nothing(self.audience(&worker.board));
        let channels = audience.channels_on(platform.id());
        join_all(channels.map(async |channel| report(self.follow_in(platform, &worker, channel).await))).await;
        self.until_ended(&worker).await;
    }

    async fn follow_in(&self, platform: &dyn Platform, worker: &Running, channel: &ChannelId) -> Sent<()> {
        let first_turn = async {
            sleep(WORTH_A_MESSAGE).await;
            platform
                .take_turn(Turn::Post(&Destination::Channel(channel.clone())), Urgency::Result)
                .await;
        };
        if !platform.can().open_threads && !self.outlasts(worker, first_turn).await {
            return Ok(());
        }
        let Some(mut shown) = persistently(|| self.progress(platform, worker, channel)).await? else {
            return Ok(());
        };
        let Some(posted) = self.open_progress(platform, worker, channel, &shown).await? else {
            return Ok(());
        };
        while self.outlasts(worker, sleep(PACE)).await {
            let update = async {
                if self
                    .progress(platform, worker, channel)
                    .await?
                    .is_some_and(|latest| latest != shown)
                {
                    self.outlasts(worker, platform.take_turn(Turn::Edit(&posted), Urgency::Background))
                        .await;
                }
                let latest = self.progress(platform, worker, channel).await?;
                if let Some(latest) = latest.as_ref().filter(|latest| **latest != shown) {
                    self.edit(platform, &posted, latest, Urgency::Background).await?;
                }
                Sent::Ok(latest)
            };
            match update.await {
                Ok(Some(latest)) => shown = latest,
                Err(failure) if failure.is_outage() => {}
                Ok(None) | Err(_) => break,
            }
        }
        self.close_progress(platform, &worker.card, channel, &posted).await
    }

    /// `None` if the attempt has ended, or there can be no thread.
    async fn open_progress(
        &self,
        platform: &dyn Platform,
        worker: &Running,
        channel: &ChannelId,
        progress: &Reply,
    ) -> Sent<Option<Posted>> {
        let post_in = async |thread: ChannelId| {
            if let Some(own) = thread.on(platform.id()).filter(|_| platform.can().open_threads) {
                self.chat
                    .note_subject(&MessageId::new(platform.id(), own), progress.about.as_ref(), false);
            }
            let to = Destination::Channel(thread);
            let key = Key::new(&to, &worker.run_id);
            let post = Post::new(&to, &key, progress, Urgency::Result);
            self.post_while(platform, post, || self.latest(worker).is_some()).await
        };
        let earlier = match self.read(|tx| tx.thread_of(&tx.card(&worker.card)?, channel))? {
            Some(thread) if platform.can().open_threads => Some(post_in(thread).await),
            _ => None,
        };
        let posted = match earlier {
            // The thread may have been deleted or locked since the last attempt.
            None | Some(Err(Undelivered::Forbidden(_))) => {
                let name = format!("{} {}", worker.card.short(), worker.title);
                match platform.open_thread(channel, &name).await {
                    Err(Undelivered::Forbidden(why)) => {
                        return self
                            .say_there_are_no_threads(platform, channel, &why)
                            .await
                            .map(|()| None);
                    }
                    thread => post_in(thread?).await?,
                }
            }
            Some(posted) => posted?,
        };
        if let Some(progress) = posted.clone() {
            let (card, channel) = (worker.card.clone(), channel.clone());
            self.write(move |tx| tx.open_progress_in(&tx.card(&card)?, &channel, &progress))
                .await?;
        }
        Ok(posted)
    }

    async fn close_progress(
        &self,
        platform: &dyn Platform,
        card: &CardId,
        channel: &ChannelId,
        posted: &Posted,
    ) -> Sent<()> {
        let edited = persistently(|| async {
            let mut ended = Reply::saying(Tone::Neutral, "This attempt has ended.");
            if let Some(card) = self.read(|tx| tx.find_card(card))?
                && self.audience(&card.board)?.is_open(channel, platform).await?
            {
                ended = self.read(|tx| ending(tx, &card, platform.can().open_threads))?;
            }
            self.edit(platform, posted, &ended, Urgency::Result).await
        });
        let (edited, posted) = (edited.await, posted.clone());
        self.write(move |tx| tx.close_progress(&posted)).await?;
        edited
    }

    async fn say_there_are_no_threads(&self, platform: &dyn Platform, channel: &ChannelId, why: &str) -> Sent<()> {
        let (to, channel) = (Destination::Channel(channel.clone()), channel.clone());
        if self.write(move |tx| tx.mark_threadless(&channel)).await? {
            let words = format!("I cannot open threads here, so running cards will show no progress: {why}.");
            let (key, reply) = (Key::new(&to, "no threads"), Reply::saying(Tone::Neutral, words));
            self.post(platform, Post::new(&to, &key, &reply, Urgency::Result))
                .await?;
        }
        Ok(())
    }

    fn latest(&self, worker: &Running) -> Option<Running> {
        self.dispatcher
            .running(&self.system)
            .into_iter()
            .find(|running| running.run_id == worker.run_id)
    }

    /// Cuts `wait` short if the attempt ends.
    async fn outlasts(&self, worker: &Running, wait: impl Future<Output = ()>) -> bool {
        tokio::select! {
            () = wait => true,
            () = self.until_ended(worker) => false,
        }
    }

    async fn until_ended(&self, worker: &Running) {
        let mut activity = self.activity();
        while self.latest(worker).is_some() {
            activity.next().await;
        }
    }

    /// `None` once the attempt has ended, or `channel` may no longer hear of it.
    async fn progress(&self, platform: &dyn Platform, worker: &Running, channel: &ChannelId) -> Sent<Option<Reply>> {
        let (Some(worker), Some(card)) = (self.latest(worker), self.read(|tx| tx.find_card(&worker.card))?) else {
            return Ok(None);
        };
        let is_at_work = card.status == Status::Running && card.run() == Some(&worker.run_id);
        if !is_at_work || !self.audience(&card.board)?.is_open(channel, platform).await? {
            return Ok(None);
        }
        Ok(Some(Reply {
            buttons: card_buttons(&card),
            about: Some(card.id.into()),
            ..describe(worker, platform.can().open_threads)
        }))
    }
}

/// A thread has the card's name already.
fn describe(worker: Running, is_in_thread: bool) -> Reply {
    let cost = worker
        .cost_usd
        .map(|cost| format!(" · {}", usd(Some(cost))))
        .unwrap_or_default();
    let mut reply = Reply::new(Tone::Neutral);
    let start = if is_in_thread {
        Line::new().strong("⏳ Running")
    } else {
        reply.title = Some(format!("⏳ Running: {}", worker.title));
        short_id(&worker.card)
    };
    reply.line(start.text(format!(" · {}{cost}", worker.agent)));
    reply.line(Line::from("Started ").time(worker.started_at));
    if worker.steps > 0 {
        let step = shorten(&worker.last_step, MAX_STEP_CHARS).into_owned();
        reply.line(Line::new().text(format!("Step {}: ", worker.steps)).code(step));
    }
    reply
        .blocks
        .extend(markdown(&shorten(&worker.last_message, MAX_MESSAGE_CHARS)));
    reply
}

/// A thread keeps the result. In the channel itself, the notice is close by.
fn ending(tx: &Tx, card: &Card, is_in_thread: bool) -> Result<Reply> {
    let log = Line::from("For what the agent did: ").code(format!("/workboard log {}", card.id.short()));
    if !is_in_thread {
        return Ok(Reply::saying(
            Tone::Neutral,
            Line::from(format!("An attempt at {} has ended. ", card.title)).then(log),
        ));
    }
    let goes_on = matches!(card.status, Status::Running | Status::Ready);
    let mut reply = Reply::saying(
        Tone::Neutral,
        if goes_on {
            "This attempt has ended, and the card goes on."
        } else {
            "This attempt has ended."
        },
    );
    if let Some((heading, text)) = present::outcome(tx, card)?.filter(|_| !goes_on) {
        reply.heading(heading);
        reply.blocks.extend(present::outcome_blocks(&text, card));
        reply.gap();
    }
    reply.line(log);
    Ok(reply)
}

fn report(outcome: Sent<()>) {
    match outcome {
        Ok(()) | Err(Undelivered::Deleted) => {}
        Err(failure) => tracing::warn!(%failure, "could not show a card's progress"),
    }
}
