//! Getting a card's workspace ready for a worker.

use std::fs;
use std::path::PathBuf;

use super::branch::Branch;
use super::error::{ProjectError, Result, at};
use super::folder::{Folder, remove_folder, scratch, whole};
use super::names::folder_name;
use super::rules::Rules;
use super::source::{Checkout, Source};
use super::spare::{self, SpareSlot, Taken};
use super::taking_in::{Earlier, TakenIn};
use super::workspaces::{SCRATCH, Workspaces};
use super::worktree::Worktree;
use crate::model::{Card, CardId, Commits};

/// A workspace that a worker can be given, once it is set up.
pub(crate) struct Place {
    pub folder: Folder,
    /// If it is a worktree, its branch and where that stands.
    pub branch: Option<(String, Commits)>,
    /// Present if it is a worktree that was made just now.
    pub new: Option<NewWorktree>,
    /// A worktree that the card had worked in has other people's commits in it now.
    pub has_taken_commits: bool,
    pub conflicts: Vec<String>,
    /// What is not as people would expect, a sentence each.
    pub warnings: Vec<String>,
}

/// Unless it is marked ready, the next start makes it afresh.
pub(crate) struct NewWorktree {
    /// It holds nothing but the base and approved work.
    pub is_approved: bool,
    /// It was a spare, in which any `setup` has run.
    pub is_set_up: bool,
    mark: PathBuf,
}

impl NewWorktree {
    pub(crate) fn mark_ready(self) -> Result<()> {
        fs::remove_file(&self.mark).map_err(at(&self.mark))
    }
}

