//! One task for each attempt: prepare its workspace, run it, commit what it left, and record how it ended.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tracing::Instrument;

use super::closing::Closing;
use super::live::{Phase, Worker};
use super::prompt;
use super::records::{Begun, Halt};
use super::watch::Watch;
use crate::board;
use crate::dispatch::agents::Agent;
use crate::dispatch::dispatcher::Core;
use crate::dispatch::runtimes::{Accepted, Launch, Outcome, Question, RunName};
use crate::model::{Card, ClaimKey, Error, LaunchPhase, Result};
use crate::project::{Changes, Place};
use crate::store::OpenRun;

const SHUT_DOWN: &str =
    "The attempt was interrupted: workboard was shut down. Retry the card to go on from where it was.";
/// Between tries to record an ending on a board that is locked or full.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

struct Supervisor {
    core: Arc<Core>,
    agent: Arc<Agent>,
    worker: Arc<Worker>,
    /// `None` if it was deleted while no dispatcher ran.
    card: Option<Card>,
    /// `None` for an attempt that an earlier process launched.
    key: Option<ClaimKey>,
}

pub(crate) fn launch(core: &Arc<Core>, Begun { card, run, agent, key }: Begun) -> Arc<Worker> {
    let (worker, questions) = Worker::new(run, &card.title, Phase::Launching, &core.scrubber);
    Supervisor {
        core: Arc::clone(core),
        agent,
        worker,
        card: Some(card),
        key: Some(key),
    }
    .spawn(questions)
}

pub(crate) fn recover(core: &Arc<Core>, mut run: OpenRun) {
    let card = core.store.read(&core.system, |tx| tx.card(&run.card)).ok();
    let launch = card.as_ref().and_then(|card| card.metadata.automation.launch.as_ref());
    let accepted =
        launch.filter(|launch| launch.provisional_run_id == run.run_id && launch.phase == LaunchPhase::Accepted);
    run.session_key = accepted
        .and_then(|launch| launch.accepted_session_key.clone())
        .unwrap_or(run.session_key);
    let agent = core.agents.for_recovery(&run.agent);
    let title = card.as_ref().map_or("", |card| &card.title);
    let (worker, questions) = Worker::new(run, title, Phase::Working, &core.scrubber);
    if accepted.is_some() {
        worker.reporter.accepted(Accepted::default());
    }
    if !agent.runtime.is_remote() {
        worker.stop.cancel();
    }
    Supervisor {
        core: Arc::clone(core),
        agent,
        worker,
        card,
        key: None,
    }
    .spawn(questions);
}

impl Supervisor {
    fn spawn(self, questions: mpsc::Receiver<Question>) -> Arc<Worker> {
        let (core, worker) = (Arc::clone(&self.core), Arc::clone(&self.worker));
        core.live.add(Arc::clone(&worker));
        let span =
            tracing::info_span!(parent: None, "attempt", card = worker.run.card.short(), agent = worker.run.agent);
        core.tasks.spawn(self.supervise(questions).instrument(span));
        worker
    }

    async fn supervise(self, questions: mpsc::Receiver<Question>) {
        let (core, worker) = (&self.core, &self.worker);
        let watch = Watch {
            core,
            agent: &self.agent,
            worker,
        };
        // A recovered attempt has used some of its time already.
        let used = Duration::from_millis((core.store.now() - worker.run.started_at).max(0).unsigned_abs());
        let mut place = None;
        let outcome = tokio::select! {
            biased;
            // A panic must not leave the card running and its slot filled.
            outcome = AssertUnwindSafe(self.work(&mut place)).catch_unwind() => {
                Some(outcome.unwrap_or_else(|_| Outcome::Failed(Error::internal("a runtime panicked").to_string())))
            }
            never = watch.keep(self.time_limit(), used, questions) => match never {},
            () = self.shut_down() => None,
        };
        worker.state.lock().request = None;
        match outcome {
            Some(outcome) => self.close(outcome, place).await,
            None => watch.save_progress().await,
        }
        core.live.remove(worker);
    }

