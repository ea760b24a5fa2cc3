//! Clearing away the folders and branches of finished cards, where nothing would be lost.

use std::fs;
use std::path::{Path, PathBuf};

use super::detached::Purpose;
use super::error::{Result, at};
use super::folder::{list, remove_folder, remove_if_unused};
use super::git::entries;
use super::index::{Index, as_path};
use super::names::{card_of, folder_name, id_start};
use super::repository::Repository;
use super::workspaces::{HOMES, SCRATCH, Workspaces};
use super::worktree::{UNFINISHED, Worktree};
use crate::model::CardId;

/// What tidying asks of the board.
pub(crate) trait Cards: Sync {
    /// If the card is done, archived or deleted, and has no worker: the paths of the artifacts that it has no copy of.
    fn finished(&self, card: &CardId) -> Option<Vec<PathBuf>>;
    /// The one card whose id begins so.
    fn starting_with(&self, start: &str) -> Option<CardId>;
    /// Every base that a board names.
    fn bases(&self) -> Vec<String>;
}

/// Something of a finished card that stays.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Kept {
    #[error("{} is kept, since {} is not committed", folder.display(), file.display())]
    Uncommitted { folder: PathBuf, file: PathBuf },
    #[error("{} is kept, since its card's artifact {} is only there", folder.display(), file.display())]
    Artifact { folder: PathBuf, file: PathBuf },
    #[error("{} is kept, since git no longer knows it and its files may be the only copy", .0.display())]
    Forgotten(PathBuf),
    #[error("{} is kept, since the link from its card is gone and its files may be the only copy", .0.display())]
    Unlinked(PathBuf),
    #[error("{} is kept, since a worker left files in it", .0.display())]
    Scratch(PathBuf),
    #[error("the branch {branch} in {} is kept, since the base lacks its work", repository.display())]
    Unlanded { branch: String, repository: PathBuf },
}

impl Workspaces {
    pub(crate) async fn tidy(&self, cards: &impl Cards) {
        for path in [SCRATCH, HOMES].iter().flat_map(|name| list(&self.root.join(name))) {
            let Some(card) = card_of(&path) else { continue };
            let _card = self.locks.lock(&self.storage(&card)).await;
            if self.kept.lock().contains(&path) || cards.finished(&card).is_none() {
                continue;
            }
            if path != self.storage(&card) {
                // This fails, as it should, as soon as it meets something that `scratch` did not make.
                let _ = remove_if_unused(&path);
            } else if let Err(cause) = remove_folder(&path).await {
                tracing::warn!("kept a finished card's home: {cause}");
            }
            self.kept.lock().extend(path.exists().then_some(path));
        }
        for folder in &self.repository_folders() {
            if let Err(cause) = self.tidy_repository(folder, cards).await {
                tracing::warn!(folder = %folder.display(), "could not tidy a repository: {cause}");
            }
        }
    }

    async fn tidy_repository(&self, folder: &Path, cards: &impl Cards) -> Result<()> {
        let repository = Repository::open(folder, &self.locks).await?;
        let bases = repository.all_bases(cards).await?;
        for card in list(folder).iter().filter_map(|path| card_of(path)) {
            let worktree = self.worktree(repository.clone(), &card);
            let _card = self.locks.lock(&self.storage(&card)).await;
            let Some(artifacts) = cards
                .finished(&card)
                .filter(|_| !self.kept.lock().contains(&worktree.path))
            else {
                continue;
            };
            if let Err(cause) = worktree.clear_away(&card, &artifacts, &bases).await {
                tracing::warn!(worktree = %worktree.path.display(), "kept a finished card's worktree: {cause}");
            }
            self.kept.lock().extend(worktree.path.exists().then_some(worktree.path));
        }
        // A branch that outlived its worktree may have been merged by hand since.
        let merged: Vec<_> = bases.iter().map(|base| format!("--merged={base}")).collect();
        if merged.is_empty() {
            return Ok(());
        }
        for branch in repository
            .card_branches(&Vec::from_iter(merged.iter().map(String::as_str)))
            .await?
        {
            let Some(card) = id_start(branch.suffix()).and_then(|start| cards.starting_with(&start)) else {
                continue;
            };
            let _card = self.locks.lock(&self.storage(&card)).await;
            if cards.finished(&card).is_some() {
                repository.delete_branch(&branch).await?;
            }
        }
        Ok(())
    }

