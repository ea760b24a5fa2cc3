//! Worktrees that belong to no card: a landing's, and a spare. Each has one commit checked out, and a home beside it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::base::Base;
use super::error::Result;
use super::folder::remove_folder;
use super::repository::Repository;
use super::rules::Rules;
use super::worktree::Worktree;
use crate::model::new_id;

impl Repository {
    /// Names a worktree that is not made yet. The name is new, since a killed process's git may still be writing to
    /// the last.
    pub(super) fn new_worktree(&self, prefix: &str) -> Worktree {
        self.worktree_at(self.folder.join(format!("{prefix}{}", &new_id()[..8])))
    }

    pub(super) fn worktree_at(&self, path: PathBuf) -> Worktree {
        Worktree {
            path,
            repository: self.clone(),
        }
    }

    /// Those with such a name, and those of which only a home or a mark is left.
    pub(super) fn worktrees_named(&self, prefix: &str) -> Vec<Worktree> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()));
        let paths = BTreeSet::from_iter(named.map(|entry| entry.path().with_extension("")));
        paths.into_iter().map(|path| self.worktree_at(path)).collect()
    }
}

impl Worktree {
    pub(super) fn home(&self) -> PathBuf {
        self.path.with_extension("home")
    }

    /// Makes it with all that comes before `setup`. Submodules' addresses are read from `trusted`, a commit of the base.
    pub(super) async fn check_out(&self, commit: &str, base: &Base, trusted: &str, rules: &Rules) -> Result<()> {
        self.create(commit).await?;
        let git = self.git().await?;
        self.copy_files(&git, rules).await?;
        self.fill_submodules(&git, trusted, base.remote()).await
    }

    pub(super) async fn remove_with_home(&self) -> Result<()> {
        remove_folder(&self.home()).await?;
        self.remove().await
    }
}
