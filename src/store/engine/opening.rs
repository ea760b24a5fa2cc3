//! Opening the file for the first time in a process: creating it if need be, and migrating it.

use super::connection::{Problem, beside, connect};
use super::migrations;
use rusqlite::Connection;
use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

const OWNER_ONLY: u32 = 0o600;

#[derive(Debug, thiserror::Error)]
#[error("cannot open {}: {problem}", path.display())]
pub struct OpenError {
    path: PathBuf,
    problem: Problem,
}

/// The first connection: creates the file if there is none, and brings its schema up to date.
pub(crate) fn open(path: &Path) -> Result<Connection, OpenError> {
    let opened = || {
        create_if_missing(path)?;
        let mut connection = connect(path)?;
        migrations::migrate(&mut connection, path)?;
        Ok(connection)
    };
    opened().map_err(|problem| OpenError {
        path: path.to_owned(),
        problem,
    })
}

/// SQLite would create the file readable by all. It gives its `-wal` and `-shm` files the mode of this one.
fn create_if_missing(path: &Path) -> Result<(), Problem> {
    let size = |path: &Path| fs::metadata(path).map(|file| file.len());
    // Check the log before the file. A process that creates the file fills it before it writes any log.
    let log_size = size(&beside(path, "-wal")).unwrap_or(0);
    match size(path) {
        Ok(1..) => Ok(()),
        _ if log_size > 0 => Err(Problem::Damaged(
            "it is missing or empty, yet its -wal file holds data".into(),
        )),
        Ok(0) => Ok(fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))?),
        Err(_) => {
            if let Some(folder) = path.parent() {
                DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            }
            match OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(OWNER_ONLY)
                .open(path)
            {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error.into()),
                _ => Ok(()),
            }
        }
    }
}
