//! What chat and the web page can see of running workers, and how people answer their requests.
//!
//! They read and watch these. Nothing here calls them.

use std::sync::Arc;

use tokio::sync::watch;

use super::attempt::{Attendance, OpenRequest, PermissionRequest, Worker};
use super::dispatcher::Dispatcher;
use crate::auth::Grant;
use crate::model::{Access, BoardId, CardId, Millis, Result};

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

impl Dispatcher {
    /// The workers that this process supervises, oldest first.
    pub fn running(&self, grant: &Grant) -> Vec<Running> {
        let describe = |worker: Arc<Worker>| {
            let (state, reported) = (worker.state.lock(), worker.reporter.reported());
            grant.sees(&state.board).then(|| Running {
                card: worker.open.card.clone(),
                board: state.board.clone(),
                title: state.title.clone(),
                run_id: worker.open.id.clone(),
                agent: worker.open.agent.clone(),
                started_at: worker.open.started_at,
                steps: reported.transcript.steps(),
                last_step: reported.transcript.last_step().to_owned(),
                last_message: reported.transcript.last_message(),
                cost_usd: reported.cost_usd,
            })
        };
        self.0.workers.all().into_iter().filter_map(describe).collect()
    }

    /// What the worker of this attempt has said and done so far, if it is one of this process's.
    pub(crate) fn live_transcript(&self, card: &CardId, attempt: &str) -> Option<String> {
        let worker = self.0.workers.on(card).filter(|worker| worker.open.id == attempt)?;
        Some(worker.reporter.reported().transcript.text())
    }

    pub fn requests(&self, grant: &Grant) -> Vec<PermissionRequest> {
        let pending = |worker: Arc<Worker>| Some(worker.state.lock().request.as_ref()?.request.clone());
        self.0
            .workers
            .all()
            .into_iter()
            .filter(|worker| !worker.stop.is_cancelled())
            .filter_map(pending)
            .filter(|request| grant.sees(&request.board))
            .collect()
    }

    /// Changes whenever [`Self::running`] or [`Self::requests`] may have.
    pub fn activity(&self) -> watch::Receiver<()> {
        self.0.workers.activity()
    }

    /// Says that requests are being shown to people, until the result is dropped.
    pub fn attend(&self) -> Attendance {
        self.0.workers.attend()
    }

    /// Answers a request, once. A writer may deny; allowing takes an admin.
    pub fn decide(&self, grant: &Grant, request_id: &str, allow: bool) -> Result<PermissionRequest> {
        grant.require(if allow { Access::Admin } else { Access::Write })?;
        self.take_request(grant, request_id)?.answer(grant, allow, None)
    }

    /// Closes a request to everyone else. Whether the caller may answer it is for the caller to check.
    pub(crate) fn take_request(&self, grant: &Grant, request_id: &str) -> Result<OpenRequest> {
        let is_it = |open: &mut OpenRequest| open.request.id == request_id && grant.sees(&open.request.board);
        // A worker that was told to stop withdraws its request only a moment later.
        (self.0.workers.all().iter())
            .filter(|worker| !worker.stop.is_cancelled())
            .find_map(|worker| worker.state.lock().request.take_if(is_it))
            .ok_or_else(OpenRequest::over)
    }
}
