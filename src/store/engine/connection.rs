//! A connection to the file, with the settings that make a commit durable.
//!
//! Never open the live file except through SQLite: closing any other handle to it drops SQLite's locks.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, ffi};

/// How long a write waits for another process's before it answers that the board is busy.
pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("it is damaged or is not a database ({0}). It was left as it is; restore a backup")]
    Damaged(String),
    #[error("it is another program's database. To bring in an OpenClaw board, use `workboard import`")]
    Foreign,
    #[error("a newer workboard wrote it (format {found}; this one reads up to {known}). Upgrade workboard")]
    Newer { found: usize, known: usize },
    #[error("{0}. The file and its folder must both be writable")]
    Unwritable(rusqlite::Error),
    #[error("{0}. Its disk may be full")]
    Disk(rusqlite::Error),
    #[error("{0}")]
    Sqlite(rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Self::Damaged(error.to_string()),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => Self::Unwritable(error),
            Some(ErrorCode::SystemIoFailure) => Self::Disk(error),
            _ => Self::Sqlite(error),
        }
    }
}

pub(super) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    // SQLite would go on, and leave a read-only `-shm` file that refuses writes even once this one is writable again.
    if connection.is_readonly(MAIN_DB)? {
        let cause = Some("it is read-only".into());
        return Err(rusqlite::Error::SqliteFailure(
            ffi::Error::new(ffi::SQLITE_READONLY),
            cause,
        ));
    }
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(128);
    // Without this, SQLite plans a statement again whenever a bound value might change the plan.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    // `fullfsync` is what makes a sync reach the disk on macOS. Elsewhere it does nothing.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
         PRAGMA journal_size_limit = 16777216",
    )?;
    Ok(connection)
}

/// Runs a statement that takes no parameters and gives no rows.
pub(super) fn execute(connection: &Connection, sql: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute([]).map(drop)
}

/// `path` with `suffix` added to its name.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
