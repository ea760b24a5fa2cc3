//! One lock for each path, so that slow work on one repository or folder holds up no other.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};

#[derive(Default)]
pub(super) struct Locks(parking_lot::Mutex<HashMap<PathBuf, Weak<Mutex<()>>>>);

impl Locks {
    pub async fn lock(&self, path: &Path) -> OwnedMutexGuard<()> {
        let lock = {
            let mut all = self.0.lock();
            all.retain(|_, lock| lock.strong_count() > 0);
            let lock = all.get(path).and_then(Weak::upgrade).unwrap_or_default();
            all.insert(path.into(), Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }
}
