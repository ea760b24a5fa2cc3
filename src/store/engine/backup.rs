//! A consistent copy of the file, made through SQLite while others go on writing.

use std::fs::File;
use std::io;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::connection::{Problem, beside, connect};

/// The copy appears under its name only when it is whole, and never in place of another file.
pub(super) fn copy(source: &Connection, target: &Path) -> Result<(), Problem> {
    let target = std::path::absolute(target)?;
    // SQLite would take a leftover log for the copy's own, and apply it.
    for taken in ["", "-wal", "-journal"].map(|suffix| beside(&target, suffix)) {
        if taken.symlink_metadata().is_ok() {
            return Err(io::Error::other(format!("{} already exists. Choose another name", taken.display())).into());
        }
    }
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new()
        .prefix(".workboard-backup")
        .tempfile_in(folder)?;
    let mut copy = connect(draft.path())?;
    // One step copies one snapshot. Smaller steps would start over after every write.
    if Backup::new(source, &mut copy)?.step(-1)? != StepResult::Done {
        return Err(io::Error::other("the board stayed locked").into());
    }
    copy.close().map_err(|(_, error)| error)?;
    draft
        .persist_noclobber(&target)
        .map_err(|failure| failure.error)?
        .sync_all()?;
    Ok(File::open(folder)?.sync_all()?)
}
