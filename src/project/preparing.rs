//! Getting a card's workspace ready for a worker.
//!
//! At every start the card's branch takes in the fetched base and its parents' unlanded work. So one rule serves a first
//! start, a retry, and a card that its landing sent back. A conflict is committed with its markers, for the agent to resolve.

use std::fs;
use std::path::PathBuf;

use super::branch::Branch;
use super::error::{ProjectError, Result, at};
use super::folder::{Folder, remove_folder, scratch, whole};
use super::merging::{Signature, commit_tree};
use super::names::folder_name;
use super::repository::Repository;
use super::rules::Rules;
use super::source::{Checkout, Source, of_workspace};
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
    mark: PathBuf,
}

impl NewWorktree {
    pub fn mark_ready(self) -> Result<()> {
        fs::remove_file(&self.mark).map_err(at(&self.mark))
    }
}

/// What a card's workspace should go on from.
pub(crate) struct Earlier {
    /// Each with the commit of its that was approved, if one was.
    pub parents: Vec<(CardId, Option<String>)>,
    /// Where the card's last attempt left its branch.
    pub commits: Option<Commits>,
}

/// A commit that the card's branch must hold.
struct Ingredient {
    name: String,
    commit: String,
    is_approved: bool,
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
    pub async fn prepare(&self, card: &Card, earlier: &Earlier, rules: &Rules) -> Result<Place> {
        let _card = self.locks.lock(&self.storage(&card.id)).await;
        let place = match Source::of(card, rules.workspace.as_deref()).await? {
            Source::Scratch => self.scratch(&card.id)?,
            Source::Folder(path) => Place::plain(whole(path, self.storage(&card.id))),
            Source::Checkout(checkout) => self.prepare_worktree(&card.id, earlier, &checkout, rules).await?,
        };
        self.kept.lock().remove(&place.folder.root);
        Ok(place)
    }

    /// The workspace that an earlier process prepared, as it is. `None` if no worker can have been in it.
    pub async fn find(&self, card: &Card, last: Option<&Commits>, rules: &Rules) -> Result<Option<Place>> {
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
    ) -> Result<Place> {
        let worktree = self.worktree(self.register(checkout).await?, card);
        let (repository, project) = (&worktree.repository, worktree.repository.name());
        let is_trusted = repository.checkout.is_some();
        let mut warnings = Vec::new();

        let base = repository
            .base(rules.base.as_deref().filter(|_| is_trusted), true)
            .await?;
        let (fetched, branch) = tokio::join!(repository.fetch(&base), repository.branch_of(card));
        let start = match (
            repository.start_of(&base, rules.land.filter(|_| is_trusted)).await,
            fetched,
        ) {
            (Ok(start), Ok(())) => start,
            (Ok(start), Err(error)) => {
                warnings.push(format!(
                    "It started from {} as last fetched, which may be out of date: {error}",
                    base.branch
                ));
                start
            }
            (Err(error), Ok(())) | (Err(_), Err(error)) => {
                return Err(if is_trusted { of_workspace(error) } else { error });
            }
        };
        let wanted = ingredients(
            repository,
            Ingredient {
                name: base.branch.clone(),
                commit: start.clone(),
                is_approved: is_trusted,
            },
            checkout,
            earlier,
            rules,
        )
        .await?;

        let mut branch = branch?;
        let last = match earlier.commits.as_ref().filter(|last| last.project == project) {
            Some(last) => repository.git.commit(&last.head).await?,
            None => None,
        };
        if branch.tip.is_none() && last.is_none() && earlier.commits.as_ref().is_some_and(|last| last.head != last.base)
        {
            warnings.push("This repository does not have the card's earlier commits, so it starts afresh.".to_owned());
        }
        let tip = branch.tip.clone().or(last.clone()).unwrap_or(wanted[0].commit.clone());
        let (mut head, mut conflicts) = take_in(repository, &tip, &wanted, &mut warnings).await?;

        let mut new = None;
        if worktree.is_ready() && worktree.git_folder().join("index").exists() {
            let files_at = last.as_ref().unwrap_or(&tip);
            if let Err(error) = worktree.advance(&mut branch, files_at, &tip, &head).await? {
                warnings.push(format!(
                    "The latest {} could not be merged into its worktree. {error}",
                    base.branch
                ));
                (head, conflicts) = (tip.clone(), Vec::new());
            }
        } else {
            if branch.tip.is_some()
                && let Some(elsewhere) = repository
                    .checkout_of(&branch.reference())
                    .await?
                    .filter(|path| *path != worktree.path)
            {
                return Err(ProjectError::CheckedOutElsewhere(elsewhere));
            }
            // `setup` may get the public network, so it must not find what a worker left in its home.
            remove_folder(&self.storage(card)).await?;
            repository.set_branch(&mut branch, &head).await?;
            if let Some(aside) = worktree.create(&branch.name).await? {
                warnings.push(format!(
                    "Git had forgotten its worktree, so the files are kept in {}.",
                    aside.display()
                ));
            }
            warnings.extend(worktree.copy_files(&worktree.git().await?, rules).await?);
            let is_approved = conflicts.is_empty()
                && wanted.iter().all(|ingredient| ingredient.is_approved)
                && has_no_work_of_its_own(repository, &tip, &wanted).await?;
            new = Some(NewWorktree {
                is_approved,
                mark: worktree.unfinished_mark(),
            });
        }
        let remote = base.upstream.as_ref().map(|upstream| upstream.remote.as_str());
        if let Err(error) = worktree.fill_submodules(&worktree.git().await?, &start, remote).await {
            warnings.push(error.to_string());
        }

        let counted_from = &wanted[0].commit;
        let base = repository
            .fork_point(counted_from, &head)
            .await?
            .unwrap_or(counted_from.clone());
        Ok(Place {
            folder: worktree.folder(&checkout.subfolder, self.storage(card))?,
            has_taken_commits: new.is_none() && head != tip,
            branch: Some((branch.name, Commits { project, base, head })),
            new,
            conflicts,
            warnings,
        })
    }
}

