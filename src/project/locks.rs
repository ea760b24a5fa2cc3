//! One lock for each path, so that slow work on one repository or folder holds up no other.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Instant;

use tokio::sync::{Mutex, OwnedMutexGuard};

/// When the last shared job began, and how it went.
type LastJob = Option<(Instant, Result<(), String>)>;

#[derive(Default)]
pub(super) struct Locks(parking_lot::Mutex<HashMap<PathBuf, Weak<Mutex<LastJob>>>>);

impl Locks {
    pub(super) async fn lock(&self, path: &Path) -> OwnedMutexGuard<LastJob> {
        let lock = {
            let mut all = self.0.lock();
            all.retain(|_, lock| lock.strong_count() > 0);
            let lock = all.get(path).and_then(Weak::upgrade).unwrap_or_default();
            all.insert(path.into(), Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }

    /// Runs `job` under the lock, unless another caller began it while this one waited. Then that result stands.
    pub(super) async fn share(&self, path: &Path, job: impl Future<Output = Result<(), String>>) -> Result<(), String> {
        let asked = Instant::now();
        let mut last = self.lock(path).await;
        match &*last {
            Some((began, result)) if *began > asked => result.clone(),
            _ => last.insert((Instant::now(), job.await)).1.clone(),
        }
    }
}
