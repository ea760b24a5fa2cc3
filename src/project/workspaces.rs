//! The folder beside the database that holds every card's workspace.
//!
//! `scratch/CARD` is a scratch folder. `PROJECT/CARD` is a worktree, and `PROJECT/.repository` links to its repository.
//! `homes/CARD` holds the card's home in the sandbox.

use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use ring::digest::{SHA256, digest};

use super::error::{ProjectError, Result, at};
use super::folder::{Folder, remove_if_unused, remove_storage, scratch, whole};
use super::freeze::{Committed, Signature};
use super::git::Git;
use super::locks::Locks;
use super::names::{branch_name, card_of, folder_name};
use super::source::{Checkout, Source};
use super::worktree::Worktree;
use crate::model::{Card, CardId, Commits};

const SCRATCH: &str = "scratch";
const HOMES: &str = "homes";
const REPOSITORY_LINK: &str = ".repository";

pub(crate) struct Workspaces {
    root: PathBuf,
    /// A card's folder is locked while it is made or removed, and a repository while its list of worktrees changes.
    locks: Locks,
    /// The folders of finished cards that could not be removed, so that none is examined twice.
    kept: Mutex<HashSet<PathBuf>>,
}

/// A workspace that is ready for a worker.
pub(crate) struct Place {
    pub folder: Folder,
    /// If it is a worktree, its branch and where that stands.
    pub branch: Option<(String, Commits)>,
}

/// What a card's workspace should go on from.
pub(crate) struct Earlier {
    /// A new branch starts from that of the first of these whose work is not merged.
    pub parents: Vec<CardId>,
    /// Where the card's last attempt left its branch.
    pub commits: Option<Commits>,
}

impl Workspaces {
    pub fn at(root: PathBuf) -> Self {
        Self {
            root: std::path::absolute(&root).unwrap_or(root),
            locks: Locks::default(),
            kept: Mutex::default(),
        }
    }

    /// Makes or reuses the card's workspace. It may be dropped at any point, and the next call goes on from there.
    pub async fn prepare(&self, card: &Card, earlier: &Earlier, workspace: Option<&Path>) -> Result<Place> {
        let place = match Source::of(card, workspace).await? {
            Source::Scratch => {
                let path = self.root.join(SCRATCH).join(folder_name(&card.id));
                let _folder = self.locks.lock(&path).await;
                Place {
                    folder: scratch(&path, self.storage(&card.id)).map_err(at(&path))?,
                    branch: None,
                }
            }
            Source::Folder(path) => Place {
                folder: whole(path, self.storage(&card.id)),
                branch: None,
            },
            Source::Checkout(checkout) => self.prepare_worktree(&card.id, earlier, checkout).await?,
        };
        // Its removal may be under way, if the card was finished until a moment ago.
        let _storage = self.locks.lock(&place.folder.storage).await;
        self.kept.lock().remove(&place.folder.root);
        Ok(place)
    }

    async fn prepare_worktree(&self, card: &CardId, earlier: &Earlier, checkout: Checkout) -> Result<Place> {
        let Checkout {
            repository,
            subfolder,
            mut start,
        } = checkout;
        let git = Git::around(&repository);
        for parent in &earlier.parents {
            // A parent that was merged meanwhile has nothing that the checkout lacks.
            if let Some(tip) = git.commit(&format!("refs/heads/{}", branch_name(parent))).await?
                && !git.is_in(&tip, &start).await?
            {
                start = tip;
                break;
            }
        }
        let project = self.register(&repository)?;
        let worktree = self.worktree(&project, card)?;
        let last = earlier.commits.as_ref().filter(|last| last.project == project);
        let head = {
            let _folder = self.locks.lock(&worktree.path).await;
            worktree
                .ensure(&start, last.map(|last| last.head.as_str()), &self.locks)
                .await?
        };
        let base = if head == start {
            None
        } else {
            git.ask(&["merge-base", &start, &head]).await?
        };

        let root = worktree.path;
        // An earlier attempt may have put a link where the subfolder was.
        let cwd = root
            .join(subfolder)
            .canonicalize()
            .ok()
            .filter(|cwd| cwd.starts_with(&root));
        let cwd = cwd.ok_or(ProjectError::NoSubfolder)?;
        Ok(Place {
            folder: Folder {
                cwd,
                git_paths: vec![repository, root.join(".git")],
                root,
                storage: self.storage(card),
            },
            branch: Some((
                worktree.branch,
                Commits {
                    project,
                    base: base.unwrap_or(start),
                    head,
                },
            )),
        })
    }

