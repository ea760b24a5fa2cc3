//! The lock that makes one process the dispatcher of a database. The system frees it however that process ends.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use tokio::time::Instant;

use crate::model::{Error, Result};
use crate::retry::Retry;
use crate::store::Store;

/// A child that was being started when its parent was killed shares the lock, until its own program loads.
const WAIT_FOR_CHILD: Duration = Duration::from_secs(2);
const RETRY: Retry = Retry::new(Duration::from_millis(5), Duration::from_millis(100));

#[derive(Debug)]
pub struct Lock {
    _held: File,
}

impl Lock {
    /// `command` is the subcommand that asks. If another process has the lock, the error is
    /// [`Error::Refused`] and names it.
    pub fn acquire(store: &Store, command: &str) -> Result<Self> {
        // A link to the database must lead to the same lock.
        let path = store
            .path()
            .canonicalize()
            .unwrap_or_else(|_| store.path().into())
            .with_added_extension("lock");
        let unusable = |error| Error::Storage(format!("cannot lock {}: {error}", path.display()));
        let mut file = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path)
            .map_err(unusable)?;
        let retry = RETRY.until(Instant::now() + WAIT_FOR_CHILD);
        match retry.run_blocking(|| file.try_lock(), |_| holder_has_ended(&path)) {
            Ok(()) => {
                // The name only serves the next process's message, so a full disk need not stop this one.
                let _ = file
                    .set_len(0)
                    .and_then(|()| write!(file, "workboard {command} (pid {})", std::process::id()));
                Ok(Self { _held: file })
            }
            Err(TryLockError::WouldBlock) => {
                let holder = fs::read_to_string(&path).ok().filter(|holder| !holder.is_empty());
                let holder = holder.as_deref().unwrap_or("another process");
                Err(Error::refused(format!(
                    "{holder} is already running on {}. Stop it first.",
                    store.path().display()
                )))
            }
            Err(TryLockError::Error(error)) => Err(unusable(error)),
        }
    }
}

fn holder_has_ended(lock: &Path) -> bool {
    let holder = fs::read_to_string(lock).unwrap_or_default();
    let pid = holder.trim_matches(|it: char| !it.is_ascii_digit()).parse().ok();
    pid.and_then(Pid::from_raw)
        .is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lock_is_waited_for_only_if_the_process_that_took_it_has_ended() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("board.db")).unwrap();
        let (held, path) = (
            Lock::acquire(&store, "serve").unwrap(),
            folder.path().join("board.db.lock"),
        );
        assert!(!holder_has_ended(&path));
        let refusal = Lock::acquire(&store, "chat").unwrap_err().to_string();
        assert!(refusal.starts_with("workboard serve (pid "), "{refusal}");

        fs::write(path, format!("workboard serve (pid {})", i32::MAX)).unwrap();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(100));
            drop(held);
        });
        Lock::acquire(&store, "serve").unwrap();
    }
}
