//! Sparing git from reading a new checkout all over again at its first commit.
//!
//! Git keeps times in whole seconds, so it rereads each file that was written in the same second as the index
//! (<https://git-scm.com/docs/racy-git>). If finer times show that no file was edited in that second, the index can be
//! dated after it. No file is opened, so this is safe while a worker is in the worktree.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::{Result, at};
use super::git::{Git, entries};
use super::index::as_path;
use super::worktree::Worktree;

const SECOND: Duration = Duration::from_secs(1);
/// Files are stamped by a clock that ticks only every few milliseconds.
const TICK: Duration = Duration::from_millis(50);

/// When a file or its permissions last changed, in seconds and nanoseconds by the file system's clock.
pub(super) type Stamp = (i64, i64);

pub(super) fn stamp_of(file: &Metadata) -> Stamp {
    (file.ctime(), file.ctime_nsec())
}

/// A checkout that nobody has edited yet.
pub(super) struct Untouched {
    git: Git,
    root: PathBuf,
    /// Git replaces an index and never edits one, so a later index is not affected through this handle.
    index: File,
    pub at: Stamp,
}

impl Worktree {
    /// Call it once the files are checked out, and before `setup` or a worker runs.
    pub(super) fn untouched(&self, git: Git) -> Result<Untouched> {
        let (mark, index) = (self.unfinished_mark(), self.git_folder().join("index"));
        let now = fs::write(&mark, "").and_then(|()| mark.metadata()).map_err(at(&mark))?;
        Ok(Untouched {
            git,
            root: self.path.clone(),
            index: File::open(&index).map_err(at(&index))?,
            at: stamp_of(&now),
        })
    }
}

impl Untouched {
    /// Does its work in the background, a second from now. If that fails, the first commit only takes longer.
    pub(super) fn date_index_later(self) {
        tokio::spawn(async move {
            tokio::time::sleep(SECOND + TICK).await;
            if let Ok(names) = self.git.bytes(&["ls-files", "-z"]).await {
                tokio::task::spawn_blocking(move || date_index(&self.index, &self.root, &names, self.at));
            }
        });
    }
}

fn date_index(index: &File, root: &Path, names: &[u8], since: Stamp) -> io::Result<()> {
    let is_edited = |name| match root.join(as_path(name)).symlink_metadata() {
        Ok(file) => stamp_of(&file) >= since,
        Err(_) => true,
    };
    if entries(names).any(is_edited) {
        return Ok(());
    }
    index.set_modified(index.metadata()?.modified()? + SECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_is_dated_later_only_if_every_file_is_older_than_the_checkouts_end() {
        let folder = tempfile::tempdir().unwrap();
        let index = File::create(folder.path().join("index")).unwrap();
        let file = File::create(folder.path().join("file")).unwrap().metadata().unwrap();
        let written = index.metadata().unwrap().modified().unwrap();
        let shift = |names: &[u8], later_by| {
            date_index(
                &index,
                folder.path(),
                names,
                (file.ctime(), file.ctime_nsec() + later_by),
            )
            .unwrap();
            index
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
                .duration_since(written)
                .unwrap()
        };
        assert_eq!(shift(b"file\0", 0), Duration::ZERO);
        assert_eq!(shift(b"file\0missing\0", 1), Duration::ZERO);
        assert_eq!(shift(b"file\0", 1), SECOND);
    }
}
