//! What goes on beside a running worker: its clock, its requests, its card's fate, and the record of its progress.
//!
//! These run side by side, so that a write that waits for a locked database holds up none of the others.

use std::convert::Infallible;
use std::future::pending;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::SignedDuration;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};

use super::live::{Decision, PermissionRequest, Phase, Worker};
use super::records::{self, Halt};
use crate::board::Draft;
use crate::dispatch::agents::Agent;
use crate::dispatch::day;
use crate::dispatch::dispatcher::{Core, changed};
use crate::dispatch::runtimes::Question;
use crate::model::{EventKind, LogLevel, Millis, Result, new_id};
use crate::store::{OpenRun, Tx, WriteTx};

/// Clients judge a claim by its heartbeat and the wall clock, which leaps ahead of any timer when the host wakes.
const CLAIM_CHECK: Duration = Duration::from_secs(10);
/// The least time between two saves of a transcript and cost, and so the most that a crash loses.
const SAVE_PAUSE: Duration = Duration::from_secs(5);
/// The least time between two signals to those who show progress.
const SHOW_PAUSE: Duration = Duration::from_millis(250);
/// A worker that has reported may finish its turn, which brings its cost, for this many times the stop grace.
const GRACES_TO_FINISH: u32 = 3;
/// More events than one report writes.
const EVENTS_OF_A_REPORT: u32 = 64;
/// Nobody can be shown a longer action whole in one chat message.
const LONGEST_ACTION: usize = 1500;
/// Decisions logged on the card for one attempt. The transcript has the later ones.
const LOGGED_DECISIONS: u32 = 50;

pub(super) struct Watch<'a> {
    pub core: &'a Core,
    pub agent: &'a Agent,
    pub worker: &'a Worker,
}

enum CardState {
    Current,
    /// The worker itself let go of the card.
    Reported,
    Lost(&'static str),
}

impl Watch<'_> {
    /// `used` is the part of `limit` that has passed already.
    pub async fn keep(&self, limit: Duration, used: Duration, questions: mpsc::Receiver<Question>) -> Infallible {
        tokio::join!(
            self.keep_time(limit, used, questions),
            self.follow_card(),
            self.keep_claim(),
            self.follow_reports()
        );
        pending().await
    }

    async fn write(&self, what: &str, change: impl FnOnce(&WriteTx, &OpenRun) -> Result<()> + Send + 'static) {
        let run = self.worker.run.clone();
        // The attempt's last write is retried until it lands, and repeats whatever here matters.
        if let Err(error) = self
            .core
            .store
            .write(&self.core.system, move |tx| change(tx, &run))
            .await
        {
            tracing::warn!("could not record {what}: {error}");
        }
    }

    /// The launch has the limit to itself, and so has the work. Time spent waiting for a person does not count.
    async fn keep_time(&self, limit: Duration, used: Duration, mut questions: mpsc::Receiver<Question>) {
        let mut deadline = Instant::now() + limit.saturating_sub(used);
        let mut launching = self.worker.phase() == Phase::Launching;
        let mut decisions = 0;
        loop {
            tokio::select! {
                biased;
                () = self.worker.stop.cancelled() => return,
                () = sleep_until(deadline) => break,
                () = self.core.live.until(|| self.worker.phase() != Phase::Launching), if launching => {
                    (launching, deadline) = (false, Instant::now() + limit);
                }
                Some(question) = questions.recv() => {
                    deadline += self.answer(question, decisions < LOGGED_DECISIONS).await;
                    decisions = decisions.saturating_add(1);
                }
            }
        }
        let limit = SignedDuration::from_secs(limit.as_secs().cast_signed());
        let halt = Halt::failed(format!("The run timed out: it reached its time limit of {limit:#}."));
        self.worker.halt(halt.clone());
        let block = move |tx: &WriteTx, run: &OpenRun| {
            records::edit(tx, run, |draft| {
                if records::holds(&draft.card, run) {
                    halt.apply(draft)
                } else {
                    Ok(())
                }
            })
        };
        self.write("the time-out", block).await;
    }

    /// Returns how long the worker waited for a person.
    async fn answer(&self, Question { action, mut answer }: Question, log: bool) -> Duration {
        let (asked, action) = (Instant::now(), self.core.scrubber.scrub(&action).into_owned());
        let decision = tokio::select! {
            decision = self.ask(&action) => decision,
            () = answer.closed() => Err("the worker stopped waiting"),
        };
        let waited = asked.elapsed();
        self.worker.state.lock().request = None;
        self.core.live.tick();
        // A worker that has gone needs no answer.
        let _ = answer.send(decision.as_ref().is_ok_and(|decision| decision.allow));
        let (level, line) = match decision {
            Ok(Decision { allow: true, by }) => (LogLevel::Info, format!("Allowed by {}: {action}", by.name)),
            Ok(Decision { allow: false, by }) => (LogLevel::Warning, format!("Denied by {}: {action}", by.name)),
            Err(why) => (LogLevel::Warning, format!("Denied, since {why}: {action}")),
        };
        self.worker.reporter.did(&line);
        if log {
            let add = move |draft: &mut Draft| draft.log(level, &line);
            self.write("a request's answer", move |tx, run| records::edit(tx, run, add))
                .await;
        }
        waited
    }

