//! A store whose clock, like tokio's timers, moves only when a test moves it.
//!
//! Use it under `#[tokio::test(start_paused = true)]`, with the code under test in spawned tasks.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tempfile::TempDir;

use crate::auth::{Grant, Policy};
use crate::model::Millis;
use crate::store::Store;

const START: Millis = 1_800_000_000_000;

pub(crate) struct TestClock {
    pub(crate) store: Store,
    system: Grant,
    now: Arc<AtomicI64>,
    /// Every transaction reads the clock, so this shows whether anything is still using the store.
    readings: Arc<AtomicU64>,
    _holds_timers: mpsc::Sender<()>,
    _folder: TempDir,
}

/// An idle runtime would jump to its next timer while the store's writer is at work. A blocking task stops that, until
/// the result is dropped.
pub(crate) fn hold_timers() -> mpsc::Sender<()> {
    let (holds_timers, released) = mpsc::channel();
    tokio::task::spawn_blocking(move || released.recv());
    holds_timers
}

impl TestClock {
    pub(crate) fn start() -> Self {
        let (now, readings) = (Arc::new(AtomicI64::new(START)), Arc::new(AtomicU64::new(0)));
        let (time, count) = (Arc::clone(&now), Arc::clone(&readings));
        let folder = TempDir::new().unwrap();
        let store = Store::open_with_clock(&folder.path().join("board.db"), move || {
            count.fetch_add(1, SeqCst);
            time.load(SeqCst)
        })
        .unwrap();
        Self {
            system: store.gate(Policy::default()).system(),
            store,
            now,
            readings,
            _holds_timers: hold_timers(),
            _folder: folder,
        }
    }

    /// Lets the other tasks run until they stop using the store. It does not wait for processes or sockets.
    pub(crate) async fn settle(&self) {
        let mut quiet_rounds = 0;
        // A write that is queued at the end of one round shows only in the next, so one quiet round is not enough.
        while quiet_rounds < 2 {
            let before = self.readings.load(SeqCst);
            // Writes run in order, so this waits for all that are queued.
            self.store.rehearse(&self.system, |_| Ok(())).await.unwrap();
            tokio::task::yield_now().await;
            let is_quiet = self.readings.load(SeqCst) == before + 1;
            quiet_rounds = if is_quiet { quiet_rounds + 1 } else { 0 };
        }
    }

    /// Sets the wall clock forward or back. Timers do not follow it.
    pub(crate) fn jump(&self, span: Millis) {
        self.now.fetch_add(span, SeqCst);
    }

    /// Moves on in one jump, and settles. Every timer that falls due fires at the end of the jump.
    pub(crate) async fn advance(&self, span: Duration) {
        self.now.fetch_add(span.as_millis() as Millis, SeqCst);
        tokio::time::advance(span).await;
        self.settle().await;
    }

    /// Moves on in steps, so that no timer fires more than `step` late.
    pub(crate) async fn advance_in_steps(&self, span: Duration, step: Duration) {
        for _ in 0..span.as_millis().div_ceil(step.as_millis()) {
            self.advance(step).await;
        }
    }
}
