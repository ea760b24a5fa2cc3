//! One card's worktree and branch: made or reused, and removed when that loses nothing.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::error::{ProjectError, Result, at};
use super::git::{Git, entries};
use super::index::{Index, as_path, has_files};
use super::locks::Locks;
use crate::model::new_id;

/// Ignored folders that tools rebuild. A folder with a `CACHEDIR.TAG`, such as Cargo's `target`, is another.
const CACHES: &[&str] = &["node_modules", "__pycache__"];

pub(super) struct Worktree {
    pub path: PathBuf,
    pub branch: String,
    /// The repository's shared git folder.
    pub repository: PathBuf,
}

impl Worktree {
    /// Git's own folder for this worktree, which it names after the worktree's.
    pub fn git_folder(&self) -> PathBuf {
        self.repository
            .join("worktrees")
            .join(self.path.file_name().unwrap_or_default())
    }

    pub fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// Whether the repository still knows this worktree. `git worktree prune` or a fresh clone makes it forget.
    pub fn is_registered(&self) -> bool {
        ["HEAD", "commondir", "gitdir"]
            .iter()
            .all(|name| self.git_folder().join(name).exists())
    }

    /// Call it only while no worker is in the worktree. A lock on its index is then one that a killed git left behind.
    pub async fn git(&self) -> Result<Git> {
        // Usually there is none. One that cannot be removed fails the next call, with git's own explanation.
        let _ = std::fs::remove_file(self.git_folder().join("index.lock"));
        Ok(Git::open(&self.git_folder(), &self.path).await?)
    }

    /// Makes the worktree unless it is there, and returns the branch's tip.
    ///
    /// A branch that is not there starts at `start`. `last` is the commit that the files were at when we last saw them.
    pub async fn ensure(&self, start: &str, last: Option<&str>, locks: &Locks) -> Result<String> {
        let repository = Git::around(&self.repository);
        let last = match last {
            Some(last) => repository.commit(last).await?,
            None => None,
        };
        let tip = match repository.commit(&self.reference()).await? {
            Some(tip) => tip,
            None => {
                let tip = last.as_deref().unwrap_or(start);
                repository
                    .bytes(&["update-ref", "--no-deref", &self.reference(), tip, ""])
                    .await?;
                tip.to_owned()
            }
        };
        if !self.path.exists() || !self.is_registered() {
            self.set_aside().await?;
            // Git reads every worktree's folder to add one, and fails on one that is half made.
            let _repository = locks.lock(&self.repository).await;
            remove(&self.git_folder()).await?;
            let add = ["worktree", "add", "--quiet", "--no-checkout"].map(OsStr::new);
            repository
                .run(
                    &[&add[..], &[self.path.as_os_str(), self.branch.as_ref()]].concat(),
                    &[],
                    0,
                )
                .await?;
        }
        // The index is written last, so this also finishes a checkout that was cut short.
        if !self.git_folder().join("index").exists() {
            self.git().await?.bytes(&["read-tree", "--reset", "-u", &tip]).await?;
        } else if let Some(last) = last.filter(|last| *last != tip) {
            self.catch_up(&self.git().await?, &last, &tip).await?;
        }
        Ok(tip)
    }

    /// Brings in the commits that someone added to the branch from elsewhere, which our next commit would undo.
    pub async fn catch_up(&self, git: &Git, from: &str, tip: &str) -> Result<()> {
        // A commit that was made in this worktree is in its files already.
        let moves = std::fs::read(self.git_folder().join("logs/HEAD")).unwrap_or_default();
        let is_commit_of_tip = |line: &str| line.split(' ').nth(1) == Some(tip) && line.contains("\tcommit");
        if String::from_utf8_lossy(&moves)
            .lines()
            .next_back()
            .is_some_and(is_commit_of_tip)
        {
            return Ok(());
        }
        git.ask(&["update-index", "-q", "--refresh"]).await?;
        let merged = git.bytes(&["read-tree", "-m", "-u", from, tip]).await;
        merged.map(drop).map_err(|cause| ProjectError::Diverged {
            branch: self.branch.clone(),
            worktree: self.path.clone(),
            cause,
        })
    }

    /// Makes way for a new worktree. Files that git no longer knows of may be the only copy, so they are kept beside it.
    async fn set_aside(&self) -> Result<()> {
        let mut names = self
            .path
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        if names.all(|name| name == ".git") {
            return remove(&self.path).await;
        }
        let aside = self.path.with_added_extension(format!("kept-{}", &new_id()[..8]));
        tracing::warn!(folder = %aside.display(), "git had forgotten a card's worktree, so its files were moved");
        tokio::fs::rename(&self.path, aside).await.map_err(at(&self.path))
    }

    /// Removes the worktree if the branch holds all of it but caches. The branch stays.
    pub async fn remove_if_saved(&self, locks: &Locks) -> Result<()> {
        let git = Git::open(&self.git_folder(), &self.path).await?;
        let staged = git
            .bytes(&["diff-index", "--cached", "--name-only", &self.reference()])
            .await?;
        let changed = git.bytes(&["ls-files", "--modified"]).await?;
        let others = git
            .bytes(&["ls-files", "-z", "--others", "--directory", "--no-empty-directory"])
            .await?;
        let index = Index::read(&git).await?;

        let in_tree = |name: &[u8]| self.path.join(as_path(name));
        let is_cache =
            |path: PathBuf| CACHES.iter().any(|name| path.ends_with(name)) || path.join("CACHEDIR.TAG").exists();
        let saved = staged.is_empty()
            && changed.is_empty()
            && entries(&others).all(|name| is_cache(in_tree(name)))
            && index
                .files()
                .all(|file| file.submodule.is_none() || !has_files(&in_tree(file.name)));
        if !saved {
            return Ok(());
        }
        // Half a worktree would read as work that deleted the other half, so it is moved away whole first.
        let trash = self.path.with_file_name(".trash");
        remove(&trash).await?;
        tokio::fs::rename(&self.path, &trash).await.map_err(at(&self.path))?;
        remove(&trash).await?;
        let _repository = locks.lock(&self.repository).await;
        remove(&self.git_folder()).await
    }
}

async fn remove(folder: &Path) -> Result<()> {
    match tokio::fs::remove_dir_all(folder).await {
        Err(cause) if folder.exists() => Err(at(folder)(cause)),
        _ => Ok(()),
    }
}