    /// What tidying leaves, and why. It removes nothing.
    pub(crate) async fn kept(&self, cards: &impl Cards) -> Result<Vec<Kept>> {
        let is_finished = |path: &PathBuf| card_of(path).is_some_and(|card| cards.finished(&card).is_some());
        let scratch = list(&self.root.join(SCRATCH)).into_iter().filter(is_finished);
        let mut kept: Vec<_> = scratch.filter(|path| list(path).len() > 1).map(Kept::Scratch).collect();
        for folder in &self.repository_folders() {
            let repository = Repository::open(folder, &self.locks).await?;
            for path in list(folder) {
                if path
                    .extension()
                    .is_some_and(|ending| ending.as_encoded_bytes().starts_with(b"kept-"))
                {
                    kept.push(Kept::Forgotten(path));
                } else if let Some((card, artifacts)) =
                    card_of(&path).and_then(|card| Some((card.clone(), cards.finished(&card)?)))
                {
                    kept.extend(
                        self.worktree(repository.clone(), &card)
                            .reason_to_keep(&card, &artifacts)
                            .await?,
                    );
                }
            }
            let unlinked = Purpose::Spare.unlinked_in(folder).into_iter();
            let worked_in = unlinked.filter(|path| path.exists() && !path.with_extension(UNFINISHED).exists());
            kept.extend(worked_in.map(Kept::Unlinked));
            let unmerged: Vec<_> = repository
                .all_bases(cards)
                .await?
                .iter()
                .map(|base| format!("--no-merged={base}"))
                .collect();
            for branch in repository
                .card_branches(&Vec::from_iter(unmerged.iter().map(String::as_str)))
                .await?
            {
                let card = id_start(branch.suffix()).and_then(|start| cards.starting_with(&start));
                if card.is_some_and(|card| cards.finished(&card).is_some()) {
                    let repository = repository.checkout.clone().unwrap_or(repository.git_folder.clone());
                    kept.push(Kept::Unlanded {
                        branch: branch.name,
                        repository,
                    });
                }
            }
        }
        Ok(kept)
    }
}

impl Repository {
    /// The tips of the usual base and of each named one, here and as last fetched.
    async fn all_bases(&self, cards: &impl Cards) -> Result<Vec<String>> {
        let (named, mut commits) = (cards.bases(), Vec::new());
        for name in named
            .iter()
            .map(|name| Some(name.as_str()))
            .chain([None])
            .collect::<Vec<_>>()
        {
            let base = self.base(name, false).await?;
            // With nothing better the base is whatever is checked out, which is no safe place for anyone's commits.
            if base.branch != "HEAD" && !base.branch.starts_with("workboard") {
                let tips = self.tips(&base).await?;
                commits.extend(tips.local.into_iter().chain(tips.upstream));
            }
        }
        commits.sort_unstable();
        commits.dedup();
        Ok(commits)
    }
}

impl Worktree {
    async fn clear_away(&self, card: &CardId, artifacts: &[PathBuf], bases: &[String]) -> Result<()> {
        if self.reason_to_keep(card, artifacts).await?.is_some() {
            return Ok(());
        }
        self.remove().await?;
        let link = self.repository.folder.join(folder_name(card));
        if link.is_symlink() {
            fs::remove_file(&link).map_err(at(&link))?;
        }
        let branch = self.repository.branch_of(card).await?;
        for base in bases {
            if let Some(tip) = &branch.tip
                && self.repository.has_all_of(base, tip).await?
            {
                return self.repository.delete_branch(&branch).await;
            }
        }
        Ok(())
    }

    /// Ignored files do not keep a worktree, unless the card names one as an artifact.
    async fn reason_to_keep(&self, card: &CardId, artifacts: &[PathBuf]) -> Result<Option<Kept>> {
        let folder = self.path.clone();
        if self.unfinished_mark().exists() || !folder.exists() {
            return Ok(None);
        }
        let tip = self.repository.branch_of(card).await?.tip;
        let Some(tip) = tip.filter(|_| self.is_registered()) else {
            return Ok(Some(Kept::Forgotten(folder)));
        };
        let git = self.repository.git_on(&self.git_folder(), &self.path).await?;
        let (staged, others, index) = tokio::try_join!(
            async { git.bytes(&["diff-index", "-z", "--cached", "--name-only", &tip]).await },
            git.bytes(&["ls-files", "-z", "--modified", "--others", "--exclude-standard"]),
            Index::read(&git),
        )?;
        let mut changed = self.changes_in_submodules(&git, index.submodules()).await?;
        changed.extend(
            entries(&staged)
                .chain(entries(&others))
                .take(1)
                .map(|name| as_path(name).to_owned()),
        );
        if let Some(file) = changed.pop() {
            return Ok(Some(Kept::Uncommitted { folder, file }));
        }
        let ignored = git
            .bytes(&[
                "ls-files",
                "-z",
                "--others",
                "--ignored",
                "--exclude-standard",
                "--directory",
            ])
            .await?;
        // An artifact's path may be relative to a subfolder, so any ignored file that it could mean counts.
        let may_be = |artifact: &Path, ignored: &Path| {
            ignored
                .ancestors()
                .map(|from| self.path.join(from).join(artifact))
                .any(|meant| {
                    meant.exists()
                        && (meant.starts_with(self.path.join(ignored)) || self.path.join(ignored).starts_with(&meant))
                })
        };
        let is_ignored = |artifact: &&PathBuf| entries(&ignored).any(|name| may_be(artifact, as_path(name)));
        Ok(artifacts.iter().find(is_ignored).map(|file| Kept::Artifact {
            folder,
            file: file.clone(),
        }))
    }
}