impl Place {
    fn plain(folder: Folder) -> Self {
        Self {
            folder,
            branch: None,
            new: None,
            has_taken_commits: false,
            conflicts: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

impl Workspaces {
    /// Makes or reuses the card's workspace. It may be dropped at any point, and the next call goes on from there.
    pub(crate) async fn prepare(
        &self,
        card: &Card,
        earlier: &Earlier,
        rules: &Rules,
        spare: Option<&SpareSlot>,
    ) -> Result<Place> {
        let _card = self.locks.lock(&self.storage(&card.id)).await;
        let place = match Source::of(card, rules.workspace.as_deref()).await? {
            Source::Scratch => self.scratch(&card.id)?,
            Source::Folder(path) => Place::plain(whole(path, self.storage(&card.id))),
            Source::Checkout(checkout) => {
                self.prepare_worktree(&card.id, earlier, &checkout, rules, spare)
                    .await?
            }
        };
        self.kept.lock().remove(&place.folder.root);
        Ok(place)
    }

    /// The workspace that an earlier process prepared, as it is. `None` if no worker can have been in it.
    pub(crate) async fn find(&self, card: &Card, last: Option<&Commits>, rules: &Rules) -> Result<Option<Place>> {
        let checkout = match Source::of(card, rules.workspace.as_deref()).await? {
            Source::Scratch => return self.scratch(&card.id).map(Some),
            Source::Folder(path) => return Ok(Some(Place::plain(whole(path, self.storage(&card.id))))),
            Source::Checkout(checkout) => checkout,
        };
        let worktree = self.worktree(self.register(&checkout).await?, &card.id);
        let (repository, project) = (&worktree.repository, worktree.repository.name());
        let Branch { name, tip } = repository.branch_of(&card.id).await?;
        let last = last
            .filter(|last| last.project == project)
            .map(|last| last.head.clone());
        let Some(tip) = tip.or(last.clone()).filter(|_| worktree.is_ready()) else {
            return Ok(None);
        };
        let base = repository.base(rules.base.as_deref(), false).await?;
        let start = repository.start_of(&base, rules.land).await?;
        let commits = Commits {
            project,
            base: repository.fork_point(&start, &tip).await?.unwrap_or(start),
            head: last.unwrap_or(tip),
        };
        let folder = worktree.folder(&checkout.subfolder, self.storage(&card.id))?;
        Ok(Some(Place {
            branch: Some((name, commits)),
            ..Place::plain(folder)
        }))
    }

    fn scratch(&self, card: &CardId) -> Result<Place> {
        let path = self.root.join(SCRATCH).join(folder_name(card));
        scratch(&path, self.storage(card)).map(Place::plain).map_err(at(&path))
    }

    async fn prepare_worktree(
        &self,
        card: &CardId,
        earlier: &Earlier,
        checkout: &Checkout,
        rules: &Rules,
        spare: Option<&SpareSlot>,
    ) -> Result<Place> {
        let repository = &self.register(checkout).await?;
        let (start, branch) = tokio::join!(repository.fetch_start(rules), repository.branch_of(card));
        let (start, mut branch) = (start?, branch?);
        if branch.tip.is_some() {
            repository.relink(card, &branch);
        }
        let (mut worktree, project) = (self.worktree(repository.clone(), card), repository.name());
        let mut taken = repository
            .take_in(&start, &branch, checkout.start.as_deref(), earlier, rules)
            .await?;
        let mut warnings = std::mem::take(&mut taken.warnings);

        let mut new = None;
        if worktree.is_ready() && worktree.git_folder().join("index").exists() {
            if let Err(error) = worktree.advance(&mut branch, &taken).await? {
                warnings.push(format!(
                    "The latest {} could not be merged into its worktree. {error}",
                    start.base.branch
                ));
                (taken.head, taken.conflicts) = (taken.tip.clone(), Vec::new());
            }
        } else {
            self.make_way(card, &worktree, &mut branch, &taken.head).await?;
            let mut spare_taken = None;
            if let Some(slot) = spare {
                spare_taken = slot
                    .hand_over(&worktree, checkout, &branch, &self.storage(card), rules)
                    .await?;
            }
            if spare_taken.is_some() {
                worktree = self.worktree(repository.clone(), card);
            } else if let Some(aside) = worktree.create(&branch.name).await? {
                let aside = aside.display();
                warnings.push(format!(
                    "Git had forgotten its worktree, so the files are kept in {aside}."
                ));
            }
            new = Some(NewWorktree {
                is_approved: taken.is_approved,
                is_set_up: spare_taken == Some(Taken::Current),
                mark: worktree.unfinished_mark(),
            });
        }
        let git = worktree.git().await?;
        warnings.extend(worktree.copy_files(&git, rules).await?);
        if let Err(error) = worktree.fill_submodules(&git, &start.commit, start.base.remote()).await {
            warnings.push(error.to_string());
        }

        let TakenIn {
            tip,
            head,
            counted_from,
            conflicts,
            ..
        } = taken;
        let base = repository
            .fork_point(&counted_from, &head)
            .await?
            .unwrap_or(counted_from);
        warnings.extend(repository.past_conflicts(&base, &head).await?);
        if new.as_ref().is_some_and(|new| !new.is_set_up) {
            worktree.untouched(git)?.date_index_later();
        }
        Ok(Place {
            folder: worktree.folder(&checkout.subfolder, self.storage(card))?,
            has_taken_commits: new.is_none() && head != tip,
            branch: Some((branch.name, Commits { project, base, head })),
            new,
            conflicts,
            warnings,
        })
    }

    /// Readies the card's branch and home for a new worktree.
    async fn make_way(&self, card: &CardId, worktree: &Worktree, branch: &mut Branch, head: &str) -> Result<()> {
        let repository = &worktree.repository;
        if branch.tip.is_some()
            && let Some(old) = repository.checkout_of(&branch.reference()).await?
            && old != worktree.path
        {
            // If the repository was moved, the card's old worktree is in another folder of ours.
            if !old.ends_with(folder_name(card)) && !spare::was_taken_by(card, &old) {
                return Err(ProjectError::CheckedOutElsewhere(old));
            }
            repository.worktree_at(old).unregister().await?;
        }
        // `setup` may get the public network, so it must not find what a worker left in its home.
        remove_folder(&self.storage(card)).await?;
        repository.set_branch(branch, head).await
    }
}

impl Worktree {
    /// Moves the branch from `tip` to `head`, and the files with it. The inner error says why both stay at `tip`.
    async fn advance(&self, branch: &mut Branch, taken: &TakenIn) -> Result<Result<()>> {
        let TakenIn {
            files_at, tip, head, ..
        } = taken;
        let git = self.git().await?;
        self.catch_up(&git, files_at, tip).await?;
        // The branch goes first. After a crash the next start then finds it ahead of the files, and catches up.
        self.repository.set_branch(branch, head).await?;
        let moved = self.catch_up(&git, tip, head).await;
        if moved.is_err() {
            self.repository.set_branch(branch, tip).await?;
        }
        Ok(moved)
    }
}
