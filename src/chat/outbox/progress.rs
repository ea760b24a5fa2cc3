//! A thread for each running card, holding one message that says how the work is going.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::jobs::{Jobs, persistently};
use super::service::{Outbox, or_nothing};
use crate::chat::platform::{Buttons, Key, Platform, Sent, Undelivered};
use crate::commands::card_buttons;
use crate::dispatch::Running;
use crate::model::{CardId, ChatId, Result, Status, shorten};
use crate::present::{Line, Reply, Tone, usd};
use crate::store::{Destination, Posted};

const PACE: Duration = Duration::from_secs(5);
const MAX_STEP_CHARS: usize = 200;
const MAX_MESSAGE_CHARS: usize = 600;
const NO_THREADS: &str = "I may not open threads here, so running cards will show no progress. To see it, give me \
                          Create Public Threads and Send Messages in Threads.";

impl Outbox {
    pub(super) async fn show_progress(&self, platform: &impl Platform) {
        let interrupted = or_nothing(self.read(|tx| tx.open_progress()));
        let tidy_up = join_all(interrupted.iter().map(async |(card, posted)| {
            report(self.close_progress(platform, card, posted).await);
        }));
        tokio::join!(tidy_up, self.follow_workers(platform));
    }

    async fn follow_workers(&self, platform: &impl Platform) {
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

    async fn follow(&self, platform: &impl Platform, worker: Running) {
        let audience = or_nothing(self.audience(&worker.board));
        join_all(
            audience
                .channels()
                .map(async |channel| report(self.follow_in(platform, &worker, channel).await)),
        )
        .await;
        self.until_ended(&worker).await;
    }

    async fn follow_in(&self, platform: &impl Platform, worker: &Running, channel: &ChatId) -> Sent<()> {
        let Some(mut shown) = self.progress(worker, channel)? else {
            return Ok(());
        };
        let posted = match self.open_progress(platform, worker, channel, &shown).await {
            Err(Undelivered::Forbidden(_)) => return self.say_there_are_no_threads(platform, channel).await,
            posted => posted?,
        };
        loop {
            tokio::select! {
                () = sleep(PACE) => {}
                () = self.until_ended(worker) => break,
            }
            let Some(progress) = self.progress(worker, channel)? else {
                break;
            };
            if progress != shown {
                match platform.edit(&posted, &progress, Buttons::Keep).await {
                    Ok(()) => shown = progress,
                    Err(Undelivered::Unavailable(_)) => {}
                    Err(_) => break,
                }
            }
        }
        self.close_progress(platform, &worker.card, &posted).await
    }

    async fn open_progress(
        &self,
        platform: &impl Platform,
        worker: &Running,
        channel: &ChatId,
        progress: &Reply,
    ) -> Sent<Posted> {
        let post_in = async |thread| {
            let thread = Destination::Channel(thread);
            platform
                .post(&thread, &Key::new(&thread, &worker.run_id), progress, &[])
                .await
        };
        let earlier = match self.read(|tx| tx.thread_of(&tx.card(&worker.card)?, channel))? {
            Some(thread) => Some(post_in(thread).await),
            None => None,
        };
        let posted = match earlier {
            // The thread may have been deleted or locked since the last attempt.
            None | Some(Err(Undelivered::Forbidden(_))) => {
                let name = format!("{} {}", worker.card.short(), worker.title);
                post_in(platform.open_thread(channel, &name).await?).await?
            }
            Some(posted) => posted?,
        };
        let (card, channel, progress) = (worker.card.clone(), channel.clone(), posted.clone());
        self.write(move |tx| tx.open_progress_in(&tx.card(&card)?, &channel, &progress))
            .await?;
        Ok(posted)
    }

    /// Says nothing of the outcome, which the channel may no longer be allowed to hear.
    async fn close_progress(&self, platform: &impl Platform, card: &CardId, posted: &Posted) -> Sent<()> {
        let line = Line::from("This attempt has ended. For what the agent did: ");
        let ended = Reply::saying(Tone::Neutral, line.code(format!("/workboard log {}", card.short())));
        let edited = persistently(|| platform.edit(posted, &ended, Buttons::Replace)).await;
        let posted = posted.clone();
        self.write(move |tx| tx.close_progress(&posted)).await?;
        edited
    }

    async fn say_there_are_no_threads(&self, platform: &impl Platform, channel: &ChatId) -> Sent<()> {
        let (to, channel) = (Destination::Channel(channel.clone()), channel.clone());
        if self.write(move |tx| tx.mark_threadless(&channel)).await? {
            platform
                .post(
                    &to,
                    &Key::new(&to, NO_THREADS),
                    &Reply::saying(Tone::Neutral, NO_THREADS),
                    &[],
                )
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

    async fn until_ended(&self, worker: &Running) {
        let mut activity = self.activity();
        while self.latest(worker).is_some() {
            activity.next().await;
        }
    }

    /// `None` once the attempt has ended, or `channel` may no longer hear of it.
    fn progress(&self, worker: &Running, channel: &ChatId) -> Result<Option<Reply>> {
        let Some(worker) = self.latest(worker) else {
            return Ok(None);
        };
        let Some(card) = self.read(|tx| tx.find_card(&worker.card))? else {
            return Ok(None);
        };
        let is_at_work = card.status == Status::Running && card.run() == Some(&worker.run_id);
        if !is_at_work || !self.audience(&card.board)?.includes(channel) {
            return Ok(None);
        }
        Ok(Some(Reply {
            buttons: card_buttons(&card),
            ..describe(worker)
        }))
    }
}

fn describe(worker: Running) -> Reply {
    let cost = worker
        .cost_usd
        .map(|cost| format!(" · {}", usd(Some(cost))))
        .unwrap_or_default();
    let mut reply = Reply::saying(
        Tone::Neutral,
        Line::new()
            .strong("⏳ Running")
            .text(format!(" · {}{cost}", worker.agent)),
    );
    reply.line(Line::from("Started ").time(worker.started_at));
    if worker.steps > 0 {
        let step = shorten(&worker.last_step, MAX_STEP_CHARS).into_owned();
        reply.line(Line::new().text(format!("Step {}: ", worker.steps)).code(step));
    }
    if !worker.last_message.trim().is_empty() {
        reply.quote(shorten(&worker.last_message, MAX_MESSAGE_CHARS));
    }
    reply
}

fn report(outcome: Sent<()>) {
    match outcome {
        Ok(()) | Err(Undelivered::Deleted) => {}
        Err(failure) => tracing::warn!(%failure, "could not show a card's progress"),
    }
}
