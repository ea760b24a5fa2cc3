//! A worktree that is made and set up before any card needs it.
//!
//! `setup` may write its own path into what it makes, so a spare is never moved. The card that takes it gets a link to
//! it, in the place where its own worktree would be.

use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::time::sleep;

use super::base::Start;
use super::branch::Branch;
use super::error::{Result, at};
use super::folder::Folder;
use super::names::{card_of, folder_name};
use super::repository::Repository;
use super::rules::Rules;
use super::source::{Checkout, existing};
use super::workspaces::Workspaces;
use super::worktree::Worktree;
use crate::model::CardId;

/// Begins a spare's name, which stays when a card takes it.
const PREFIX: &str = "tree-";
/// What `setup` installs can change with no commit, as when a version is not pinned.
const LONGEST_AGE: Duration = Duration::from_secs(24 * 60 * 60);
/// The sections of git's config that decide what a checkout writes.
const CHECKOUT_SETTINGS: [&str; 4] = ["core.", "filter.", "lfs.", "submodule."];

/// Holds one spare at most.
#[derive(Default)]
pub(crate) struct SpareSlot(Mutex<Option<Spare>>);

pub(crate) struct Spare {
    worktree: Worktree,
    commit: String,
    inputs: Inputs,
    /// By the wall clock, which goes on while a laptop sleeps.
    set_up_at: Option<SystemTime>,
}

/// All but the commit that decides what a new worktree holds.
#[derive(PartialEq)]
struct Inputs {
    git_folder: PathBuf,
    subfolder: PathBuf,
    settings: Vec<(String, String)>,
    /// Each with its inode and the time of its last change.
    copied: HashSet<(PathBuf, u64, i64, i64)>,
}

/// What a card would start from now.
pub(crate) struct NextStart {
    repository: Repository,
    start: Start,
    inputs: Inputs,
}

impl Inputs {
    fn now(repository: &Repository, checkout: &Checkout, rules: &Rules) -> Self {
        let is_about_checkouts = |key: &str| CHECKOUT_SETTINGS.iter().any(|section| key.starts_with(section));
        let settings = repository.trusted_settings().unwrap_or_default();
        let stamp = |file: PathBuf| {
            let found = rules.workspace.as_ref()?.join(&file).symlink_metadata().ok()?;
            Some((file, found.ino(), found.ctime(), found.ctime_nsec()))
        };
        let copied = rules.copy.iter().flat_map(|entry| rules.files_to_copy(entry));
        Self {
            git_folder: checkout.git_folder.clone(),
            subfolder: checkout.subfolder.clone(),
            settings: settings
                .iter()
                .filter(|(key, _)| is_about_checkouts(key))
                .cloned()
                .collect(),
            copied: copied.filter_map(stamp).collect(),
        }
    }
}

impl Workspaces {
    /// Fetches the base. `None` if cards get no worktree under these rules.
    pub(crate) async fn next_start(&self, rules: &Rules) -> Result<Option<NextStart>> {
        let Some(workspace) = &rules.workspace else {
            return Ok(None);
        };
        let Some(checkout) = Checkout::around(&existing(workspace)?).await? else {
            return Ok(None);
        };
        let repository = self.register(&checkout).await?;
        Ok(Some(NextStart {
            start: repository.fetch_start(rules).await?,
            inputs: Inputs::now(&repository, &checkout, rules),
            repository,
        }))
    }

    /// Removes the spares that an earlier process left. Call it before this one makes any.
    pub(crate) async fn remove_old_spares(&self) {
        for folder in self.repository_folders() {
            if let Err(cause) = self.remove_spares_in(&folder).await {
                tracing::warn!(folder = %folder.display(), "could not remove an old spare worktree: {cause}");
            }
        }
    }

    async fn remove_spares_in(&self, folder: &Path) -> Result<()> {
        for spare in Repository::open(folder, &self.locks).await?.unlinked_spares() {
            // One that has lost its mark has been a card's, and may hold work.
            if spare.unfinished_mark().exists() {
                spare.remove_with_home().await?;
            }
        }
        Ok(())
    }
}

impl Repository {
    /// Those that no card has a link to.
    pub(super) fn unlinked_spares(&self) -> Vec<Worktree> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let cards = entries.map(|entry| entry.path()).filter(|path| card_of(path).is_some());
        let linked: HashSet<_> = cards
            .filter_map(|link| Some(self.folder.join(link.read_link().ok()?)))
            .collect();
        let mut spares = self.worktrees_named(PREFIX);
        spares.retain(|spare| !linked.contains(&spare.path));
        spares
    }
}

