//! A worktree that is made and set up before any card needs it.
//!
//! `setup` may write its own path into what it makes, so a spare is never moved. The card that takes it gets a link to
//! it, in the place where its own worktree would be.

use std::collections::HashSet;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::base::Start;
use super::branch::Branch;
use super::detached::Purpose;
use super::error::Result;
use super::folder::{Folder, list};
use super::inputs::Inputs;
use super::names::{card_of, folder_name};
use super::racy::{Stamp, stamp_of};
use super::repository::Repository;
use super::resetting::Origin;
use super::rules::Rules;
use super::source::Checkout;
use super::workspaces::Workspaces;
use super::worktree::Worktree;
use crate::model::CardId;

/// What `setup` installs can change with no commit, as when a version is not pinned.
const LONGEST_AGE: Duration = Duration::from_secs(24 * 60 * 60);

/// Holds one spare at most.
#[derive(Default)]
pub(crate) struct SpareSlot {
    spare: Mutex<Option<Spare>>,
    /// What starts have moved out of their way, and not waited to delete. It is locked while a start fills one.
    bins: tokio::sync::Mutex<Vec<Worktree>>,
}

pub(crate) struct Spare {
    worktree: Worktree,
    origin: Origin,
    /// Of its git folder, before `setup`. Git changes nothing there without making a lock file.
    git_stamp: Option<Stamp>,
    inputs: Inputs,
    /// By the wall clock, which goes on while a laptop sleeps.
    set_up_at: Option<SystemTime>,
    outline: Outline,
}

type Outline = (String, HashSet<(PathBuf, SystemTime)>);

/// What a card would start from now.
pub(crate) struct NextStart {
    repository: Repository,
    start: Start,
    inputs: Inputs,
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
        if let Some(taken) = spares.find(|it| it.is_ready() && it.is_on(branch)) {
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

fn git_stamp(worktree: &Worktree) -> Option<Stamp> {
    worktree.git_folder().metadata().ok().as_ref().map(stamp_of)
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

    /// Makes a spare with all but its `setup`, out of the `stale` one if it can, and says where to run that.
    pub(crate) async fn check_out(self, stale: Option<Spare>, rules: &Rules) -> Result<(Spare, Folder)> {
        let (new, Start { base, commit, .. }) = (self.repository.new_worktree(Purpose::Spare), self.start);
        let (worktree, origin) = match stale {
            Some(stale) if stale.can_be_reset(&self.inputs) => {
                (self.repository.worktree_at(stale.worktree.path), Some(stale.origin))
            }
            Some(stale) => stale.remove().await.map(|()| (new, None))?,
            None => (new, None),
        };
        let made = async {
            if let Some(origin) = origin {
                let (git, bin) = (worktree.git().await?, self.repository.new_worktree(Purpose::Spare));
                git.bytes(&["update-ref", "--no-deref", "HEAD", &commit]).await?;
                worktree.open_bin(&bin)?;
                let reset = worktree.reset(&origin, &commit, &bin).await;
                bin.remove_with_home().await.and(reset)?;
            } else {
                worktree.create(&commit).await?;
            }
            worktree.furnish(&base, &commit, rules).await?;
            let untouched = worktree.untouched(worktree.git().await?)?;
            let at = Some(untouched.at);
            untouched.date_index_later();
            Ok((at, worktree.folder(&self.inputs.layout.subfolder, worktree.home())?))
        };
        match made.await {
            Ok((at, folder)) => Ok((
                Spare {
                    git_stamp: git_stamp(&worktree),
                    worktree,
                    origin: Origin { commit, at },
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
        if self.git_stamp != git_stamp(&self.worktree) {
            self.origin.at = None;
        }
    }

    pub(crate) async fn remove(self) -> Result<()> {
        self.worktree.remove_with_home().await
    }

    fn can_be_reset(&self, inputs: &Inputs) -> bool {
        self.inputs.layout == inputs.layout && self.outline == outline(&self.worktree) && self.worktree.is_registered()
    }

    /// Whether `copy` and `setup` would give what they gave.
    fn is_current(&self, commit: &str, inputs: &Inputs) -> bool {
        let is_young = |at: SystemTime| at.elapsed().is_ok_and(|age| age < LONGEST_AGE);
        self.origin.commit == commit && self.inputs.copied == inputs.copied && self.set_up_at.is_none_or(is_young)
    }
}

/// How a card found the spare that it took.
#[derive(PartialEq)]
pub(super) enum Taken {
    /// Just as the card needs it, `setup` and all.
    Current,
    Reset,
}

impl SpareSlot {
    /// Whether its spare is as one made now would be.
    pub(crate) fn is_fresh(&self, next: &NextStart) -> bool {
        let spare = self.spare.lock();
        (spare.as_ref()).is_some_and(|it| it.is_current(next.commit(), &next.inputs) && it.can_be_reset(&next.inputs))
    }

    pub(crate) fn replace(&self, spare: Option<Spare>) -> Option<Spare> {
        std::mem::replace(&mut self.spare.lock(), spare)
    }

    pub(crate) async fn empty_bins(&self) -> Result<()> {
        loop {
            let Some(bin) = self.bins.lock().await.pop() else {
                return Ok(());
            };
            bin.remove_with_home().await?;
        }
    }

    /// Makes the spare a card's, with its home at `storage`, if it can serve and nothing is in the card's `place` yet.
    pub(super) async fn hand_over(
        &self,
        place: &Worktree,
        checkout: &Checkout,
        branch: &Branch,
        storage: &Path,
        rules: &Rules,
    ) -> Result<Option<Taken>> {
        // A worktree that a card already has is at the link's target, where a new link would lead nowhere.
        if self.spare.lock().is_none() || card_of(&place.path).is_none() {
            return Ok(None);
        }
        let mut bins = self.bins.lock().await;
        let inputs = Inputs::now(&place.repository, checkout, rules);
        let take = |spare: &mut Spare| spare.can_be_reset(&inputs) && link(&place.path, &spare.worktree).is_ok();
        let Some(spare) = self.spare.lock().take_if(take) else {
            return Ok(None);
        };
        let worktree = place.repository.worktree_at(spare.worktree.path.clone());
        // A `stop` can end this at any wait, so everything is given an owner before the next one.
        let bin = if spare.is_current(branch.tip.as_deref().unwrap_or_default(), &inputs) {
            worktree.move_home(storage)?;
            None
        } else {
            let bin = bins.push_mut(place.repository.new_worktree(Purpose::Spare));
            worktree.open_bin(bin)?;
            Some(bin)
        };
        let git = worktree.git().await?;
        git.bytes(&["symbolic-ref", "HEAD", &branch.reference()]).await?;
        let Some(bin) = bin else {
            return Ok(Some(Taken::Current));
        };
        worktree.reset(&spare.origin, &branch.name, bin).await?;
        Ok(Some(Taken::Reset))
    }
}
