//! The handle that surfaces call.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::actions::Actions;
use crate::auth::Gate;
use crate::dispatch::Dispatcher;
use crate::store::Store;

/// Each download holds a few megabytes of buffers, and the store writes only one at a time.
const DOWNLOADS_AT_ONCE: usize = 4;

/// Cheap to clone.
#[derive(Clone)]
pub struct Commands {
    pub(super) store: Store,
    pub(super) gate: Arc<Gate>,
    pub(super) dispatcher: Dispatcher,
    pub(super) actions: Actions,
    pub(super) downloading: Arc<Semaphore>,
}

impl Commands {
    pub fn new(store: Store, gate: Arc<Gate>, dispatcher: Dispatcher) -> Self {
        Self {
            actions: Actions::new(store.clone(), dispatcher.clone()),
            downloading: Arc::new(Semaphore::new(DOWNLOADS_AT_ONCE)),
            store,
            gate,
            dispatcher,
        }
    }
}
