//! The folder that a worker is given.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use tokio::process::Command;

use super::error::{Result, at};
use super::git::Settings;

/// Where a worker works.
#[derive(Clone, Debug)]
pub(crate) struct Folder {
    /// Its working directory.
    pub cwd: PathBuf,
    /// What it may change: `cwd`, or the worktree that holds it.
    pub root: PathBuf,
    /// Git's own files, which it may read and must not change.
    pub git_paths: Vec<PathBuf>,
    /// All of git's settings, if this is a worktree of the operator's repository.
    pub(super) trusted_settings: Option<Settings>,
    /// The card's own, for its home in the sandbox. It may not exist yet.
    pub storage: PathBuf,
}

impl Folder {
    /// Where the files on its card are put for it to read.
    pub(crate) fn files(&self) -> PathBuf {
        self.storage.join("files")
    }

    /// The place of what a worker calls `path`, if that is inside this folder, outside git's files and behind no link.
    pub(crate) fn inside(&self, path: &Path) -> Option<PathBuf> {
        let place = without_links(&self.root, self.cwd.join(path).strip_prefix(&self.root).ok()?)?;
        let is_gits = place
            .strip_prefix(&self.root)
            .ok()?
            .iter()
            .any(|part| part.eq_ignore_ascii_case(".git"));
        (!is_gits).then_some(place)
    }
}

/// Makes `path` an empty git repository, unless it is one. Agents look upwards for a repository's top and take all
/// below it for their project.
pub(crate) fn scratch(path: &Path, storage: PathBuf) -> io::Result<Folder> {
    let git = path.join(".git");
    if fs::symlink_metadata(&git).is_err() {
        for folder in ["objects", "refs"] {
            DirBuilder::new().recursive(true).mode(0o700).create(git.join(folder))?;
        }
        fs::write(git.join("HEAD"), "ref: refs/heads/main\n")?;
    }
    Ok(whole(path.canonicalize()?, storage))
}

pub(super) fn remove_if_unused(scratch: &Path) -> io::Result<()> {
    if fs::read_dir(scratch)?.count() == 1 {
        fs::remove_dir(scratch.join(".git/objects"))?;
        fs::remove_dir_all(scratch)?;
    }
    Ok(())
}

/// Removes a folder if it is there, whatever a worker left in it.
pub(super) async fn remove_folder(folder: &Path) -> Result<()> {
    if tokio::fs::remove_dir_all(folder).await.is_ok() || !folder.exists() {
        return Ok(());
    }
    // Go makes its cache read-only. With `-R`, chmod follows no link below its argument.
    let opened = Command::new("chmod").args(["-R", "u+rwx"]).arg(folder).output().await;
    opened.map_err(at(folder))?;
    tokio::fs::remove_dir_all(folder).await.map_err(at(folder))
}

/// `root` joined with `path`, unless a link lies on the way there or at its end.
pub(super) fn without_links(root: &Path, path: &Path) -> Option<PathBuf> {
    let mut joined = root.to_owned();
    for part in path.components() {
        joined.push(part);
        if !matches!(part, Component::Normal(_) | Component::CurDir) || joined.is_symlink() {
            return None;
        }
    }
    Some(joined)
}

pub(super) fn whole(path: PathBuf, storage: PathBuf) -> Folder {
    // A link there is a worker's doing, and would bring its target into the sandbox.
    let git_paths = Some(path.join(".git"))
        .into_iter()
        .filter(|git| !git.is_symlink())
        .collect();
    Folder {
        cwd: path.clone(),
        root: path,
        git_paths,
        trusted_settings: None,
        storage,
    }
}

/// Nothing, if it cannot be read.
pub(super) fn list(folder: &Path) -> Vec<PathBuf> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}
