//! The handle that every surface shares.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::agents::AgentList;
use super::attempt::{Context, Spares, Workers};
use super::runtimes::Sessions;
use super::scrub::Scrubber;
use super::settings::{Agents, Settings};
use crate::auth::Grant;
use crate::project::Workspaces;
use crate::store::Store;

/// Cheap to clone. Until [`Self::run`] is called it updates the board and explains, but starts nothing.
#[derive(Clone)]
pub struct Dispatcher(pub(super) Arc<Context>);

impl Dispatcher {
    /// `system` is the gate's grant for our own tasks. `config` is the config file, which workers must not see.
    pub fn new(store: Store, system: Grant, settings: Settings, agents: Agents, config: Option<&Path>) -> Self {
        let scrubber = Scrubber::for_agents(&agents);
        let agents = AgentList::new(&store, &settings, agents, config, &scrubber);
        Self::with_agents(store, system, settings, agents, scrubber)
    }

    pub(super) fn with_agents(
        store: Store,
        system: Grant,
        settings: Settings,
        agents: AgentList,
        scrubber: Scrubber,
    ) -> Self {
        Self(Arc::new(Context {
            workspaces: Workspaces::at(store.beside(".workspaces")),
            store,
            system,
            settings,
            agents,
            scrubber,
            spares: Spares::default(),
            workers: Workers::default(),
            tasks: TaskTracker::new(),
            shutdown: CancellationToken::new(),
            tools_url: OnceLock::new(),
            began: OnceLock::new(),
            may_write: OnceLock::new(),
        }))
    }

    /// For a conversation in the terminal: the cards that were queued before it are left for `serve`.
    pub(crate) fn leave_earlier_queue(&self) {
        self.0.began.get_or_init(|| self.0.store.now());
    }

    pub(crate) fn scrubber(&self) -> &Scrubber {
        &self.0.scrubber
    }

    pub fn sessions(&self) -> &Sessions {
        &self.0.agents.sessions
    }

    pub(crate) fn workspaces(&self) -> &Workspaces {
        &self.0.workspaces
    }
}