    /// The error says why nobody decided.
    async fn ask(&self, action: &str) -> Result<Decision, &'static str> {
        let (core, run) = (self.core, &self.worker.run);
        if !core.live.is_attended() {
            return Err("it is not in the agent's `allow` list and there is nobody to ask");
        }
        if action.chars().count() > LONGEST_ACTION {
            return Err("it is too long to show whole");
        }
        if !matches!(
            core.store.read(&core.system, |tx| self.card_state(tx)),
            Ok(CardState::Current)
        ) {
            return Err("the attempt is over");
        }
        let (decide, decided) = oneshot::channel();
        let patience = core.settings.permission_timeout();
        {
            let mut state = self.worker.state.lock();
            let request = PermissionRequest {
                id: new_id(),
                card: run.card.clone(),
                board: state.board.clone(),
                title: state.title.clone(),
                run_id: run.run_id.clone(),
                agent: run.agent.clone(),
                action: action.to_owned(),
                deadline: core.store.now() + patience.as_millis() as Millis,
            };
            state.request = Some((request, decide));
        }
        core.live.tick();
        tokio::time::timeout(patience, decided)
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or("nobody answered in time")
    }

    /// Ends the worker once its card is no longer its own, whichever process changed that.
    async fn follow_card(&self) {
        let core = self.core;
        let Ok(mut changes) = core.store.changes() else { return };
        let cause = loop {
            match core.store.read(&core.system, |tx| self.card_state(tx)) {
                Ok(CardState::Lost(cause)) => break cause,
                Ok(CardState::Reported) => {
                    sleep(GRACES_TO_FINISH * core.settings.stop_grace()).await;
                    break "The worker went on after it had reported.";
                }
                // What cannot be read now is read at the next change.
                Ok(CardState::Current) | Err(_) => changed(&mut changes).await,
            }
        };
        if !self.worker.stop.is_cancelled() {
            self.worker.halt(Halt::stopped(cause));
        }
    }

    fn card_state(&self, tx: &Tx) -> Result<CardState> {
        let run = &self.worker.run;
        let Some(card) = tx.find_card(&run.card)? else {
            return Ok(CardState::Lost("The card was deleted."));
        };
        if !records::holds(&card, run) {
            let events = tx.events(&card, 0, EVENTS_OF_A_REPORT)?;
            let released = events.iter().rev().find(|event| event.kind == EventKind::Released);
            let by = released.and_then(|event| event.actor.as_ref()?.id.strip_prefix("agent:"));
            let taken = CardState::Lost("The card was taken from its worker.");
            return Ok(if by == Some(&run.agent) {
                CardState::Reported
            } else {
                taken
            });
        }
        if card.is_archived() {
            return Ok(CardState::Lost("The card was archived while it ran."));
        }
        if card.board != run.board && !self.agent.settings.boards.contains(&card.board) {
            return Ok(CardState::Lost(
                "The card was moved to a board that its agent does not work on.",
            ));
        }
        let mut state = self.worker.state.lock();
        (state.board, state.title) = (card.board, card.title);
        Ok(CardState::Current)
    }

    async fn keep_claim(&self) {
        let (core, run) = (self.core, &self.worker.run);
        loop {
            let is_due = core.store.read(&core.system, |tx| {
                Ok(records::needs_renewal(&tx.card(&run.card)?, run, tx.now()))
            });
            if is_due.unwrap_or(false) {
                self.write("a heartbeat", records::renew_claim).await;
            }
            sleep(CLAIM_CHECK).await;
        }
    }

    async fn follow_reports(&self) {
        let (worker, live) = (self.worker, &self.core.live);
        let accepted = loop {
            worker.reporter.changed().await;
            let accepted = worker.reporter.reported().accepted.clone();
            if let Some(accepted) = accepted {
                break accepted;
            }
        };
        self.agent.proven.store(true, Ordering::Relaxed);
        self.write("the launch", move |tx, run| records::accept(tx, run, &accepted))
            .await;
        worker.state.lock().phase = Phase::Working;
        live.tick();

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
                    live.tick();
                    sleep(SHOW_PAUSE).await;
                }
            }
        }
    }

    pub async fn save_progress(&self) {
        let (transcript, cost) = {
            let reported = self.worker.reporter.reported();
            (reported.transcript.text(), reported.cost_usd)
        };
        let save = move |tx: &WriteTx, run: &OpenRun| {
            cost.map_or(Ok(()), |cost| tx.book_cost(&run.card, &day::of(tx.now()), cost))?;
            tx.find_card(&run.card)?
                .map_or(Ok(()), |card| tx.save_run_output(&card, &run.run_id, &transcript, None))
        };
        self.write("progress", save).await;
    }
}
