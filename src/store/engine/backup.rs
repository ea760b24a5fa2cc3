//! A consistent copy of the file, made through SQLite while others go on writing.
//!
//! A copy appears under its name only when it is whole, and never in place of another file.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, named_params};
use tempfile::NamedTempFile;

use super::connection::{Problem, beside, connect};

/// Copies every page as it is, so it works on a file of any format.
pub(super) fn copy(source: &Connection, target: &Path) -> Result<(), Problem> {
    let target = CopyPath::new(target)?;
    target.publish(copy_pages(source, &target)?)
}

/// As [`copy`], but nothing of a deleted card is left in it. The file must be of the current format.
pub(super) fn clean_copy(source: &Connection, target: &Path) -> Result<(), Problem> {
    let target = CopyPath::new(target)?;
    let pages = copy_pages(source, &target)?;
    let rewritten = rewrite_if_needed(pages.path(), &target)?;
    target.publish(rewritten.unwrap_or(pages))
}

fn copy_pages(source: &Connection, target: &CopyPath) -> Result<NamedTempFile, Problem> {
    let draft = target.draft()?;
    let mut copy = connect(draft.path())?;
    // One step copies one snapshot. Smaller steps would start over after every write.
    if Backup::new(source, &mut copy)?.step(-1)? != StepResult::Done {
        return Err(io::Error::other("the board stayed locked").into());
    }
    copy.close().map_err(|(_, error)| error)?;
    Ok(draft)
}

/// SQLite leaves deleted rows in free pages and in the gaps of used ones. A rewrite copies only the live rows.
/// It is much slower than copying pages, so it is skipped if no card was ever deleted and few pages are free.
fn rewrite_if_needed(pages: &Path, target: &CopyPath) -> Result<Option<NamedTempFile>, Problem> {
    let copy = connect(pages)?;
    let is_needed = "SELECT EXISTS (SELECT 1 FROM events WHERE card IS NULL) OR freelist_count * 10 > page_count
                     FROM pragma_freelist_count, pragma_page_count";
    let mut rewritten = None;
    if copy.query_row(is_needed, [], |row| row.get(0))? {
        // This file is thrown away afterwards, so it needs no journal and no syncs.
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        copy.execute("DELETE FROM chat_memory WHERE has_words", [])?;
        // The search index only marks a card as deleted. Its terms go when the index is merged.
        copy.execute("INSERT INTO search (search) VALUES ('optimize')", [])?;
        // Unlike a plain `VACUUM`, this keeps every rowid.
        let path = rewritten.insert(target.draft()?).path().as_os_str().as_bytes();
        copy.execute("VACUUM INTO CAST(:path AS TEXT)", named_params! { ":path": path })?;
    }
    copy.close().map_err(|(_, error)| error)?;
    Ok(rewritten)
}

/// The absolute path that a copy will have.
struct CopyPath(PathBuf);

impl CopyPath {
    fn new(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        // SQLite would take a leftover log for the copy's own, and apply it.
        for taken in ["", "-wal", "-journal"].map(|suffix| beside(&path, suffix)) {
            if taken.symlink_metadata().is_ok() {
                let problem = format!("{} already exists. Choose another name", taken.display());
                return Err(io::Error::other(problem));
            }
        }
        Ok(Self(path))
    }

    fn folder(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    /// An empty file in the same folder, which is removed unless it is published.
    fn draft(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(".workboard-backup")
            .tempfile_in(self.folder())
    }

    fn publish(&self, draft: NamedTempFile) -> Result<(), Problem> {
        draft.as_file().sync_all()?;
        draft.persist_noclobber(&self.0).map_err(|failure| failure.error)?;
        Ok(File::open(self.folder())?.sync_all()?)
    }
}
