//! What goes on beside a running worker: its clock, its requests, its card's fate, and the record of its progress.
//!
//! These run side by side, so that a write that waits for a locked database holds up none of the others.

use std::convert::Infallible;
use std::future::pending;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::SignedDuration;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use super::asking::Asking;
use super::context::{Context, changed};
use super::workers::{LaunchState, Worker};
use crate::board;
use crate::dispatch::agents::Agent;
use crate::dispatch::day;
use crate::dispatch::runtimes::Question;
use crate::model::{Ending, Result, Verdict};
use crate::store::{OpenAttempt, Tx, WriteTx};

/// Clients judge a claim by its heartbeat and the wall clock, which leaps ahead of any timer when the host wakes.
const CLAIM_CHECK: Duration = Duration::from_secs(10);
/// The least time between two saves of a transcript and cost, and so the most that a crash loses.
const SAVE_PAUSE: Duration = Duration::from_secs(5);
/// The least time between two signals to those who show progress.
const SHOW_PAUSE: Duration = Duration::from_millis(250);
/// A worker that has reported may finish its turn, which brings its cost, for this many times the stop grace.
const GRACES_TO_FINISH: u32 = 3;

pub(super) struct Watch<'a> {
    pub context: &'a Context,
    pub agent: &'a Agent,
    pub worker: &'a Worker,
}

enum CardState {
    Current,
    /// The worker has given its verdict.
    Reported,
    Lost(&'static str),
}

impl Watch<'_> {
    /// `left` is what remains of `limit`.
    pub(super) async fn keep(
        &self,
        limit: Duration,
        left: Duration,
        questions: &mut mpsc::Receiver<Question>,
    ) -> Infallible {
        let (asking, (for_people, sorted)) = (Asking::new(self.context, self.worker), mpsc::unbounded_channel());
        tokio::join!(
            asking.sort(questions, for_people),
            self.keep_time(limit, left, &asking, sorted),
            self.follow_card(),
            self.keep_claim(),
            self.follow_reports()
        );
        pending().await
    }

    /// Keeps the claim and answers a check's requests. Completes once the card is no longer this attempt's.
    pub(super) async fn beside_check(&self, questions: &mut mpsc::Receiver<Question>) {
        let (asking, (for_people, mut sorted)) = (Asking::new(self.context, self.worker), mpsc::unbounded_channel());
        let ask = async {
            while let Some(question) = sorted.recv().await {
                asking.put_to_people(question, !self.worker.stop.is_cancelled()).await;
            }
        };
        let lost = async {
            let Ok(mut changes) = self.context.store.changes() else {
                return pending().await;
            };
            while !matches!(self.context.read(|tx| self.card_state(tx)), Ok(CardState::Lost(_))) {
                changed(&mut changes).await;
            }
        };
        tokio::select! {
            () = lost => {}
            _ = async { tokio::join!(asking.sort(questions, for_people), ask, self.keep_claim()) } => {}
        }
    }

    async fn write(&self, what: &str, change: impl FnOnce(&WriteTx, &OpenAttempt) -> Result<()> + Send + 'static) {
        let open = self.worker.open.clone();
        // The attempt's last write is retried until it lands, and repeats whatever here matters.
        if let Err(error) = self
            .context
            .store
            .write(&self.context.system, move |tx| change(tx, &open))
            .await
        {
            tracing::warn!("could not record {what}: {error}");
        }
    }

    /// The launch has the limit to itself, and so has the work. Time spent waiting for a person does not count.
    async fn keep_time(
        &self,
        limit: Duration,
        left: Duration,
        asking: &Asking<'_>,
        mut questions: mpsc::UnboundedReceiver<Question>,
    ) {
        let mut deadline = Instant::now() + left;
        let mut launching = self.worker.launch() == LaunchState::Pending;
        loop {
            tokio::select! {
                biased;
                () = self.worker.stop.cancelled() => return,
                () = sleep_until(deadline) => break,
                () = self.context.workers.until(|| self.worker.launch() != LaunchState::Pending), if launching => {
                    (launching, deadline) = (false, Instant::now() + limit);
                }
                Some(question) = questions.recv() => {
                    let state = self.context.read(|tx| self.card_state(tx));
                    deadline += asking.put_to_people(question, matches!(state, Ok(CardState::Current))).await;
                }
            }
        }
        let limit = SignedDuration::from_secs(limit.as_secs().cast_signed());
        let cause = format!("The run timed out: it reached its time limit of {limit:#}.");
        self.worker.halt(Verdict::blocked(Ending::Failed, cause));
        self.write("the time-out", board::revoke_key).await;
    }