    /// Commits what a worker left. `began` is what [`Self::prepare`] returned, in this process or an earlier one.
    pub async fn freeze(&self, card: &CardId, began: &Commits, signature: &Signature<'_>) -> Result<Committed> {
        self.worktree(&began.project, card)?.freeze(began, signature).await
    }

    /// Whether the card's branch is still at `frozen.head`. A repository that this host lacks has nothing to contradict that.
    pub async fn is_unmoved(&self, card: &CardId, frozen: &Commits) -> Result<bool> {
        let Some(worktree) = self
            .worktree(&frozen.project, card)
            .ok()
            .filter(|it| it.repository.exists())
        else {
            return Ok(true);
        };
        let tip = Git::around(&worktree.repository).commit(&worktree.reference()).await?;
        Ok(tip.as_ref() == Some(&frozen.head))
    }

    /// Gives `repository` a folder for its worktrees, and returns that folder's name.
    fn register(&self, repository: &Path) -> Result<String> {
        let name = hex::encode(&digest(&SHA256, repository.as_os_str().as_bytes()).as_ref()[..6]);
        let (folder, link) = (self.root.join(&name), self.root.join(&name).join(REPOSITORY_LINK));
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .map_err(at(&folder))?;
        match symlink(repository, &link) {
            Err(cause) if !link.is_symlink() => Err(at(&link)(cause)),
            _ => Ok(name),
        }
    }

    fn storage(&self, card: &CardId) -> PathBuf {
        self.root.join(HOMES).join(folder_name(card))
    }

    fn worktree(&self, project: &str, card: &CardId) -> Result<Worktree> {
        let folder = self
            .root
            .join(project)
            .canonicalize()
            .map_err(|_| ProjectError::WorktreeDeleted)?;
        let repository = fs::read_link(folder.join(REPOSITORY_LINK)).map_err(at(&folder))?;
        Ok(Worktree {
            path: folder.join(folder_name(card)),
            branch: branch_name(card),
            repository,
        })
    }

    /// Removes the workspaces of finished cards, where nothing would be lost.
    pub async fn tidy(&self, is_finished: impl Fn(&CardId) -> bool) {
        let list = |folder: &Path| {
            fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
        };
        let folders: Vec<_> = list(&self.root).flat_map(|project| list(&project)).collect();
        let mut removed = 0;
        for path in folders {
            let _folder = self.locks.lock(&path).await;
            let is_kept = self.kept.lock().contains(&path);
            let Some(card) = card_of(&path).filter(|card| !is_kept && is_finished(card)) else {
                continue;
            };
            match fs::read_link(path.with_file_name(REPOSITORY_LINK)) {
                Ok(repository) => {
                    let worktree = Worktree {
                        path: path.clone(),
                        branch: branch_name(&card),
                        repository,
                    };
                    if let Err(cause) = worktree.remove_if_saved(&self.locks).await {
                        tracing::warn!(worktree = %path.display(), "kept a finished card's worktree: {cause}");
                    }
                }
                Err(_) if path == self.storage(&card) => {
                    if let Err(cause) = remove_storage(&path).await {
                        tracing::warn!(home = %path.display(), "kept a finished card's home: {cause}");
                    }
                }
                // This fails, as it should, as soon as it meets something that `scratch` did not make.
                Err(_) => drop(remove_if_unused(&path)),
            }
            if path.exists() {
                self.kept.lock().insert(path);
            } else {
                removed += 1;
            }
        }
        if removed > 0 {
            tracing::info!(removed, "tidied workspaces");
        }
    }
}
