//! The task that makes one process the dispatcher: it recovers attempts, starts and lands cards unasked, and tidies up.

use std::convert::Infallible;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::attempt::{self, Interruptions, changed};
use super::dispatcher::Dispatcher;
use super::lock::Lock;
use super::queue::data_only;
use super::reason::Reason;
use crate::board;
use crate::model::{Error, Millis, Result};
use crate::retry::Retry;

/// The longest that a wait for some time of day lasts. The wall clock can jump, and timers do not follow it.
const CLOCK_CHECK: Duration = Duration::from_secs(60);
const AFTER_FAILED_PASS: Retry = Retry::new(Duration::from_secs(1), Duration::from_secs(5));

impl Dispatcher {
    /// Makes this process the dispatcher at once, and takes over the attempts that an earlier one left open.
    ///
    /// The future does the work that nobody asks for. After `cancel` it ends the local workers, and then completes.
    /// `tools_url` is our MCP endpoint on this host.
    pub fn run(
        &self,
        lock: Lock,
        tools_url: String,
        cancel: CancellationToken,
    ) -> Result<impl Future<Output = ()> + Send + use<>> {
        let context = &self.0;
        let changes = context.store.changes()?;
        let left_open = context.read(|tx| tx.open_attempts())?;
        context
            .tools_url
            .set(tools_url)
            .map_err(|_| Error::internal("the dispatcher was started twice"))?;
        if !left_open.is_empty() {
            let interruptions = Interruptions::collect(context);
            left_open
                .into_iter()
                .for_each(|open| attempt::recover(context, open, &interruptions));
        }
        let this = self.clone();
        Ok(async move {
            tokio::select! {
                biased;
                () = cancel.cancelled() => {}
                never = this.start_unasked(changes.clone()) => match never {},
                never = this.sessions().watch(&this.0.system) => match never {},
                never = this.land_what_is_approved(changes.clone()) => match never {},
                never = this.renew_spares(changes.clone()) => match never {},
                never = this.tidy(changes) => match never {},
            }
            this.0.shutdown.cancel();
            this.0.tasks.close();
            this.0.tasks.wait().await;
            drop(lock);
        })
    }

    /// Completes when no worker or landing is left, nor any card that would start now unasked.
    pub async fn idle(&self) {
        let workers = &self.0.workers;
        let is_empty = || workers.has_none(|_| true);
        loop {
            workers.until(is_empty).await;
            if self.0.tools_url.get().is_none() || self.0.shutdown.is_cancelled() {
                return;
            }
            match self.finish_round().await {
                Ok(changed) if changed > 0 || !is_empty() => {}
                Ok(_) => return,
                Err(error) => return tracing::warn!("the last dispatch failed: {error}"),
            }
        }
    }

    /// Returns how many cards it started or changed.
    async fn finish_round(&self) -> Result<usize> {
        self.all_landed().await?;
        if data_only(&self.0).is_some() {
            return Ok(0);
        }
        let report = self.unasked_pass().await?;
        let unchecked = report
            .skipped
            .iter()
            .filter(|group| group.reason == Reason::AuthorUnchecked);
        Ok(report.count + unchecked.count())
    }

    /// Makes a pass after each change to the board, and when a time comes that a card, a rest or a daily cap waits for.
    async fn start_unasked(&self, mut changes: watch::Receiver<u64>) -> Infallible {
        let mut backoff = AFTER_FAILED_PASS.backoff();
        loop {
            changes.mark_unchanged();
            match self.pass_and_look_ahead().await {
                // Either way it is time to look again.
                Ok(Some(wait)) => drop(timeout(wait, changed(&mut changes)).await),
                Ok(None) => changed(&mut changes).await,
                Err(error) => {
                    tracing::warn!("a dispatch failed, and will be tried again: {error}");
                    backoff.pause().await;
                }
            }
        }
    }

    /// Returns how soon the next pass is needed, if the board does not change.
    async fn pass_and_look_ahead(&self) -> Result<Option<Duration>> {
        let context = &self.0;
        if !context.settings.auto && !context.read(|tx| tx.has_queued_cards())? {
            return Ok(None);
        }
        let report = self.unasked_pass().await?;
        let ends = report.skipped.iter().filter_map(|group| match &group.reason {
            Reason::Resting(rest) => Some(rest.until),
            Reason::DailyStarts(_) | Reason::DailySpend(_) => Some(Millis::MAX),
            Reason::AuthorUnchecked => Some(0),
            _ => None,
        });
        let due = context.read(|tx| board::next_sweep_at(tx, None, self.unasked_sweep()))?;
        let wait = ends
            .chain(due)
            .min()
            .map(|time| time.saturating_sub(context.store.now()).max(1));
        Ok(wait.map(|wait| Duration::from_millis(wait.unsigned_abs()).min(CLOCK_CHECK)))
    }
}
