//! One task for each attempt, which takes it through its phases: prepare, work, freeze and settle.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::mpsc;
use tracing::Instrument;

use super::closing::Closing;
use super::context::Context;
use super::prompt;
use super::watch::Watch;
use super::workers::{LaunchState, Worker};
use crate::board::{self, Begun};
use crate::dispatch::agents::Agent;
use crate::dispatch::runtimes::{Accepted, Launch, Outcome, Question, RunName};
use crate::model::{Card, ClaimKey, Commits, Ending, Error, Phase, Verdict};
use crate::project::{Earlier, Place, ProjectError};
use crate::store::OpenAttempt;

const SHUT_DOWN: &str =
    "The attempt was interrupted: workboard was shut down. Retry the card to go on from where it was.";

struct Supervisor {
    context: Arc<Context>,
    agent: Arc<Agent>,
    worker: Arc<Worker>,
    /// `None` if it was deleted while no dispatcher ran.
    card: Option<Card>,
    /// `None` for an attempt that an earlier process launched.
    key: Option<ClaimKey>,
    /// The phase in which this process took the attempt up.
    phase: Phase,
    /// Where its branch stood before the worker began, once that is known.
    began: parking_lot::Mutex<Option<Commits>>,
}

pub(crate) fn launch(context: &Arc<Context>, agent: Arc<Agent>, Begun { card, open, key }: Begun) -> Arc<Worker> {
    let (worker, questions) = Worker::new(open, &card.title, LaunchState::Pending, &context.scrubber);
    let (context, card, key) = (Arc::clone(context), Some(card), Some(key));
    Supervisor {
        context,
        agent,
        worker,
        card,
        key,
        phase: Phase::Preparing,
        began: None.into(),
    }
    .spawn(questions)
}

/// Takes over an attempt that an earlier process left open.
pub(crate) fn recover(context: &Arc<Context>, open: OpenAttempt) {
    let card = context.read(|tx| tx.card(&open.card)).ok();
    let attempt = card
        .as_ref()
        .and_then(|card| context.read(|tx| tx.attempt(card, &open.id)).ok()?)
        .unwrap_or_default();
    let agent = context.agents.for_recovery(&open.agent);
    let open = OpenAttempt {
        session_key: attempt.session_key.unwrap_or(open.session_key),
        ..open
    };
    let title = card.as_ref().map_or("", |card| &card.title);
    let (worker, questions) = Worker::new(open, title, LaunchState::Accepted, &context.scrubber);
    if attempt.accepted_at.is_some() {
        worker.reporter.accepted(Accepted::default());
    }
    if !agent.runtime.is_remote() {
        worker.stop.cancel();
    }
    let (context, phase) = (Arc::clone(context), attempt.phase.unwrap_or(Phase::Working));
    Supervisor {
        context,
        agent,
        worker,
        card,
        key: None,
        phase,
        began: attempt.commits.into(),
    }
    .spawn(questions);
}

impl Supervisor {
    fn spawn(self, questions: mpsc::Receiver<Question>) -> Arc<Worker> {
        let (context, worker) = (Arc::clone(&self.context), Arc::clone(&self.worker));
        context.workers.add(Arc::clone(&worker));
        let span =
            tracing::info_span!(parent: None, "attempt", card = worker.open.card.short(), agent = worker.open.agent);
        let supervise = async move {
            self.supervise(questions).await;
            self.context.workers.remove(&self.worker);
        };
        context.tasks.spawn(supervise.instrument(span));
        worker
    }

    /// `None` if shutdown cut it short. The attempt then stays open, and the next start goes on from its phase.
    async fn supervise(&self, questions: mpsc::Receiver<Question>) -> Option<()> {
        let closing = Closing {
            context: &self.context,
            agent: &self.agent,
            worker: &self.worker,
        };
        let mut launch = LaunchState::Accepted;
        if self.phase < Phase::Frozen {
            let outcome = self.work_under_watch(questions).await?;
            let began = self.began.lock().clone();
            launch = closing.freeze(outcome, began).await?;
        }
        closing.settle().await?;
        // Only now, so that whoever hears that the launch failed finds the card blocked.
        self.worker.state.lock().launch = launch;
        Some(())
    }

    async fn work_under_watch(&self, questions: mpsc::Receiver<Question>) -> Option<Outcome> {
        let watch = Watch {
            context: &self.context,
            agent: &self.agent,
            worker: &self.worker,
        };
        let outcome = tokio::select! {
            biased;
            // A panic must not leave the card running and its slot filled.
            outcome = AssertUnwindSafe(self.work()).catch_unwind() => {
                let outcome = outcome.unwrap_or_else(|_| Err(failed(Error::internal("a runtime panicked"))));
                Some(outcome.unwrap_or_else(|early| early))
            }
            never = watch.keep(self.time_limit(), self.time_left(), questions) => match never {},
            () = self.shut_down() => None,
        };
        self.worker.state.lock().request = None;
        if outcome.is_none() {
            watch.save_progress().await;
        }
        outcome
    }

