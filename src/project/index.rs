//! Reading a worktree's index.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::error::GitError;
use super::git::{Git, Output, entries};

pub(super) struct Index(Vec<u8>);

pub(super) struct Tracked<'a> {
    pub name: &'a [u8],
    /// For a submodule, the commit that it should be at.
    pub submodule: Option<&'a str>,
    /// Git has been told not to look at the file, by `assume-unchanged` or `skip-worktree`.
    pub is_overlooked: bool,
}

impl Index {
    pub(super) async fn read(git: &Git) -> Result<Self, GitError> {
        git.bytes(&["ls-files", "-z", "-v", "--stage"]).await.map(Self)
    }

    /// Each one's path, and the commit that it should be at.
    pub(super) fn submodules(&self) -> Vec<(PathBuf, String)> {
        self.files()
            .filter_map(|file| Some((as_path(file.name).into(), file.submodule?.into())))
            .collect()
    }

    pub(super) fn files(&self) -> impl Iterator<Item = Tracked<'_>> {
        entries(&self.0).filter_map(|entry| {
            // As in "H 100644 OBJECT 0", a tab, and the name.
            let tab = entry.iter().position(|byte| *byte == b'\t')?;
            let mut fields = str::from_utf8(&entry[..tab]).ok()?.split(' ');
            let (tag, mode, object) = (fields.next()?, fields.next()?, fields.next()?);
            Some(Tracked {
                name: &entry[tab + 1..],
                submodule: (mode == "160000").then_some(object),
                is_overlooked: matches!(tag, "h" | "s" | "S"),
            })
        })
    }
}

/// The files that are neither tracked nor ignored.
pub(super) async fn list_others(git: &Git) -> Result<Output, GitError> {
    git.run(&["ls-files", "-z", "--others", "--exclude-standard"], &[])
        .await
}

/// A file's name, as git lists it, as a path.
pub(super) fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

pub(super) fn has_files(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut files| files.next().is_some())
}
