//! The folder beside the database that holds every card's workspace.
//!
//! `PROJECT/CARD` is a worktree or a link to one, `scratch/CARD` a scratch folder, and `homes/CARD` the card's home in
//! the sandbox.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::error::Result;
use super::folder::list;
use super::locks::Locks;
use super::names::folder_name;
use super::repository::Repository;
use super::source::Checkout;
use super::worktree::Worktree;
use crate::model::CardId;

pub(super) const SCRATCH: &str = "scratch";
pub(super) const HOMES: &str = "homes";

pub(crate) struct Workspaces {
    pub(super) root: PathBuf,
    /// A card's home is locked while its folders are made or removed, and a repository while its worktrees change.
    pub(super) locks: Arc<Locks>,
    /// The folders of finished cards that could not be removed, so that none is examined twice.
    pub(super) kept: Mutex<HashSet<PathBuf>>,
}

impl Workspaces {
    pub(crate) fn at(root: PathBuf) -> Self {
        Self {
            root: std::path::absolute(&root).unwrap_or(root),
            locks: Arc::default(),
            kept: Mutex::default(),
        }
    }

    pub(super) fn storage(&self, card: &CardId) -> PathBuf {
        self.root.join(HOMES).join(folder_name(card))
    }

    pub(super) fn has_repository(&self, project: &str) -> bool {
        Repository::is_registered(&self.root.join(project))
    }

    pub(super) async fn repository(&self, project: &str) -> Result<Repository> {
        Repository::open(&self.root.join(project), &self.locks).await
    }

    pub(super) async fn register(&self, checkout: &Checkout) -> Result<Repository> {
        let folder = Repository::register(&self.root, &checkout.git_folder, checkout.operators.as_deref())?;
        Repository::open(&folder, &self.locks).await
    }

    pub(super) fn worktree(&self, repository: Repository, card: &CardId) -> Worktree {
        let place = repository.folder.join(folder_name(card));
        Worktree {
            path: place.read_link().map_or(place, |spare| repository.folder.join(spare)),
            repository,
        }
    }

    pub(super) fn repository_folders(&self) -> Vec<PathBuf> {
        let mut folders = list(&self.root);
        folders.retain(|folder| Repository::is_registered(folder));
        folders
    }
}
