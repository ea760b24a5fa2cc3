//! One worktree of ours: making it, moving its files to another commit, and removing it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::branch::Branch;
use super::error::{ProjectError, Result, at};
use super::folder::{Folder, remove_folder};
use super::git::{Git, entries};
use super::index::{as_path, list_others};
use super::repository::Repository;
use crate::model::new_id;

/// Deleting a stray `.gitignore` can uncover more strays, but not without end.
const CLEANING_ROUNDS: usize = 10;
pub(super) const UNFINISHED: &str = "unfinished";

pub(super) struct Worktree {
    pub path: PathBuf,
    pub repository: Repository,
}

impl Worktree {
    /// Git's own folder for this worktree, which it names after the worktree's.
    pub(super) fn git_folder(&self) -> PathBuf {
        self.repository
            .git_folder
            .join("worktrees")
            .join(self.path.file_name().unwrap_or_default())
    }

    /// Whether the repository still knows this worktree. `git worktree prune` or a fresh clone makes it forget.
    pub(super) fn is_registered(&self) -> bool {
        ["HEAD", "commondir", "gitdir"]
            .iter()
            .all(|name| self.git_folder().join(name).exists())
    }

    /// This file exists from before the worktree is made until it is set up. Until then nothing in it is worth keeping.
    pub(super) fn unfinished_mark(&self) -> PathBuf {
        self.path.with_added_extension(UNFINISHED)
    }

    /// A commit's id, or `ref: ` and a branch's reference.
    pub(super) fn head(&self) -> String {
        let head = fs::read_to_string(self.git_folder().join("HEAD"));
        head.unwrap_or_default().trim_end().to_owned()
    }

    pub(super) fn is_on(&self, branch: &Branch) -> bool {
        self.head() == format!("ref: {}", branch.reference())
    }

    pub(super) fn is_ready(&self) -> bool {
        self.path.is_dir() && self.is_registered() && !self.unfinished_mark().exists()
    }

    /// Call it only while no worker is in the worktree. A lock on its index is then one that a killed git left behind.
    pub(super) async fn git(&self) -> Result<Git> {
        // Usually there is none. One that cannot be removed fails the next call, with git's own explanation.
        let _ = fs::remove_file(self.git_folder().join("index.lock"));
        self.repository.git_on(&self.git_folder(), &self.path).await
    }

    /// Makes the worktree anew, with `start` checked out: a branch's name or a commit.
    /// Returns where an earlier one's files went, if they may be the only copy.
    pub(super) async fn create(&self, start: &str) -> Result<Option<PathBuf>> {
        let aside = self.set_aside().await?;
        fs::write(self.unfinished_mark(), "").map_err(at(&self.path))?;
        {
            // Git reads every worktree's folder to add one, and fails on one that is half made.
            let _worktrees = self.repository.locks.lock(&self.repository.git_folder).await;
            remove_folder(&self.git_folder()).await?;
            let add = ["worktree", "add", "--quiet", "--no-checkout"].map(OsStr::new);
            let arguments = [&add[..], &[self.path.as_os_str(), start.as_ref()]].concat();
            self.repository.git_for_worktrees().run(&arguments, &[]).await?;
        }
        self.git().await?.bytes(&["read-tree", "--reset", "-u", "HEAD"]).await?;
        Ok(aside)
    }

    async fn set_aside(&self) -> Result<Option<PathBuf>> {
        let mut names = self
            .path
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        if self.unfinished_mark().exists() || names.all(|name| name == ".git") {
            return remove_folder(&self.path).await.map(|()| None);
        }
        let aside = self.path.with_added_extension(format!("kept-{}", &new_id()[..8]));
        tokio::fs::rename(&self.path, &aside).await.map_err(at(&self.path))?;
        Ok(Some(aside))
    }

    /// Brings in the commits that were added to the branch from elsewhere, which our next commit would undo.
    pub(super) async fn catch_up(&self, git: &Git, from: &str, tip: &str) -> Result<()> {
        // A commit that was made in this worktree is in its files already.
        let moves = fs::read(self.git_folder().join("logs/HEAD")).unwrap_or_default();
        let is_commit_of_tip = |line: &str| line.split(' ').nth(1) == Some(tip) && line.contains("\tcommit");
        if from == tip
            || String::from_utf8_lossy(&moves)
                .lines()
                .next_back()
                .is_some_and(is_commit_of_tip)
        {
            return Ok(());
        }
        git.ask(&["update-index", "-q", "--ignore-submodules", "--refresh"])
            .await?;
        let merged = git.bytes(&["read-tree", "-m", "-u", from, tip]).await;
        merged.map(drop).map_err(|cause| ProjectError::Diverged {
            worktree: self.path.clone(),
            cause,
        })
    }

    /// Undoes every change since `commit`, but for ignored files.
    pub(super) async fn restore(&self, commit: &str) -> Result<()> {
        let git = self.git().await?;
        git.bytes(&["read-tree", "--reset", "-u", commit]).await?;
        for _ in 0..CLEANING_ROUNDS {
            let others = list_others(&git).await?.bytes;
            for stray in entries(&others).map(|name| self.path.join(as_path(name))) {
                if stray.is_symlink() || !stray.is_dir() {
                    fs::remove_file(&stray).map_err(at(&stray))?;
                } else {
                    remove_folder(&stray).await?;
                }
            }
            if !entries(&others).any(|name| name.ends_with(b".gitignore")) {
                break;
            }
        }
        Ok(())
    }

    /// The worktree as a place to work, in `subfolder`.
    pub(super) fn folder(&self, subfolder: &Path, storage: PathBuf) -> Result<Folder> {
        // An earlier attempt may have put a link where the subfolder was.
        let cwd = self
            .path
            .join(subfolder)
            .canonicalize()
            .ok()
            .filter(|cwd| cwd.starts_with(&self.path));
        Ok(Folder {
            cwd: cwd.ok_or(ProjectError::NoSubfolder)?,
            git_paths: vec![self.repository.git_folder.clone(), self.path.join(".git")],
            trusted_settings: self.repository.trusted_settings(),
            root: self.path.clone(),
            storage,
        })
    }

    pub(super) async fn remove(&self) -> Result<()> {
        // Half a worktree would read as work that deleted the other half.
        fs::write(self.unfinished_mark(), "").map_err(at(&self.path))?;
        remove_folder(&self.path).await?;
        self.unregister().await?;
        fs::remove_file(self.unfinished_mark()).map_err(at(&self.path))
    }

    /// Makes git forget it, and leaves its files.
    pub(super) async fn unregister(&self) -> Result<()> {
        let _worktrees = self.repository.locks.lock(&self.repository.git_folder).await;
        remove_folder(&self.git_folder()).await
    }
}
