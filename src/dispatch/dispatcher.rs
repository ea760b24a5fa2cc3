//! The handle that every surface shares, and the task that makes one process the dispatcher.

use std::convert::Infallible;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::agents::AgentList;
use super::attempt::{self, Live};
use super::lock::Lock;
use super::queue::Reason;
use super::runtimes::Sessions;
use super::scrub::Scrubber;
use super::settings::{Agents, Settings};
use crate::auth::Grant;
use crate::board;
use crate::model::{CardId, Error, Result, Status};
use crate::project::Workspaces;
use crate::store::Store;

/// The longest that a wait for some time of day lasts. The wall clock can jump, and timers do not follow it.
const CLOCK_CHECK: Duration = Duration::from_secs(60);
const AFTER_FAILED_PASS: Duration = Duration::from_secs(5);
/// The least time between two looks for workspaces to remove.
const TIDY_PAUSE: Duration = Duration::from_secs(60);

/// Cheap to clone. Until [`Self::run`] is called it updates the board and explains, but starts nothing.
#[derive(Clone)]
pub struct Dispatcher(pub(super) Arc<Core>);

pub(super) struct Core {
    pub store: Store,
    pub system: Grant,
    pub settings: Settings,
    pub agents: AgentList,
    pub scrubber: Scrubber,
    pub workspaces: Workspaces,
    pub live: Live,
    /// Launches and supervisors.
    pub tasks: TaskTracker,
    pub shutdown: CancellationToken,
    /// Set once this process is the dispatcher.
    pub tools_url: OnceLock<String>,
}

impl Core {
    /// Why no worker can start, whatever the card.
    pub fn data_only(&self) -> Option<Reason> {
        if self.agents.is_empty() {
            Some(Reason::NoAgents)
        } else {
            (self.tools_url.get().is_none() || self.shutdown.is_cancelled()).then_some(Reason::NotInCharge)
        }
    }

    /// Runs `work` even if the caller leaves, since a claim that is committed must get its worker.
    pub async fn to_the_end<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let core = Arc::clone(self);
        self.tasks
            .spawn(async move { core.live.claiming(work).await })
            .await
            .map_err(Error::internal)?
    }
}

impl Dispatcher {
    /// `system` is the gate's grant for our own tasks. `config` is the config file, which workers must not see.
    pub fn new(store: Store, system: Grant, settings: Settings, agents: Agents, config: Option<&Path>) -> Self {
        let scrubber = Scrubber::for_agents(&agents);
        Self(Arc::new(Core {
            agents: AgentList::new(&store, &settings, agents, config, &scrubber),
            workspaces: Workspaces::at(store.beside(".workspaces")),
            store,
            system,
            settings,
            scrubber,
            live: Live::default(),
            tasks: TaskTracker::new(),
            shutdown: CancellationToken::new(),
            tools_url: OnceLock::new(),
        }))
    }

    pub fn scrubber(&self) -> &Scrubber {
        &self.0.scrubber
    }

    pub fn sessions(&self) -> &Sessions {
        &self.0.agents.sessions
    }

    /// Makes this process the dispatcher at once, and takes over the attempts that an earlier one left open.
    ///
    /// The future does the work that nobody asks for. After `cancel` it ends the local workers, and then completes.
    /// `tools_url` is our MCP endpoint on this host.
    pub fn run(
        &self,
        lock: Lock,
        tools_url: String,
        cancel: CancellationToken,
    ) -> Result<impl Future<Output = ()> + Send + use<>> {
        let core = &self.0;
        let changes = core.store.changes()?;
        let left_open = core.store.read(&core.system, |tx| tx.open_runs())?;
        core.tools_url
            .set(tools_url)
            .map_err(|_| Error::internal("the dispatcher was started twice"))?;
        for run in left_open {
            attempt::recover(core, run);
        }
        let this = self.clone();
        Ok(async move {
            tokio::select! {
                biased;
                () = cancel.cancelled() => {}
                never = this.start_unasked(changes.clone()), if this.0.settings.auto => match never {},
                never = this.sessions().watch(&this.0.system) => match never {},
                never = this.tidy(changes) => match never {},
            }
            this.0.shutdown.cancel();
            this.0.tasks.close();
            this.0.tasks.wait().await;
            drop(lock);
        })
    }

    /// Completes when no worker is left, nor, with `auto`, any card that could start now.
    pub async fn idle(&self) {
        let live = &self.0.live;
        let is_empty = || live.has_none(|_| true);
        loop {
            live.until(is_empty).await;
            if !self.0.settings.auto || self.0.data_only().is_some() {
                return;
            }
            match self.unasked_pass().await {
                Ok(report) if report.count > 0 || !is_empty() => {}
                Ok(_) => return,
                Err(error) => return tracing::warn!("the last dispatch failed: {error}"),
            }
        }
    }

    /// Makes a pass after each change to the board, and when a time comes that a card or a daily cap waits for.
    async fn start_unasked(&self, mut changes: watch::Receiver<u64>) -> Infallible {
        let core = &self.0;
        loop {
            changes.mark_unchanged();
            let next = self.unasked_pass().await.and_then(|report| {
                let is_capped = |reason| matches!(reason, &Reason::DailyStarts(_) | &Reason::DailySpend(_));
                let tomorrow = report
                    .skipped
                    .iter()
                    .any(|group| is_capped(&group.reason))
                    .then_some(CLOCK_CHECK);
                let due = core.store.read(&core.system, |tx| {
                    Ok(board::next_pass_at(tx, None)?.map(|at| at - tx.now()))
                })?;
                Ok(due
                    .map(|wait| Duration::from_millis(wait.max(1).unsigned_abs()).min(CLOCK_CHECK))
                    .or(tomorrow))
            });
            match next {
                // Either way it is time to look again.
                Ok(Some(wait)) => drop(timeout(wait, changed(&mut changes)).await),
                Ok(None) => changed(&mut changes).await,
                Err(error) => {
                    tracing::warn!("a dispatch failed, and will be tried again: {error}");
                    sleep(AFTER_FAILED_PASS).await;
                }
            }
        }
    }

    async fn tidy(&self, mut changes: watch::Receiver<u64>) -> Infallible {
        let core = &self.0;
        let is_finished = |id: &CardId| {
            let finished = core.store.read(&core.system, |tx| {
                Ok(tx
                    .find_card(id)?
                    .is_none_or(|card| card.status == Status::Done || card.is_archived()))
            });
            finished.unwrap_or(false) && core.live.on(id).is_none()
        };
        loop {
            changes.mark_unchanged();
            core.workspaces.tidy(is_finished).await;
            changed(&mut changes).await;
            sleep(TIDY_PAUSE).await;
        }
    }
}

/// Completes at the next change to the board.
pub(super) async fn changed(changes: &mut watch::Receiver<u64>) {
    if changes.changed().await.is_err() {
        std::future::pending().await
    }
}
