//! One task for each attempt, which takes it through its phases: prepare, work, freeze, check and settle.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::mpsc;
use tracing::Instrument;

use super::checking::{Checking, fetch_ahead};
use super::closing::Closing;
use super::context::Context;
use super::interruptions::Interruptions;
use super::preparing::{Preparing, failed};
use super::prompt::{self, Advice};
use super::telling::{Opening, Telling};
use super::watch::Watch;
use super::workers::{LaunchState, Worker};
use crate::board::Begun;
use crate::dispatch::agents::Agent;
use crate::dispatch::runtimes::{Accepted, Launch, Outcome, Question, RunName};
use crate::dispatch::terms::Terms;
use crate::model::{Card, ClaimKey, Commits, Ending, Error, Phase, Verdict};
use crate::project::Place;
use crate::store::OpenAttempt;

const SHUT_DOWN: &str = "The attempt was interrupted: workboard was shut down.";

/// Messages that are kept ready for a worker. Later comments wait on the board.
const WAITING_MESSAGES: usize = 16;

struct Supervisor {
    context: Arc<Context>,
    agent: Arc<Agent>,
    terms: Terms,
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
    Supervisor {
        key: Some(key),
        ..Supervisor::new(context, agent, worker, Some(card))
    }
    .spawn(questions, None)
}

/// Takes over an attempt that an earlier process left open.
pub(crate) fn recover(context: &Arc<Context>, open: OpenAttempt, interruptions: &Interruptions) {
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
    // A remote worker may go on for long, and the others must not wait for it.
    let interruptions = (!agent.runtime.is_remote()).then(|| interruptions.clone());
    Supervisor {
        phase: attempt.phase.unwrap_or(Phase::Working),
        began: attempt.commits.into(),
        ..Supervisor::new(context, agent, worker, card)
    }
    .spawn(questions, interruptions);
}

impl Supervisor {
    fn new(context: &Arc<Context>, agent: Arc<Agent>, worker: Arc<Worker>, card: Option<Card>) -> Self {
        Self {
            terms: context.terms(&agent, &worker.open.board),
            context: Arc::clone(context),
            agent,
            worker,
            card,
            key: None,
            phase: Phase::Preparing,
            began: None.into(),
        }
    }

    fn spawn(self, questions: mpsc::Receiver<Question>, interruptions: Option<Interruptions>) -> Arc<Worker> {
        let (context, worker) = (Arc::clone(&self.context), Arc::clone(&self.worker));
        context.workers.add(Arc::clone(&worker));
        let span =
            tracing::info_span!(parent: None, "attempt", card = worker.open.card.short(), agent = worker.open.agent);
        let supervise = async move {
            self.supervise(questions, interruptions).await;
            self.context.workers.remove(&self.worker);
            self.context.spares.changed.notify_one();
        };
        context.tasks.spawn(supervise.instrument(span));
        worker
    }

    /// `None` if shutdown cut it short. The attempt then stays open, and the next start goes on from its phase.
    async fn supervise(
        &self,
        mut questions: mpsc::Receiver<Question>,
        interruptions: Option<Interruptions>,
    ) -> Option<()> {
        let (context, agent, terms, worker) = (&*self.context, &*self.agent, &self.terms, &*self.worker);
        let closing = Closing {
            context,
            agent,
            terms,
            worker,
            key: self.key.as_ref(),
        };
        let (mut launch, mut fetching) = (LaunchState::Accepted, None);
        if self.phase < Phase::Frozen {
            let outcome = self.work_under_watch(&mut questions).await?;
            let began = self.began.lock().clone();
            fetching = began
                .as_ref()
                .and_then(|began| fetch_ahead(&self.context, terms, began));
            launch = closing.freeze(outcome, began).await?;
        }
        if let Some(interruptions) = interruptions
            && interruptions.settle(context, &worker.open).await
        {
            return Some(());
        }
        let checking = Checking {
            context,
            terms,
            worker,
            watch: Watch { context, agent, worker },
        };
        closing
            .settle(checking.examine(&mut questions, fetching).await?)
            .await?;
        // Only now, so that whoever hears that the launch failed finds the card blocked.
        self.worker.state.lock().launch = launch;
        Some(())
    }

    async fn work_under_watch(&self, questions: &mut mpsc::Receiver<Question>) -> Option<Outcome> {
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
            self.worker.halt(Verdict::queued(Ending::Interrupted, SHUT_DOWN));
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
        let advice = Advice {
            tools: runtime.tool_advice(key),
            workspace: prompt::workspace_advice(place.as_ref(), &self.terms.board),
        };
        let folder = place.map(|place| place.folder);
        let telling = Telling {
            context: &self.context,
            worker: &self.worker,
            folder: folder.as_ref(),
        };
        // Read now, for the comments that were made while its folder was being prepared.
        let opening = self.worker.stop.run_until_cancelled(telling.opening(&advice)).await;
        let Opening { card, prompt, resume } = opening.ok_or(Outcome::Stopped)?.map_err(failed)?;
        let ((sender, messages), position) = (mpsc::channel(WAITING_MESSAGES), prompt.position);
        let launch = Launch {
            name,
            prompt,
            resume,
            messages: messages.into(),
            card: card.id,
            title: card.title,
            claim_key: key.clone(),
            tools_url: self.context.tools_url.get().cloned().unwrap_or_default(),
            folder: folder.clone(),
            network: self.terms.board.network.clone(),
            time_limit: self.time_limit(),
        };
        tracing::info!("launching");
        tokio::select! {
            biased;
            outcome = runtime.run(launch, reporter) => Ok(outcome),
            never = telling.pass_on_comments(position, sender) => match never {},
        }
    }

    /// Makes the card's folder, and records that a worker may be in it from now on.
    async fn prepare(&self) -> Result<Option<Place>, Outcome> {
        let Some(card) = &self.card else { return Ok(None) };
        let preparing = Preparing {
            context: &self.context,
            terms: &self.terms,
            worker: &self.worker,
        };
        let place = match self.key {
            Some(_) => preparing.make(card).await?,
            None => preparing.find(card).await?,
        };
        *self.began.lock() = place.as_ref().and_then(|place| Some(place.branch.as_ref()?.1.clone()));
        preparing.record(card, place.as_ref()).await?;
        Ok(place)
    }
}
