//! The attempts that this process supervises, as chat sees them: their progress, and their requests to act.
//!
//! Chat reads and watches these. Nothing here calls chat.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::records::Halt;
use crate::auth::Grant;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::queue::{StartFailure, Started};
use crate::dispatch::runtimes::{Question, Reporter};
use crate::dispatch::scrub::Scrubber;
use crate::model::{Access, Actor, BoardId, CardId, Error, Millis, Result};
use crate::store::OpenRun;

/// A worker at work.
#[derive(Clone, Debug, PartialEq)]
pub struct Running {
    pub card: CardId,
    pub board: BoardId,
    pub title: String,
    pub run_id: String,
    pub agent: String,
    pub started_at: Millis,
    /// How many steps, such as tool calls, it has taken.
    pub steps: u32,
    /// Empty until it has taken one.
    pub last_step: String,
    /// Empty until it has said something.
    pub last_message: String,
    pub cost_usd: Option<f64>,
}

/// A worker's request for leave to act, waiting for [`Dispatcher::decide`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PermissionRequest {
    pub id: String,
    pub card: CardId,
    pub board: BoardId,
    pub title: String,
    pub run_id: String,
    pub agent: String,
    /// Exactly what it wants to do. Offer `Allow` only where all of this is shown.
    pub action: String,
    /// When it is denied for want of an answer.
    pub deadline: Millis,
}

/// While one of these exists, someone can be asked. Otherwise requests are denied at once.
#[derive(Debug)]
pub struct Attendance(Arc<AtomicUsize>);

impl Drop for Attendance {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

pub(crate) struct Decision {
    pub allow: bool,
    pub by: Actor,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Phase {
    Launching,
    Working,
    /// The agent never took the work, and the card says why.
    LaunchFailed(String),
}

/// One supervised attempt.
pub(crate) struct Worker {
    pub run: OpenRun,
    pub reporter: Reporter,
    pub stop: CancellationToken,
    pub state: Mutex<WorkerState>,
}

pub(crate) struct WorkerState {
    pub board: BoardId,
    pub title: String,
    pub phase: Phase,
    pub halt: Option<Halt>,
    pub request: Option<(PermissionRequest, oneshot::Sender<Decision>)>,
}

impl Worker {
    pub fn new(run: OpenRun, title: &str, phase: Phase, scrubber: &Scrubber) -> (Arc<Self>, mpsc::Receiver<Question>) {
        let stop = CancellationToken::new();
        let (reporter, questions) = Reporter::new(scrubber.clone(), stop.clone());
        let state = WorkerState {
            board: run.board.clone(),
            title: title.into(),
            phase,
            halt: None,
            request: None,
        };
        (
            Arc::new(Self {
                run,
                reporter,
                stop,
                state: Mutex::new(state),
            }),
            questions,
        )
    }

    /// Tells the worker to stop. The first cause stands.
    pub fn halt(&self, halt: Halt) {
        self.state.lock().halt.get_or_insert(halt);
        self.stop.cancel();
    }

    pub fn phase(&self) -> Phase {
        self.state.lock().phase.clone()
    }

    pub fn started(&self) -> Started {
        Started::of(&self.run, &self.state.lock().title)
    }

    pub fn start_failure(&self, error: String) -> StartFailure {
        StartFailure {
            card_id: self.run.card.clone(),
            title: self.state.lock().title.clone(),
            error,
        }
    }
}

#[derive(Default)]
pub(crate) struct Live {
    workers: Mutex<Vec<Arc<Worker>>>,
    /// Writes under way that may claim a card. Their workers are listed only after the commit.
    claiming: AtomicUsize,
    activity: watch::Sender<()>,
    attendants: Arc<AtomicUsize>,
}

impl Live {
    pub fn add(&self, worker: Arc<Worker>) {
        self.workers.lock().push(worker);
        self.tick();
    }

    pub fn remove(&self, worker: &Arc<Worker>) {
        self.workers.lock().retain(|other| !Arc::ptr_eq(other, worker));
        self.tick();
    }

