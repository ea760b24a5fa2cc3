//! What the outbox's jobs share.

use std::sync::Arc;

use tokio::sync::{Notify, watch};

use super::audience::Audience;
use crate::auth::{Gate, Grant};
use crate::chat::platform::Platform;
use crate::dispatch::Dispatcher;
use crate::model::{BoardId, Millis, Result};
use crate::store::{Store, Tx, WriteTx};

pub(crate) struct Outbox {
    store: Store,
    pub(crate) gate: Arc<Gate>,
    pub(super) dispatcher: Dispatcher,
    pub(super) system: Grant,
    changes: watch::Receiver<u64>,
    /// The last event at start-up. A channel that is new in the config gets notices only for later events.
    pub(super) started_after: i64,
    pub(super) notices_queued: Notify,
}

impl Outbox {
    pub(crate) fn new(store: Store, gate: Arc<Gate>, dispatcher: Dispatcher) -> Result<Self> {
        let system = gate.system();
        let (changes, started_after) = (store.changes()?, store.read(&system, |tx| tx.last_event())?);
        Ok(Self {
            store,
            gate,
            dispatcher,
            system,
            changes,
            started_after,
            notices_queued: Notify::new(),
        })
    }

    /// Never completes, and may be dropped at any moment: what is owed is in the store.
    pub(crate) async fn speak_on(&self, platform: &impl Platform) {
        let _attendance = self.dispatcher.attend();
        tokio::join!(
            self.queue_notices(),
            self.deliver_notices(platform),
            self.show_requests(platform),
            self.show_progress(platform),
            self.keep_live_boards(platform),
        );
    }

    pub(super) fn now(&self) -> Millis {
        self.store.now()
    }

    pub(super) fn changes(&self) -> Changes {
        let mut changes = self.changes.clone();
        changes.mark_unchanged();
        Changes(changes)
    }

    pub(super) fn activity(&self) -> Changes<()> {
        Changes(self.dispatcher.activity())
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.store.read(&self.system, read)
    }

    /// Reads only what a channel of `board` may be shown.
    pub(super) fn read_on<T>(&self, board: &BoardId, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.store.read(&self.gate.system_on(board.clone()), read)
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.store.write(&self.system, write).await
    }

    pub(super) fn audience(&self, board: &BoardId) -> Result<Audience> {
        self.read(|tx| Audience::of(tx, &self.gate, board))
    }
}

pub(super) struct Changes<T = u64>(watch::Receiver<T>);

impl<T> Changes<T> {
    /// Completes if there has been a change since the last call.
    pub(super) async fn next(&mut self) {
        // The outbox keeps the sending side alive.
        _ = self.0.changed().await;
    }
}

/// Logs a failed read and returns an empty result. The caller's loop reads again at the next change.
pub(super) fn or_nothing<T: Default>(read: Result<T>) -> T {
    read.inspect_err(|error| tracing::warn!(%error, "could not read what to post in chat"))
        .unwrap_or_default()
}
