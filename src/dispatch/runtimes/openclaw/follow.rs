//! Follows one run to its end, over any number of connections.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::broadcast::Receiver;
use tokio::time::{sleep, timeout};

use super::advice::Trouble;
use super::gateway::Gateway;
use super::records::{RunEnd, RunEvent, Step};
use crate::dispatch::runtimes::reporter::{Accepted, Reporter, Tokens};
use crate::dispatch::runtimes::runtime::{Outcome, RunName};
use crate::protocol::Event;
use crate::retry::{Backoff, Retry};

const RETRY: Retry = Retry::new(Duration::from_secs(1), Duration::from_secs(15));
const WAIT: Duration = Duration::from_secs(30);
/// How long the Gateway may need to record a run that it has just been sent, or an end that it has just announced.
const RECORDING_TIME: Duration = Duration::from_secs(3);
const TOTALS_TIMEOUT: Duration = Duration::from_secs(10);
const MESSAGES_PER_PAGE: u32 = 100;
const MOST_PAGES: usize = 50;

pub(super) struct Follower<'a> {
    inquiry: Inquiry<'a>,
    narration: Narration<'a>,
}

/// Asks after the run.
struct Inquiry<'a> {
    gateway: &'a Gateway,
    run: &'a RunName,
    reporter: &'a Reporter,
    accepted: bool,
}

/// Turns the run's events into its transcript.
struct Narration<'a> {
    run_id: &'a str,
    reporter: &'a Reporter,
    events: Receiver<Arc<Event>>,
    /// The worker's current message, as far as it has been passed on.
    message: String,
}

impl<'a> Follower<'a> {
    /// It hears the events from now on.
    pub(super) fn new(gateway: &'a Gateway, run: &'a RunName, reporter: &'a Reporter) -> Self {
        Self {
            inquiry: Inquiry {
                gateway,
                run,
                reporter,
                accepted: false,
            },
            narration: Narration {
                run_id: &run.run_id,
                reporter,
                events: gateway.events(),
                message: String::new(),
            },
        }
    }

    /// For a run whose acceptance has been reported already.
    pub(super) fn accepted(mut self) -> Self {
        self.inquiry.accepted = true;
        self
    }

    /// It never gives up on a Gateway that is away: the supervisor's time limit does that.
    pub(super) async fn until_end(&mut self) -> Outcome {
        let announced = tokio::select! {
            outcome = self.inquiry.until_end() => return outcome,
            end = self.narration.until_end() => end,
        };
        self.inquiry.note_acceptance();
        // The answer says more than the event, but a Gateway that is shutting down sends only events.
        let Inquiry { gateway, run, .. } = self.inquiry;
        gateway
            .end_of(&run.run_id, RECORDING_TIME)
            .await
            .ok()
            .flatten()
            .unwrap_or(announced)
            .outcome()
    }

    /// Reports the run's last words, tokens and cost. They come from the transcript, which outlives restarts and
    /// holds aborted runs too.
    pub(super) async fn report_totals(mut self) {
        let totals = timeout(TOTALS_TIMEOUT, self.inquiry.totals()).await;
        self.narration.catch_up();
        match totals.unwrap_or_else(|_| Err(Trouble::timed_out(TOTALS_TIMEOUT))) {
            Ok(Totals {
                last_words,
                tokens,
                cost_usd,
            }) => {
                if let Some(words) = last_words {
                    self.narration.said(&words);
                }
                if tokens != Tokens::default() {
                    self.inquiry.reporter.used(tokens);
                }
                if cost_usd > 0.0 {
                    self.inquiry.reporter.cost(cost_usd);
                }
            }
            Err(trouble) => tracing::warn!(run = self.narration.run_id, "the run's cost is unknown: {trouble}"),
        }
    }
}

#[derive(Default)]
struct Totals {
    last_words: Option<String>,
    tokens: Tokens,
    cost_usd: f64,
}