impl Worktree {
    /// Moves the branch from `tip` to `head`, and the files with it. The inner error says why both stay at `tip`.
    async fn advance(&self, branch: &mut Branch, files_at: &str, tip: &str, head: &str) -> Result<Result<()>> {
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

/// The first is what the card's changes are counted from.
async fn ingredients(
    repository: &Repository,
    base: Ingredient,
    checkout: &Checkout,
    earlier: &Earlier,
    rules: &Rules,
) -> Result<Vec<Ingredient>> {
    let mut wanted = vec![base];
    if let Some(name) = checkout.start.clone().filter(|name| *name != wanted[0].name) {
        let commit = repository
            .git
            .commit(&name)
            .await?
            .ok_or_else(|| ProjectError::NoSuchBranch(name.clone()))?;
        // Work that lands is always counted from the base, since all that it adds there must be reviewed.
        wanted.retain(|_| rules.land.is_some());
        wanted.push(Ingredient {
            name,
            commit,
            is_approved: false,
        });
    }
    for (parent, approved) in &earlier.parents {
        if let Branch { name, tip: Some(commit) } = repository.branch_of(parent).await?
            // If git cannot tell, merging it is tried.
            && !repository.has_all_of(&wanted[0].commit, &commit).await.unwrap_or(false)
        {
            wanted.push(Ingredient {
                name,
                is_approved: approved.as_ref() == Some(&commit),
                commit,
            });
        }
    }
    Ok(wanted)
}

/// Returns a commit that holds `tip` and all of `wanted`, and the files that conflict in it.
async fn take_in(
    repository: &Repository,
    tip: &str,
    wanted: &[Ingredient],
    warnings: &mut Vec<String>,
) -> Result<(String, Vec<String>)> {
    let (mut head, mut conflicts) = (tip.to_owned(), Vec::new());
    for Ingredient { name, commit, .. } in wanted {
        match repository.fork_point(&head, commit).await? {
            Some(fork) if fork == *commit => {}
            Some(fork) if fork == head => head.clone_from(commit),
            _ => match repository.merge(&head, commit).await {
                Ok(merged) => {
                    let how = if merged.conflicts.is_empty() {
                        ""
                    } else {
                        ", with conflicts"
                    };
                    let signature = Signature {
                        author: "workboard",
                        message: &format!("Merge {name}{how}\n"),
                    };
                    head = commit_tree(&repository.git, &merged.tree, &[&head, commit], &signature).await?;
                    conflicts.extend(merged.conflicts);
                }
                Err(error) => warnings.push(format!(
                    "It lacks the latest work of {name}, which could not be merged. {error}"
                )),
            },
        }
    }
    conflicts.sort_unstable();
    conflicts.dedup();
    Ok((head, conflicts))
}

/// Whether `tip` adds only merges to `wanted`, as after a start whose `setup` failed.
async fn has_no_work_of_its_own(repository: &Repository, tip: &str, wanted: &[Ingredient]) -> Result<bool> {
    if tip == wanted[0].commit {
        return Ok(true);
    }
    let mut arguments = vec!["rev-list", "--max-count=1", "--no-merges", tip, "--not"];
    arguments.extend(wanted.iter().map(|ingredient| ingredient.commit.as_str()));
    Ok(repository.git.text(&arguments).await?.is_empty())
}
