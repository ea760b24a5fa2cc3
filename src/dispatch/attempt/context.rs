//! What every attempt of one process shares.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::spares::Spares;
use super::workers::Workers;
use crate::auth::Grant;
use crate::dispatch::agents::{Agent, AgentList};
use crate::dispatch::scrub::Scrubber;
use crate::dispatch::settings::Settings;
use crate::dispatch::terms::Terms;
use crate::model::{Author, BoardId, Millis, Result};
use crate::project::Workspaces;
use crate::retry::Retry;
use crate::store::{Store, Tx, WriteTx};

/// For a board that is locked or full.
const RETRY: Retry = Retry::new(Duration::from_millis(500), Duration::from_secs(2));

pub(crate) type MayWrite = dyn Fn(Author, BoardId) -> BoxFuture<'static, bool> + Send + Sync;

pub(crate) struct Context {
    pub store: Store,
    pub system: Grant,
    pub settings: Settings,
    pub agents: AgentList,
    pub scrubber: Scrubber,
    pub workspaces: Workspaces,
    pub spares: Spares,
    pub workers: Workers,
    /// Launches and supervisors.
    pub tasks: TaskTracker,
    pub shutdown: CancellationToken,
    /// Set once this process is the dispatcher.
    pub tools_url: OnceLock<String>,
    /// Set if this process leaves alone the cards that were queued before it began.
    pub began: OnceLock<Millis>,
    pub may_write: OnceLock<Box<MayWrite>>,
}

impl Context {
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.store.read(&self.system, read)
    }

    /// This process starts the cards that were queued from this time on.
    pub(crate) fn queue_from(&self) -> Millis {
        self.began.get().copied().unwrap_or(Millis::MIN)
    }

    pub(in crate::dispatch) fn terms(&self, agent: &Agent, board: &BoardId) -> Terms {
        Terms::new(
            self.settings.boards.get(board).cloned().unwrap_or_default(),
            &agent.settings,
        )
    }

    /// For a write that work cannot go on without. `None` if shutdown came first.
    pub(crate) async fn write_until_stored(
        &self,
        change: impl Fn(&WriteTx) -> Result<()> + Send + Sync + 'static,
    ) -> Option<()> {
        let change = Arc::new(change);
        let write = || {
            let change = Arc::clone(&change);
            self.store.write(&self.system, move |tx| change(tx))
        };
        self.until_it_works(write).await
    }

    pub(crate) async fn until_it_works<T, F: Future<Output = Result<T>>>(&self, step: impl Fn() -> F) -> Option<T> {
        let (mut backoff, mut told) = (RETRY.backoff(), false);
        loop {
            match step().await {
                Ok(outcome) => return Some(outcome),
                Err(_) if told => {}
                Err(error) => tracing::error!("cannot use the board, and will keep trying: {error}"),
            }
            told = true;
            self.shutdown.run_until_cancelled(backoff.pause()).await?;
        }
    }

    /// For a step that is better finished than cut short. `None` if it outlasts shutdown's grace.
    pub(crate) async fn within_grace<T>(&self, step: impl Future<Output = T>) -> Option<T> {
        let grace = async {
            self.shutdown.cancelled().await;
            sleep(self.settings.stop_grace()).await;
        };
        tokio::select! {
            outcome = step => Some(outcome),
            () = grace => None,
        }
    }
}

/// Completes at the next change to the board.
pub(crate) async fn changed(changes: &mut watch::Receiver<u64>) {
    if changes.changed().await.is_err() {
        std::future::pending().await
    }
}
