//! What every attempt of one process shares.

use std::sync::OnceLock;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::workers::Workers;
use crate::auth::Grant;
use crate::dispatch::agents::AgentList;
use crate::dispatch::scrub::Scrubber;
use crate::dispatch::settings::Settings;
use crate::model::Result;
use crate::project::Workspaces;
use crate::store::{Store, Tx};

pub(crate) struct Context {
    pub store: Store,
    pub system: Grant,
    pub settings: Settings,
    pub agents: AgentList,
    pub scrubber: Scrubber,
    pub workspaces: Workspaces,
    pub workers: Workers,
    /// Launches and supervisors.
    pub tasks: TaskTracker,
    pub shutdown: CancellationToken,
    /// Set once this process is the dispatcher.
    pub tools_url: OnceLock<String>,
}

impl Context {
    pub fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.store.read(&self.system, read)
    }
}

/// Completes at the next change to the board.
pub(crate) async fn changed(changes: &mut watch::Receiver<u64>) {
    if changes.changed().await.is_err() {
        std::future::pending().await
    }
}