    /// Ends the worker once its card is no longer its own, whichever process changed that.
    async fn follow_card(&self) {
        let Ok(mut changes) = self.context.store.changes() else {
            return;
        };
        let mut leave_by = None;
        let cause = loop {
            match self.context.read(|tx| self.card_state(tx)) {
                Ok(CardState::Lost(cause)) => break cause,
                Ok(CardState::Reported) => {
                    leave_by.get_or_insert(Instant::now() + GRACES_TO_FINISH * self.context.settings.stop_grace());
                }
                Ok(CardState::Current) => leave_by = None,
                // What cannot be read now is read at the next change.
                Err(_) => {}
            }
            tokio::select! {
                () = changed(&mut changes) => {}
                () = sleep_until(leave_by.unwrap_or_else(Instant::now)), if leave_by.is_some() => {
                    break "The worker went on after it had reported.";
                }
            }
        };
        if !self.worker.stop.is_cancelled() {
            self.worker.halt(Verdict::blocked(Ending::Stopped, cause));
        }
    }

    fn card_state(&self, tx: &Tx) -> Result<CardState> {
        let open = &self.worker.open;
        let Some(card) = tx.find_card(&open.card)? else {
            return Ok(CardState::Lost("The card was deleted."));
        };
        if !board::is_held_by(&card, open) {
            return Ok(CardState::Lost("The card was taken from its worker."));
        }
        if card.is_archived() {
            return Ok(CardState::Lost("The card was archived while it ran."));
        }
        if card.board != open.board && !self.agent.settings.boards().contains(&card.board) {
            return Ok(CardState::Lost(
                "The card was moved to a board that its agent does not work on.",
            ));
        }
        let has_reported = tx
            .attempt(&card, &open.id)?
            .is_some_and(|attempt| attempt.verdict.is_some());
        // Its report may have crossed with a comment, which it must be free to act on.
        let is_steered = self.worker.conversation().is_some_and(|it| it.is_steered());
        let mut state = self.worker.state.lock();
        (state.board, state.title) = (card.board, card.title);
        Ok(if has_reported && !is_steered {
            CardState::Reported
        } else {
            CardState::Current
        })
    }

    async fn keep_claim(&self) {
        let (context, open) = (self.context, &self.worker.open);
        loop {
            let is_due = context.read(|tx| Ok(board::needs_renewal(&tx.card(&open.card)?, open, tx.now())));
            if is_due.unwrap_or(false) {
                self.write("a heartbeat", board::renew_claim).await;
            }
            sleep(CLAIM_CHECK).await;
        }
    }

    async fn follow_reports(&self) {
        let (worker, workers) = (self.worker, &self.context.workers);
        let accepted = loop {
            worker.reporter.changed().await;
            let accepted = worker.reporter.reported().accepted.clone();
            if let Some(accepted) = accepted {
                break accepted;
            }
        };
        self.agent.proven.store(true, Ordering::Relaxed);
        let given = || worker.conversation().map(|conversation| conversation.given);
        let (mut saved_as_given, save_conversation) = (given(), worker.conversation_saver());
        self.write("the launch", move |tx, open| {
            save_conversation(tx)?;
            board::accept_launch(tx, open, accepted.session_key.as_deref(), accepted.model.as_deref())
        })
        .await;
        worker.state.lock().launch = LaunchState::Accepted;
        workers.tick();

        let mut save_at = None;
        loop {
            tokio::select! {
                biased;
                () = sleep_until(save_at.unwrap_or_else(Instant::now)), if save_at.is_some() => {
                    save_at = None;
                    self.save_progress().await;
                }
                () = worker.reporter.changed() => {
                    save_at.get_or_insert(Instant::now() + SAVE_PAUSE);
                    // Whoever wrote the comment is waiting to hear that it arrived.
                    let given = given();
                    if std::mem::replace(&mut saved_as_given, given) != given {
                        self.save_progress().await;
                    }
                    workers.tick();
                    sleep(SHOW_PAUSE).await;
                }
            }
        }
    }

    pub(super) async fn save_progress(&self) {
        let (transcript, cost) = {
            let reported = self.worker.reporter.reported();
            (reported.transcript.text(), reported.cost_usd)
        };
        let save_conversation = self.worker.conversation_saver();
        let save = move |tx: &WriteTx, open: &OpenAttempt| {
            save_conversation(tx)?;
            cost.map_or(Ok(()), |cost| tx.book_cost(&open.card, &day::of(tx.now()), cost))?;
            tx.find_card(&open.card)?
                .map_or(Ok(()), |card| tx.save_transcript(&card, &open.id, &transcript))
        };
        self.write("progress", save).await;
    }
}
