//! The handle that surfaces call.

use std::sync::Arc;

use super::arrivals::Arrivals;
use crate::actions::Actions;
use crate::auth::Gate;
use crate::dispatch::Dispatcher;
use crate::store::Store;

/// Cheap to clone.
#[derive(Clone)]
pub struct Commands {
    pub(super) store: Store,
    pub(super) gate: Arc<Gate>,
    pub(super) dispatcher: Dispatcher,
    pub(super) actions: Actions,
    pub(super) arrivals: Arc<Arrivals>,
}

impl Commands {
    pub fn new(store: Store, gate: Arc<Gate>, dispatcher: Dispatcher) -> Self {
        Self {
            actions: Actions::new(store.clone(), dispatcher.clone()),
            arrivals: Arc::default(),
            store,
            gate,
            dispatcher,
        }
    }
}