    /// Ends a local worker at shutdown. Completes only for a remote one, which goes on without us.
    async fn shut_down(&self) {
        self.context.shutdown.cancelled().await;
        if !self.agent.runtime.is_remote() {
            self.worker.halt(Verdict::blocked(Ending::Interrupted, SHUT_DOWN));
            match std::future::pending::<Infallible>().await {}
        }
    }

    /// A card can shorten its agent's limit, but not lengthen it.
    fn time_limit(&self) -> Duration {
        let own = self
            .card
            .as_ref()
            .and_then(|card| card.metadata.automation.max_runtime_seconds);
        let most = self.agent.settings.max_runtime_seconds.get().into();
        Duration::from_secs(own.map_or(most, |own| own.unsigned_abs().min(most)))
    }

    /// A recovered attempt has used some of its time already.
    fn time_left(&self) -> Duration {
        let used = (self.context.store.now() - self.worker.open.started_at).max(0);
        self.time_limit()
            .saturating_sub(Duration::from_millis(used.unsigned_abs()))
    }

    /// The error is the outcome of an attempt whose worker was never launched.
    async fn work(&self) -> Result<Outcome, Outcome> {
        let (open, reporter, runtime) = (&self.worker.open, &self.worker.reporter, &self.agent.runtime);
        let name = RunName {
            session_key: open.session_key.clone(),
            run_id: open.id.clone(),
        };
        let Some(key) = &self.key else {
            let outcome = runtime.recover(name, self.time_left(), reporter).await;
            if self.phase == Phase::Preparing {
                // The attempt is lost either way. This finds its worktree, so that whatever is in it is committed.
                let _ = self.context.shutdown.run_until_cancelled(self.prepare()).await;
            }
            return Ok(outcome);
        };
        let place = self
            .worker
            .stop
            .run_until_cancelled(self.prepare())
            .await
            .ok_or(Outcome::Stopped)??;
        // Read now, for the comments that were made while its folder was being prepared.
        let (card, briefing) = self
            .context
            .read(|tx| {
                let card = tx.card(&open.card)?;
                board::worker_context(tx, &card).map(|briefing| (card, briefing))
            })
            .map_err(failed)?;
        let branch = place
            .as_ref()
            .and_then(|place| place.branch.as_ref())
            .map(|(branch, _)| branch.as_str());
        let launch = Launch {
            name,
            prompt: prompt::write(&card, &briefing, &runtime.tool_advice(key), branch),
            title: card.title,
            claim_key: key.clone(),
            tools_url: self.context.tools_url.get().cloned().unwrap_or_default(),
            folder: place.map(|place| place.folder),
            time_limit: self.time_limit(),
        };
        tracing::info!("launching");
        Ok(runtime.run(launch, reporter).await)
    }

    /// Makes the card's folder, and records that a worker may be in it from now on.
    async fn prepare(&self) -> Result<Option<Place>, Outcome> {
        let needs_folder = self.agent.settings.workspace.is_some() || !self.agent.runtime.is_remote();
        let place = match self.card.as_ref().filter(|_| needs_folder) {
            Some(card) => Some(self.make_folder(card).await?),
            None => None,
        };
        let (open, branch) = (
            self.worker.open.clone(),
            place.as_ref().and_then(|place| place.branch.clone()),
        );
        *self.began.lock() = branch.as_ref().map(|(_, commits)| commits.clone());
        let record = self
            .context
            .store
            .write(&self.context.system, move |tx| board::start_work(tx, &open, branch));
        record.await.map_err(failed)?;
        Ok(place)
    }

    async fn make_folder(&self, card: &Card) -> Result<Place, Outcome> {
        let earlier = self.context.read(|tx| {
            let mut parents = tx.parents(card)?;
            // The one that finished last is the likeliest to hold the others' work too.
            parents.sort_by_key(|parent| std::cmp::Reverse(parent.updated_at));
            Ok(Earlier {
                parents: parents.into_iter().map(|parent| parent.id).collect(),
                commits: tx.last_attempt_on_branch(card)?.and_then(|last| last.commits),
            })
        });
        let workspace = self.agent.settings.workspace.as_deref();
        self.context
            .workspaces
            .prepare(card, &earlier.map_err(failed)?, workspace)
            .await
            .map_err(|error| match error {
                ProjectError::Workspace(_) => Outcome::Unusable(error.to_string()),
                _ => Outcome::Failed(format!("Its workspace could not be prepared. {error}")),
            })
    }
}

fn failed(error: Error) -> Outcome {
    Outcome::Failed(error.to_string())
}