    /// Ends a local worker at shutdown. Completes only for a remote one, which goes on without us.
    async fn shut_down(&self) {
        self.core.shutdown.cancelled().await;
        if !self.agent.runtime.is_remote() {
            self.worker.halt(Halt::stopped(SHUT_DOWN));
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

    async fn work(&self, place: &mut Option<Place>) -> Outcome {
        let (run, reporter, runtime) = (&self.worker.run, &self.worker.reporter, &self.agent.runtime);
        let name = RunName {
            session_key: run.session_key.clone(),
            run_id: run.run_id.clone(),
        };
        let (Some(card), Some(key)) = (&self.card, &self.key) else {
            let outcome = runtime.recover(name, reporter).await;
            // This finds the workspace that it had, so that what it left is committed.
            *place = self.prepare().await.ok().flatten();
            return outcome;
        };
        *place = match self.prepare().await {
            Ok(prepared) => prepared,
            Err(outcome) => return outcome,
        };
        if self.worker.stop.is_cancelled() {
            return Outcome::Stopped;
        }
        let context = match self
            .core
            .store
            .read(&self.core.system, |tx| board::worker_context(tx, card))
        {
            Ok(context) => context,
            Err(error) => return Outcome::Failed(error.to_string()),
        };
        let launch = Launch {
            name,
            title: card.title.clone(),
            prompt: prompt::write(
                card,
                &context,
                &runtime.tool_advice(key),
                place.as_ref().and_then(Place::branch),
            ),
            claim_key: key.clone(),
            tools_url: self.core.tools_url.get().cloned().unwrap_or_default(),
            folder: place.as_ref().map(|place| place.folder.clone()),
            time_limit: self.time_limit(),
        };
        tracing::info!("launching");
        runtime.run(launch, reporter).await
    }

    async fn prepare(&self) -> Result<Option<Place>, Outcome> {
        let (core, workspace) = (&self.core, self.agent.settings.workspace.as_deref());
        let Some(card) = self
            .card
            .as_ref()
            .filter(|_| workspace.is_some() || !self.agent.runtime.is_remote())
        else {
            return Ok(None);
        };
        let parents = core.store.read(&core.system, |tx| tx.parents(card));
        let mut parents = parents.map_err(|error| Outcome::Failed(error.to_string()))?;
        // The one that finished last is the likeliest to hold the others' work too.
        parents.sort_by_key(|parent| std::cmp::Reverse(parent.updated_at));
        let parents: Vec<_> = parents.into_iter().map(|parent| parent.id).collect();
        core.workspaces.prepare(card, &parents, workspace).await.map(Some)
    }

    async fn commit(&self, place: Option<Place>) -> Result<Option<Changes>, String> {
        let (Some(place), Some(card)) = (place, &self.card) else {
            return Ok(None);
        };
        let changes = place
            .commit(
                &self.agent.name,
                &format!("{}\n\nWorkboard-Card: {}\n", card.title, card.id),
            )
            .await?;
        Ok(changes.map(|changes| Changes {
            diff: self.scrub(&changes.diff),
            ..changes
        }))
    }

    fn scrub(&self, text: &str) -> String {
        self.core.scrubber.scrub(text).into_owned()
    }

    async fn close(&self, outcome: Outcome, place: Option<Place>) {
        let (core, worker) = (&self.core, &self.worker);
        // Taken now: a worker that ended by itself was not stopped by whatever is asked during the commit.
        let halt = worker.state.lock().halt.clone();
        let changes = self.commit(place).await.map_err(|cause| self.scrub(&cause));
        let outcome = match outcome {
            Outcome::Failed(cause) => Outcome::Failed(self.scrub(&cause)),
            Outcome::Unusable(cause) => {
                self.agent.proven.store(false, Ordering::Relaxed);
                Outcome::Unusable(self.scrub(&cause))
            }
            other => other,
        };
        let closing = {
            let mut reported = worker.reporter.reported();
            reported.transcript.end_message();
            Arc::new(Closing {
                run: worker.run.clone(),
                outcome,
                halt,
                accepted: reported.accepted.clone(),
                last_message: reported.transcript.last_message(),
                transcript: reported.transcript.text(),
                model: reported.model.clone(),
                tokens: reported.tokens,
                cost_usd: reported.cost_usd,
                changes,
            })
        };
        let cause = closing.cause().map(|halt| halt.cause);
        tracing::info!(cost_usd = closing.cost_usd, ?cause, "the worker has ended");

        // The slot stays filled until this is written. At shutdown the next start-up closes the attempt instead.
        let mut told = false;
        loop {
            let closing = Arc::clone(&closing);
            let Err(error) = core.store.write(&core.system, move |tx| closing.write(tx)).await else {
                break;
            };
            if !std::mem::replace(&mut told, true) {
                tracing::error!("cannot record the attempt's end, and will keep trying: {error}");
            }
            if core.shutdown.run_until_cancelled(sleep(RETRY_PAUSE)).await.is_none() {
                break;
            }
        }
        worker.state.lock().phase = match cause {
            Some(cause) if closing.accepted.is_none() => Phase::LaunchFailed(cause),
            _ => Phase::Working,
        };
    }
}
