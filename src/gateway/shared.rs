//! What every route works with.

use std::sync::Arc;
use std::time::Instant;

use axum::http::HeaderMap;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::connections::Peer;
use super::guards::{Guards, Refusal, bearer};
use super::recent::Recent;
use super::settings::Settings;
use crate::actions::Actions;
use crate::auth::{Client, Gate};
use crate::commands::Commands;
use crate::dispatch::Dispatcher;
use crate::model::new_id;
use crate::store::Store;

/// The parts of the product that the gateway serves.
#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub gate: Arc<Gate>,
    pub dispatcher: Dispatcher,
    pub actions: Actions,
    pub commands: Commands,
}

impl Services {
    pub fn new(store: Store, gate: Arc<Gate>, dispatcher: Dispatcher) -> Self {
        let actions = Actions::new(store.clone(), dispatcher.clone());
        let commands = Commands::new(store.clone(), Arc::clone(&gate), dispatcher.clone());
        Self {
            store,
            gate,
            dispatcher,
            actions,
            commands,
        }
    }
}

pub struct Shared {
    pub services: Services,
    pub guards: Arc<Guards>,
    pub stop: CancellationToken,
    /// Connections, and work that must outlive the connection that asked for it. Shutdown waits for these.
    pub tasks: TaskTracker,
    /// New for each process, so that clients can tell a restart.
    pub boot_id: String,
    pub started: Instant,
    pub recent_messages: Recent<String>,
}

impl Shared {
    pub fn new(settings: &Settings, services: Services) -> Self {
        Self {
            services,
            guards: Arc::new(Guards::new(settings)),
            stop: CancellationToken::new(),
            tasks: TaskTracker::new(),
            boot_id: new_id(),
            started: Instant::now(),
            recent_messages: Recent::default(),
        }
    }

    /// The token is checked before the limit on failures, so that nobody can lock its holder out.
    pub fn authenticate(&self, peer: &Peer, secret: &str) -> Result<Client, Refusal> {
        let client = self
            .services
            .gate
            .authenticate(secret)
            .ok_or_else(|| self.guards.refuse(peer))?;
        peer.trust();
        Ok(client)
    }

    pub fn authenticate_bearer(&self, peer: &Peer, headers: &HeaderMap) -> Result<Client, Refusal> {
        self.authenticate(peer, bearer(headers).ok_or(Refusal::NoToken)?)
    }
}
