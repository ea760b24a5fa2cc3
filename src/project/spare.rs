//! A worktree that is made and set up before any card needs it.
//!
//! `setup` may write its own path into what it makes, so a spare is never moved. The card that takes it gets a link to
//! it, in the place where its own worktree would be.

use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::time::sleep;

use super::base::Start;
use super::branch::Branch;
use super::detached::Purpose;
use super::error::{Result, at};
use super::folder::{Folder, list};
use super::names::{card_of, folder_name};
use super::repository::Repository;
use super::rules::Rules;
use super::source::Checkout;
use super::workspaces::Workspaces;
use super::worktree::Worktree;
use crate::model::CardId;

/// What `setup` installs can change with no commit, as when a version is not pinned.
const LONGEST_AGE: Duration = Duration::from_secs(24 * 60 * 60);
/// The starts of the keys in git's config that decide what a checkout writes.
const CHECKOUT_SETTINGS: &[&str] = &[
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "core.symlinks",
    "filter.",
    "lfs.",
    "submodule.",
];

/// Holds one spare at most.
#[derive(Default)]
pub(crate) struct SpareSlot(Mutex<Option<Spare>>);

pub(crate) struct Spare {
    worktree: Worktree,
    commit: String,
    inputs: Inputs,
    /// By the wall clock, which goes on while a laptop sleeps.
    set_up_at: Option<SystemTime>,
    outline: Outline,
}

type Outline = (String, HashSet<(PathBuf, SystemTime)>);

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
        let is_about_checkouts = |key: &str| CHECKOUT_SETTINGS.iter().any(|start| key.starts_with(start));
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
        let Some(checkout) = Checkout::configured(rules).await? else {
            return Ok(None);
        };
        let repository = self.register(&checkout).await?;
        Ok(Some(NextStart {
            start: repository.fetch_start(rules).await?,
            inputs: Inputs::now(&repository, &checkout, rules),
            repository,
        }))
    }
}

impl Repository {
    /// Puts back the link to the spare that a card took, if someone has deleted it.
    pub(super) fn relink(&self, card: &CardId, branch: &Branch) {
        let spares = Purpose::Spare.unlinked_in(&self.folder).into_iter();
        let mut spares = spares.map(|path| self.worktree_at(path));
        if let Some(taken) = spares.find(|it| it.is_ready() && it.head() == format!("ref: {}", branch.reference())) {
            // If something else is in its place, the start says that the branch is checked out elsewhere.
            _ = link(&self.folder.join(folder_name(card)), &taken);
        }
    }
}

/// It is relative, so that the whole folder can be moved.
fn link(place: &Path, spare: &Worktree) -> io::Result<()> {
    symlink(spare.path.file_name().unwrap_or_default(), place)
}

/// Changes if anyone commits in the worktree, or adds or removes something in its top two levels. Looking at every file
/// would take as long as the rest of a start.
fn outline(worktree: &Worktree) -> Outline {
    let changed_at = |path: PathBuf| Some((path.clone(), path.symlink_metadata().ok()?.modified().ok()?));
    (
        worktree.head(),
        list(&worktree.path).into_iter().filter_map(changed_at).collect(),
    )
}

/// Whether the worktree that git knows at `path` is a spare that `card` took, or one that has since been deleted.
pub(super) fn was_taken_by(card: &CardId, path: &Path) -> bool {
    let (name, link) = (
        path.file_name().unwrap_or_default(),
        path.with_file_name(folder_name(card)),
    );
    Purpose::Spare.names(path) && (!path.exists() || link.read_link().is_ok_and(|target| target == name))
}

impl NextStart {
    pub(crate) fn commit(&self) -> &str {
        &self.start.commit
    }

    /// Makes a spare with all but its `setup`, and says where to run that.
    pub(crate) async fn check_out(self, rules: &Rules) -> Result<(Spare, Folder)> {
        let (worktree, Start { base, commit, .. }) = (self.repository.new_worktree(Purpose::Spare), self.start);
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
                    outline: Outline::default(),
                },
                folder,
            )),
            Err(error) => worktree.remove_with_home().await.and(Err(error)),
        }
    }
}

impl Spare {
    /// From now on nothing should change it.
    pub(crate) fn finish(&mut self, is_set_up: bool) {
        (self.set_up_at, self.outline) = (is_set_up.then(SystemTime::now), outline(&self.worktree));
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
            && self.outline == outline(&self.worktree)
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
        self.0.lock().take_if(|spare| {
            // A worktree that a card already has is at the link's target, where a new link would lead nowhere.
            card_of(&place.path).is_some() && spare.serves(head, &inputs) && link(&place.path, &spare.worktree).is_ok()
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
            // Attributes decide how every file is written, and a move rewrites only those that have changed.
            let compare = [
                "diff-tree",
                "-r",
                "--quiet",
                &self.commit,
                "HEAD",
                "--",
                ":(glob)**/.gitattributes",
            ];
            if git.ask(&compare).await?.is_some() {
                git.bytes(&["read-tree", "--reset", "-u", "HEAD"]).await?;
            } else {
                worktree.create(&branch.name).await?;
            }
        }
        Ok(self.set_up_at.is_some())
    }
}