/// Whether the worktree that git knows at `path` is a spare that `card` took, or one that has since been deleted.
pub(super) fn was_taken_by(card: &CardId, path: &Path) -> bool {
    let (name, link) = (
        path.file_name().unwrap_or_default(),
        path.with_file_name(folder_name(card)),
    );
    let is_spare = name.as_encoded_bytes().starts_with(PREFIX.as_bytes());
    is_spare && (!path.exists() || link.read_link().is_ok_and(|target| target == name))
}

impl NextStart {
    pub(crate) fn commit(&self) -> &str {
        &self.start.commit
    }

    /// Makes a spare with all but its `setup`, and says where to run that.
    pub(crate) async fn check_out(self, rules: &Rules) -> Result<(Spare, Folder)> {
        let (worktree, Start { base, commit, .. }) = (self.repository.new_worktree(PREFIX), self.start);
        let made = async {
            worktree.check_out(&commit, &base, &commit, rules).await?;
            // Git rereads, at every `status`, each file that was written in the same second as the index.
            sleep(Duration::from_secs(1)).await;
            worktree
                .git()
                .await?
                .ask(&["update-index", "-q", "--ignore-submodules", "--refresh"])
                .await?;
            worktree.folder(&self.inputs.subfolder, worktree.home())
        };
        match made.await {
            Ok(folder) => Ok((
                Spare {
                    worktree,
                    commit,
                    inputs: self.inputs,
                    set_up_at: None,
                },
                folder,
            )),
            Err(error) => worktree.remove_with_home().await.and(Err(error)),
        }
    }
}

impl Spare {
    pub(crate) fn mark_set_up(&mut self) {
        self.set_up_at = Some(SystemTime::now());
    }

    pub(crate) async fn remove(self) -> Result<()> {
        self.worktree.remove_with_home().await
    }

    /// Whether it can become just what a new worktree of `commit` would be. Files can be moved to another commit, but
    /// what `setup` made cannot, nor can a submodule that has gone.
    fn serves(&self, commit: &str, inputs: &Inputs) -> bool {
        let is_young = |at: SystemTime| at.elapsed().is_ok_and(|age| age < LONGEST_AGE);
        let can_move =
            || self.set_up_at.is_none() && inputs.copied.is_empty() && !self.worktree.path.join(".gitmodules").exists();
        self.inputs == *inputs
            && self.set_up_at.is_none_or(is_young)
            && (self.commit == commit || can_move())
            && self.worktree.path.is_dir()
            && self.worktree.is_registered()
    }
}

impl SpareSlot {
    /// Whether its spare is as one made now would be.
    pub(crate) fn is_fresh(&self, next: &NextStart) -> bool {
        let spare = self.0.lock();
        spare
            .as_ref()
            .is_some_and(|it| it.commit == next.commit() && it.serves(next.commit(), &next.inputs))
    }

    pub(crate) fn replace(&self, spare: Option<Spare>) -> Option<Spare> {
        std::mem::replace(&mut self.0.lock(), spare)
    }

    /// Makes the spare a card's, if it can serve for `head` and nothing is in the card's `place` yet.
    pub(super) fn take(&self, place: &Worktree, checkout: &Checkout, head: &str, rules: &Rules) -> Option<Spare> {
        self.0.lock().as_ref()?;
        let inputs = Inputs::now(&place.repository, checkout, rules);
        let link = |spare: &Spare| symlink(spare.worktree.path.file_name().unwrap_or_default(), &place.path);
        self.0.lock().take_if(|spare| {
            // A worktree that a card already has is at the link's target, where a new link would lead nowhere.
            card_of(&place.path).is_some() && spare.serves(head, &inputs) && link(spare).is_ok()
        })
    }
}

impl Spare {
    /// Puts a spare that was taken on the card's branch, and gives the card its home. Returns whether it is set up.
    pub(super) async fn hand_over(self, branch: &Branch, storage: &Path) -> Result<bool> {
        let (worktree, reference) = (&self.worktree, branch.reference());
        if worktree.home().exists() {
            let homes = storage.parent().unwrap_or(storage);
            let made = DirBuilder::new().recursive(true).mode(0o700).create(homes);
            made.and_then(|()| fs::rename(worktree.home(), storage))
                .map_err(at(storage))?;
        }
        let git = worktree.git().await?;
        git.bytes(&["symbolic-ref", "HEAD", &reference]).await?;
        if branch.tip.as_ref() != Some(&self.commit) {
            git.bytes(&["read-tree", "--reset", "-u", "HEAD"]).await?;
        }
        Ok(self.set_up_at.is_some())
    }
}