impl Inquiry<'_> {
    async fn until_end(&mut self) -> Outcome {
        let mut backoff = RETRY.backoff();
        loop {
            match self.ask(&mut backoff).await {
                Ok(Some(outcome)) => return outcome,
                Ok(None) => {}
                Err(trouble) => {
                    if !backoff.is_failing() {
                        self.reporter
                            .did(&format!("Out of touch with the Gateway, and trying again. {trouble}"));
                    }
                    backoff.pause().await;
                }
            }
        }
    }

    /// One round of asking. `backoff` is reset once the Gateway answers.
    async fn ask(&mut self, backoff: &mut Backoff) -> Result<Option<Outcome>, Trouble> {
        let (gateway, run) = (self.gateway, self.run);
        let mut run_state = self.run_state().await?;
        if let RunState::Unknown = run_state {
            sleep(RECORDING_TIME).await;
            run_state = self.run_state().await?;
        }
        if !matches!(run_state, RunState::Unknown) {
            self.note_acceptance();
        }
        if let Some(end) = gateway.end_of(&run.run_id, Duration::ZERO).await? {
            self.note_acceptance();
            return Ok(Some(end.outcome()));
        }
        if backoff.is_failing() {
            backoff.reset();
            self.reporter.did("In touch with the Gateway again.");
        }
        Ok(match run_state {
            RunState::Live => gateway.end_of(&run.run_id, WAIT).await?.as_ref().map(RunEnd::outcome),
            RunState::Over(outcome) => Some(outcome),
            RunState::Unknown => Some(Outcome::Interrupted),
        })
    }

    /// `agent.wait` cannot tell a run that is going from one that a crash took with it. The task list can.
    async fn run_state(&self) -> Result<RunState, Trouble> {
        let RunName { session_key, run_id } = self.run;
        let tasks = self.gateway.tasks(json!({ "sessionKey": session_key })).await?;
        Ok(match tasks.iter().find(|task| task.run_id.as_ref() == Some(run_id)) {
            Some(task) if task.is_live() => RunState::Live,
            Some(task) => RunState::Over(task.outcome()),
            None if self
                .gateway
                .session(session_key)
                .await?
                .is_some_and(|found| found.has_active_run) =>
            {
                RunState::Live
            }
            None => RunState::Unknown,
        })
    }

    fn note_acceptance(&mut self) {
        if !std::mem::replace(&mut self.accepted, true) {
            self.reporter.accepted(Accepted {
                session_key: Some(self.run.session_key.clone()),
                model: None,
            });
        }
    }

    async fn totals(&self) -> Result<Totals, Trouble> {
        let (mut totals, mut offset, mut reached) = (Totals::default(), None, false);
        for _ in 0..MOST_PAGES {
            let page = self
                .gateway
                .history(&self.run.session_key, MESSAGES_PER_PAGE, offset)
                .await?;
            for message in page.messages.iter().rev() {
                match message.run_id() {
                    Some(run_id) if run_id == self.run.run_id => reached = true,
                    Some(_) if reached => return Ok(totals),
                    _ => continue,
                }
                totals.last_words = totals.last_words.or_else(|| message.words_of("assistant"));
                if let Some(usage) = &message.usage {
                    let Tokens { input, output } = &mut totals.tokens;
                    *input = [usage.input, usage.cache_read, usage.cache_write]
                        .into_iter()
                        .fold(*input, u64::saturating_add);
                    *output = output.saturating_add(usage.output);
                    totals.cost_usd += usage.cost.total;
                }
            }
            offset = page.next_offset;
            if offset.is_none() {
                break;
            }
        }
        Ok(totals)
    }
}

enum RunState {
    Live,
    Over(Outcome),
    /// The Gateway has no trace of it.
    Unknown,
}

impl Narration<'_> {
    async fn until_end(&mut self) -> RunEnd {
        loop {
            // The sender outlives us, so an error only means that some events were missed.
            if let Ok(event) = self.events.recv().await
                && let Some(end) = self.hear(&event)
            {
                return end;
            }
        }
    }

    fn catch_up(&mut self) {
        for _ in 0..self.events.len() {
            if let Ok(event) = self.events.try_recv() {
                self.hear(&event);
            }
        }
    }

    fn hear(&mut self, event: &Event) -> Option<RunEnd> {
        match RunEvent::parse(event).filter(|event| event.run_id == self.run_id)?.step {
            Step::Ended(end) => return Some(end),
            Step::Said(text) => self.said(text),
            Step::Did(step) => {
                self.message.clear();
                self.reporter.did(step);
            }
            Step::Began => {}
        }
        None
    }

    /// Passes on whatever part of a whole message is new.
    fn said(&mut self, text: &str) {
        match text.strip_prefix(&self.message) {
            Some(more) => self.reporter.said(more),
            None if self.message.trim() == text.trim() => return,
            None => self.reporter.said(&format!("\n\n{text}")),
        }
        text.clone_into(&mut self.message);
    }
}
