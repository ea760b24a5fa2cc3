//! The workers that this process supervises.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::request::OpenRequest;
use crate::dispatch::runtimes::{Question, Reporter};
use crate::dispatch::scrub::Scrubber;
use crate::model::{BoardId, CardId, Conversation, Result, Verdict};
use crate::store::{OpenAttempt, WriteTx};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum LaunchState {
    Pending,
    Accepted,
    /// The agent never took the work, and the card says why.
    Failed(String),
}

/// One supervised attempt.
pub(crate) struct Worker {
    pub open: OpenAttempt,
    pub reporter: Reporter,
    pub stop: CancellationToken,
    pub state: Mutex<WorkerState>,
}

pub(crate) struct WorkerState {
    pub board: BoardId,
    pub title: String,
    pub launch: LaunchState,
    /// Why we told it to stop.
    pub halt: Option<Verdict>,
    pub request: Option<OpenRequest>,
}

impl Worker {
    pub(crate) fn new(
        open: OpenAttempt,
        title: &str,
        launch: LaunchState,
        scrubber: &Scrubber,
    ) -> (Arc<Self>, mpsc::Receiver<Question>) {
        let stop = CancellationToken::new();
        let (reporter, questions) = Reporter::new(scrubber.clone(), stop.clone());
        let state = WorkerState {
            board: open.board.clone(),
            title: title.into(),
            launch,
            halt: None,
            request: None,
        };
        (
            Arc::new(Self {
                open,
                reporter,
                stop,
                state: Mutex::new(state),
            }),
            questions,
        )
    }

    /// Tells the worker to stop. The first cause stands.
    pub(crate) fn halt(&self, halt: Verdict) {
        self.state.lock().halt.get_or_insert(halt);
        self.stop.cancel();
    }

    /// `None` until the agent has taken the work.
    pub(super) fn conversation(&self) -> Option<Conversation> {
        let reported = self.reporter.reported();
        reported.conversation.clone().filter(|_| reported.accepted.is_some())
    }

    /// Stores the conversation as it is now.
    pub(super) fn conversation_saver(&self) -> impl Fn(&WriteTx) -> Result<()> + Send + Sync + use<> {
        let (card, conversation) = (self.open.card.clone(), self.conversation());
        move |tx| conversation.iter().try_for_each(|it| tx.save_conversation(&card, it))
    }

    pub(crate) fn launch(&self) -> LaunchState {
        self.state.lock().launch.clone()
    }
}

#[derive(Default)]
pub(crate) struct Workers {
    workers: Mutex<Vec<Arc<Worker>>>,
    /// Writes under way that may claim a card. Their workers are listed only after the commit.
    claiming: AtomicUsize,
    activity: watch::Sender<()>,
    attendants: Arc<AtomicUsize>,
}

impl Workers {
    pub(crate) fn add(&self, worker: Arc<Worker>) {
        self.workers.lock().push(worker);
        self.tick();
    }

    pub(crate) fn remove(&self, worker: &Arc<Worker>) {
        self.workers.lock().retain(|other| !Arc::ptr_eq(other, worker));
        self.tick();
    }

    /// Runs `claim`, which adds the worker of every card that it claims.
    pub(crate) async fn claiming<T>(&self, claim: impl Future<Output = T>) -> T {
        self.claiming.fetch_add(1, Ordering::SeqCst);
        let outcome = claim.await;
        self.claiming.fetch_sub(1, Ordering::SeqCst);
        self.tick();
        outcome
    }

    /// Whether every worker is listed, and none is such that `holds`.
    pub(crate) fn has_none(&self, holds: impl Fn(&Worker) -> bool) -> bool {
        self.claiming.load(Ordering::SeqCst) == 0 && !self.all().iter().any(|worker| holds(worker))
    }

    pub(crate) fn all(&self) -> Vec<Arc<Worker>> {
        self.workers.lock().clone()
    }

    pub(crate) fn on(&self, card: &CardId) -> Option<Arc<Worker>> {
        self.workers
            .lock()
            .iter()
            .rfind(|worker| worker.open.card == *card)
            .cloned()
    }

    pub(crate) fn tick(&self) {
        self.activity.send_replace(());
    }

    pub(crate) async fn until(&self, holds: impl Fn() -> bool) {
        // The sender lives as long as `self`, so this cannot fail.
        let _ = self.activity.subscribe().wait_for(|()| holds()).await;
    }

    pub(crate) fn activity(&self) -> watch::Receiver<()> {
        self.activity.subscribe()
    }

    pub(crate) fn attend(&self) -> Attendance {
        self.attendants.fetch_add(1, Ordering::Relaxed);
        Attendance(Arc::clone(&self.attendants))
    }

    pub(crate) fn is_attended(&self) -> bool {
        self.attendants.load(Ordering::Relaxed) > 0
    }
}

/// While one of these exists, someone can be asked. Otherwise requests are denied at once.
#[derive(Debug)]
pub struct Attendance(Arc<AtomicUsize>);

impl Drop for Attendance {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
