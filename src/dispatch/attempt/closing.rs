//! An attempt's last two phases, once its worker has gone: freezing its work, and settling its card.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::sleep;

use super::context::Context;
use super::verdict::{QUOTED_CHARS, describe_left_out, of_outcome};
use super::workers::{LaunchState, Worker};
use crate::board::{self, Frozen};
use crate::dispatch::agents::Agent;
use crate::dispatch::day;
use crate::dispatch::runtimes::Outcome;
use crate::model::{Commits, Ending, Result, Status, Verdict, shorten};
use crate::project::{Committed, ProjectError, Signature};
use crate::retry::Retry;
use crate::store::{OpenAttempt, WriteTx};

/// For a write to a board that is locked or full.
const RETRY: Retry = Retry::new(Duration::from_millis(500), Duration::from_secs(2));

pub(super) struct Closing<'a> {
    pub context: &'a Context,
    pub agent: &'a Agent,
    pub worker: &'a Worker,
}

impl Closing<'_> {
    /// Commits what the worker left, and records that with the attempt's facts.
    /// Returns how the launch went, or `None` if shutdown came first.
    pub async fn freeze(&self, outcome: Outcome, began: Option<Commits>) -> Option<LaunchState> {
        // Taken now: a worker that ended by itself was not stopped by whatever is asked during the commit.
        let halt = self.worker.state.lock().halt.clone();
        let committed = match began {
            Some(began) => Some(self.commit(&began).await?),
            None => None,
        };
        let hold = match &outcome {
            Outcome::Unusable(cause) => {
                self.agent.proven.store(false, Ordering::Relaxed);
                Some(shorten(&self.scrub(cause), QUOTED_CHARS).into_owned())
            }
            _ => None,
        };
        let frozen = self.facts(&outcome, halt, committed);
        let (accepted, cost_usd) = {
            let reported = self.worker.reporter.reported();
            (reported.accepted.clone(), reported.cost_usd)
        };
        let cause = frozen.otherwise.words.clone().filter(|_| outcome != Outcome::Ended);
        tracing::info!(cost_usd, ?cause, "the worker has ended");
        let launch = cause
            .filter(|_| accepted.is_none())
            .map_or(LaunchState::Accepted, LaunchState::Failed);

        let record = move |tx: &WriteTx, open: &OpenAttempt| {
            let mut frozen = frozen.clone();
            if let Some(cause) = &hold
                && !tx.hold_agent(&open.agent, cause)?
            {
                // Another card has told of the agent's trouble already, and this one is not at fault.
                frozen.otherwise = Verdict {
                    ending: Ending::Withdrawn,
                    column: Status::Ready,
                    ..frozen.otherwise
                };
            }
            if let Some(accepted) = &accepted {
                board::accept_launch(tx, open, accepted.session_key.as_deref(), accepted.model.as_deref())?;
            }
            if let Some(cost) = cost_usd {
                tx.book_cost(&open.card, &day::of(tx.now()), cost)?;
            }
            board::freeze_attempt(tx, open, &frozen)
        };
        self.write_until_stored(record).await.map(|()| launch)
    }

    /// Moves the card and frees the slot. `None` if shutdown came first.
    pub async fn settle(&self) -> Option<()> {
        self.write_until_stored(|tx, open| board::settle_attempt(tx, open, &day::of(tx.now())))
            .await
    }

    async fn commit(&self, began: &Commits) -> Option<Result<Committed, ProjectError>> {
        let (context, card) = (self.context, &self.worker.open.card);
        let message = format!("{}\n\nWorkboard-Card: {card}\n", self.worker.state.lock().title);
        let signature = Signature {
            author: &self.agent.name,
            message: &message,
        };
        tokio::select! {
            committed = context.workspaces.freeze(card, began, &signature) => Some(committed),
            () = async {
                context.shutdown.cancelled().await;
                sleep(context.settings.stop_grace()).await;
            } => None,
        }
    }

    fn facts(
        &self,
        outcome: &Outcome,
        halt: Option<Verdict>,
        committed: Option<Result<Committed, ProjectError>>,
    ) -> Frozen {
        let mut reported = self.worker.reporter.reported();
        reported.transcript.end_message();
        let otherwise =
            halt.unwrap_or_else(|| of_outcome(outcome, &self.agent.name, &reported.transcript.last_message()));
        let mut frozen = Frozen {
            transcript: reported.transcript.text(),
            model: reported.model.clone(),
            input_tokens: reported.tokens.map(|tokens| tokens.input),
            output_tokens: reported.tokens.map(|tokens| tokens.output),
            ..Frozen::new(Verdict {
                words: otherwise.words.map(|words| self.scrub(&words)),
                ..otherwise
            })
        };
        match committed {
            Some(Ok(Committed {
                commits,
                summary,
                diff,
                left_out,
            })) => {
                frozen.unsaved = describe_left_out(&left_out).map(|cause| self.scrub(&cause));
                (frozen.commits, frozen.changes, frozen.diff) = (Some(commits), Some(summary), Some(self.scrub(&diff)));
            }
            Some(Err(error)) => frozen.unsaved = Some(self.scrub(&format!("The work could not be committed. {error}"))),
            None => {}
        }
        frozen
    }

    fn scrub(&self, text: &str) -> String {
        self.context.scrubber.scrub(text).into_owned()
    }

    /// The slot stays filled until the attempt is settled, so this does not give up while we run.
    async fn write_until_stored(
        &self,
        change: impl Fn(&WriteTx, &OpenAttempt) -> Result<()> + Send + Sync + 'static,
    ) -> Option<()> {
        let (context, change) = (self.context, Arc::new(change));
        let (mut backoff, mut told) = (RETRY.backoff(), false);
        loop {
            let (change, open) = (Arc::clone(&change), self.worker.open.clone());
            let Err(error) = context.store.write(&context.system, move |tx| change(tx, &open)).await else {
                return Some(());
            };
            if !std::mem::replace(&mut told, true) {
                tracing::error!("cannot record the attempt's end, and will keep trying: {error}");
            }
            context.shutdown.run_until_cancelled(backoff.pause()).await?;
        }
    }
}
