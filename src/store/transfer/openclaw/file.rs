//! Opening another program's database so that it is not changed and nothing appears beside it.
//!
//! Even a read-only connection creates the `-wal` and `-shm` files of a database in WAL mode, and cannot remove them.
//! So how the file is opened depends on which of them are there.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tempfile::TempDir;
use url::Url;

use crate::model::{Error, Result};
use crate::store::engine::{APPLICATION_ID, BUSY_TIMEOUT, beside};
use crate::store::transfer::limit::RecordLimit;

/// One snapshot of the file.
pub(crate) struct OpenClawFile {
    pub(super) connection: Connection,
    pub(super) limit: RecordLimit,
    path: PathBuf,
    /// For a file that is read without locks, its size and time when it was opened.
    unlocked_since: Option<(u64, SystemTime)>,
    _copy: Option<TempDir>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// `workboard.sqlite`.
    Tables,
    /// The key-value store that all plugins shared.
    KeyValues,
    /// Our own database.
    Ours,
    Unrelated,
}

/// An error in the source file. Without this type, `?` would report it as an error in the board's own file.
pub(super) struct SourceError(pub(super) Error);

impl From<rusqlite::Error> for SourceError {
    fn from(error: rusqlite::Error) -> Self {
        Self(Error::invalid(match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                format!("it is damaged or cut short ({error})")
            }
            _ => error.to_string(),
        }))
    }
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self(Error::invalid(error.to_string()))
    }
}

impl From<Error> for SourceError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl SourceError {
    pub(super) fn in_table(table: &str, error: rusqlite::Error) -> Self {
        Self(Self::from(error).0.in_field(&format!("table {table}")))
    }

    /// As [`Self::in_table`], for a read that may meet a value over the limit.
    pub(super) fn in_row(table: &str, limit: RecordLimit, error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::TooBig) => Self(limit.refusal().in_field(&format!("table {table}"))),
            _ => Self::in_table(table, error),
        }
    }
}

impl OpenClawFile {
    pub(crate) fn open(path: &Path, limit: RecordLimit) -> Result<Self> {
        Self::connect(path, limit).map_err(|SourceError(error)| error)
    }

    fn connect(path: &Path, limit: RecordLimit) -> Result<Self, SourceError> {
        // SQLite looks for the log beside what a symbolic link points to.
        let mut path = path.canonicalize()?;
        let has = |suffix| beside(&path, suffix).exists();
        let (mut unlocked_since, mut copy) = (None, None);
        let options = if has("-wal") && !has("-shm") {
            let folder = copy.insert(TempDir::new()?);
            let original = std::mem::replace(&mut path, folder.path().join("source"));
            fs::copy(&original, &path)?;
            fs::copy(beside(&original, "-wal"), beside(&path, "-wal"))?;
            "mode=ro"
        } else if has("-wal") || has("-journal") {
            "mode=ro&readonly_shm=1"
        } else {
            unlocked_since = Some(stamp(&path)?);
            "immutable=1"
        };
        let url = Url::from_file_path(&path).map_err(|()| Error::internal("a canonical path is not absolute"))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("{url}?{options}"), flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        // SQLite then refuses a longer value without reading it.
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, limit.bytes().try_into().unwrap_or(i32::MAX))?;
        connection.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
        Ok(Self {
            connection,
            limit,
            path,
            unlocked_since,
            _copy: copy,
        })
    }

    pub(crate) fn layout(&self) -> Result<Layout> {
        let layout = || {
            let tables = self.tables()?;
            let has = |name: &str| tables.iter().any(|table| table == name);
            let application: i32 = self
                .connection
                .query_row("PRAGMA application_id", [], |row| row.get(0))?;
            Ok(match application {
                APPLICATION_ID => Layout::Ours,
                _ if has("workboard_cards") => Layout::Tables,
                _ if has("plugin_state_entries") => Layout::KeyValues,
                _ => Layout::Unrelated,
            })
        };
        layout().map_err(|SourceError(error)| error)
    }

    /// Refuses what was read, if OpenClaw started and wrote to the file meanwhile.
    pub(crate) fn close(self) -> Result<()> {
        match self.unlocked_since {
            Some(then) if stamp(&self.path).ok() != Some(then) => Err(Error::invalid(
                "it changed while it was being read. Run the import again",
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn tables(&self) -> Result<Vec<String>, SourceError> {
        let mut statement = self
            .connection
            .prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
        Ok(statement
            .query_map([], |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?)
    }
}

fn stamp(path: &Path) -> io::Result<(u64, SystemTime)> {
    let file = fs::metadata(path)?;
    Ok((file.len(), file.modified()?))
}
