//! The handle through which every surface acts.

use crate::dispatch::Dispatcher;
use crate::store::Store;

/// Cheap to clone. An action that takes a [`Seen`](crate::model::Seen) acts on the card as it is now if given none.
#[derive(Clone)]
pub struct Actions {
    pub(super) store: Store,
    pub(super) dispatcher: Dispatcher,
}

impl Actions {
    pub fn new(store: Store, dispatcher: Dispatcher) -> Self {
        Self { store, dispatcher }
    }
}
