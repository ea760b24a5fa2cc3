//! The lock that makes one process the dispatcher of a database. The system frees it however that process ends.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use crate::model::{Error, Result};
use crate::store::Store;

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
        match file.try_lock() {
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
