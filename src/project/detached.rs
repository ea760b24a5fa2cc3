//! Worktrees that belong to no card: a landing's, and a spare. Each has one commit checked out, and a home beside it.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::base::Base;
use super::error::{Result, at};
use super::folder::{list, remove_folder};
use super::names::card_of;
use super::repository::Repository;
use super::rules::Rules;
use super::workspaces::Workspaces;
use super::worktree::{UNFINISHED, Worktree};
use crate::model::new_id;

const HOME: &str = "home";

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Landing,
    Spare,
}

impl Purpose {
    /// A spare keeps its name when a card takes it.
    fn prefix(self) -> &'static str {
        match self {
            Self::Landing => "landing-",
            Self::Spare => "tree-",
        }
    }

    pub(super) fn names(self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(self.prefix().as_bytes())
    }

    /// Those in a repository's `folder` that no card has a link to, even if only a home or a mark is left of them.
    pub(super) fn unlinked_in(self, folder: &Path) -> BTreeSet<PathBuf> {
        let entries = list(folder);
        let named = entries.iter().filter(|path| self.names(path));
        let mut unlinked: BTreeSet<_> = named.map(|path| path.with_extension("")).collect();
        // Only a spare is ever linked to.
        if matches!(self, Self::Spare) && !unlinked.is_empty() {
            let cards = entries.iter().filter(|path| card_of(path).is_some());
            for target in cards.filter_map(|link| link.read_link().ok()) {
                unlinked.remove(&folder.join(target));
            }
        }
        unlinked
    }
}

impl Workspaces {
    /// Removes what an earlier process left. Call it before this one makes any for `purpose`.
    pub(crate) async fn remove_leftovers(&self, purpose: Purpose) {
        for folder in list(&self.root) {
            if let Err(cause) = self.remove_in(&folder, purpose).await {
                tracing::warn!(folder = %folder.display(), "could not remove a worktree that was left over: {cause}");
            }
        }
    }

    pub(crate) async fn remove_landings(&self, project: &str) -> Result<()> {
        self.remove_in(&self.root.join(project), Purpose::Landing).await
    }

    async fn remove_in(&self, folder: &Path, purpose: Purpose) -> Result<()> {
        for path in purpose.unlinked_in(folder) {
            let mark = path.with_extension(UNFINISHED);
            // One that has lost its mark has been a card's, and may hold work.
            if !mark.exists() {
                continue;
            }
            if Repository::is_registered(folder) {
                let repository = Repository::open(folder, &self.locks).await?;
                repository.worktree_at(path).remove_with_home().await?;
            } else {
                // The repository has been moved or deleted.
                remove_folder(&path.with_extension(HOME)).await?;
                remove_folder(&path).await?;
                fs::remove_file(&mark).map_err(at(&mark))?;
            }
        }
        Ok(())
    }
}

impl Repository {
    /// Names a worktree that is not made yet. The name is new, since a killed process's git may still be writing to
    /// the last.
    pub(super) fn new_worktree(&self, purpose: Purpose) -> Worktree {
        self.worktree_at(self.folder.join(format!("{}{}", purpose.prefix(), &new_id()[..8])))
    }

    pub(super) fn worktree_at(&self, path: PathBuf) -> Worktree {
        Worktree {
            path,
            repository: self.clone(),
        }
    }
}

impl Worktree {
    pub(super) fn home(&self) -> PathBuf {
        self.path.with_extension(HOME)
    }

    /// Does nothing if `setup` has not made one.
    pub(super) fn move_home(&self, to: &Path) -> Result<()> {
        if !self.home().exists() {
            return Ok(());
        }
        let homes = to.parent().unwrap_or(to);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(homes);
        made.and_then(|()| fs::rename(self.home(), to)).map_err(at(to))
    }

    /// Adds what comes between a checkout and `setup`. Submodules' addresses are read from `trusted`, a commit of the
    /// base.
    pub(super) async fn furnish(&self, base: &Base, trusted: &str, rules: &Rules) -> Result<()> {
        let git = self.git().await?;
        self.copy_files(&git, rules).await?;
        self.fill_submodules(&git, trusted, base.remote()).await
    }

    pub(super) async fn remove_with_home(&self) -> Result<()> {
        remove_folder(&self.home()).await?;
        self.remove().await
    }
}