    /// Runs `claim`, which adds the worker of every card that it claims.
    pub async fn claiming<T>(&self, claim: impl Future<Output = T>) -> T {
        self.claiming.fetch_add(1, Ordering::SeqCst);
        let outcome = claim.await;
        self.claiming.fetch_sub(1, Ordering::SeqCst);
        self.tick();
        outcome
    }

    /// Whether every worker is listed, and none is such that `holds`.
    pub fn has_none(&self, holds: impl Fn(&Worker) -> bool) -> bool {
        self.claiming.load(Ordering::SeqCst) == 0 && !self.all().iter().any(|worker| holds(worker))
    }

    pub fn all(&self) -> Vec<Arc<Worker>> {
        self.workers.lock().clone()
    }

    pub fn on(&self, card: &CardId) -> Option<Arc<Worker>> {
        self.workers
            .lock()
            .iter()
            .rfind(|worker| worker.run.card == *card)
            .cloned()
    }

    pub fn tick(&self) {
        self.activity.send_replace(());
    }

    pub async fn until(&self, holds: impl Fn() -> bool) {
        // The sender lives as long as `self`, so this cannot fail.
        let _ = self.activity.subscribe().wait_for(|()| holds()).await;
    }

    pub fn is_attended(&self) -> bool {
        self.attendants.load(Ordering::Relaxed) > 0
    }
}

impl Dispatcher {
    /// The workers that this process supervises, oldest first.
    pub fn running(&self, grant: &Grant) -> Vec<Running> {
        let describe = |worker: Arc<Worker>| {
            let (state, reported) = (worker.state.lock(), worker.reporter.reported());
            grant.sees(&state.board).then(|| Running {
                card: worker.run.card.clone(),
                board: state.board.clone(),
                title: state.title.clone(),
                run_id: worker.run.run_id.clone(),
                agent: worker.run.agent.clone(),
                started_at: worker.run.started_at,
                steps: reported.transcript.steps(),
                last_step: reported.transcript.last_step().to_owned(),
                last_message: reported.transcript.last_message(),
                cost_usd: reported.cost_usd,
            })
        };
        self.0.live.all().into_iter().filter_map(describe).collect()
    }

    pub fn requests(&self, grant: &Grant) -> Vec<PermissionRequest> {
        let pending = |worker: Arc<Worker>| Some(worker.state.lock().request.as_ref()?.0.clone());
        self.0
            .live
            .all()
            .into_iter()
            .filter_map(pending)
            .filter(|request| grant.sees(&request.board))
            .collect()
    }

    /// Changes whenever [`Self::running`] or [`Self::requests`] may have.
    pub fn activity(&self) -> watch::Receiver<()> {
        self.0.live.activity.subscribe()
    }

    /// Says that requests are being shown to people, until the result is dropped.
    pub fn attend(&self) -> Attendance {
        self.0.live.attendants.fetch_add(1, Ordering::Relaxed);
        Attendance(Arc::clone(&self.0.live.attendants))
    }

    /// Answers a request, once. A writer may deny; allowing takes an admin.
    pub fn decide(&self, grant: &Grant, request_id: &str, allow: bool) -> Result<PermissionRequest> {
        grant.require(if allow { Access::Admin } else { Access::Write })?;
        let take = |worker: &Arc<Worker>| {
            worker
                .state
                .lock()
                .request
                .take_if(|(request, _)| request.id == request_id && grant.sees(&request.board))
        };
        let over = || {
            Error::refused(
                "That request is no longer open: it was answered, ran out of time, or its worker has stopped.",
            )
        };
        // A worker that was told to stop withdraws its request only a moment later.
        let workers = self.0.live.all();
        let (request, answer) = workers
            .iter()
            .filter(|worker| !worker.stop.is_cancelled())
            .find_map(take)
            .ok_or_else(over)?;
        answer
            .send(Decision {
                allow,
                by: grant.actor().clone(),
            })
            .map_err(|_| over())?;
        Ok(request)
    }
}
