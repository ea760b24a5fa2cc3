//! The git side of landing: merging an approved commit with the base, and moving the base to the result.
//!
//! The result is always a merge commit. So the base holds the approved commit exactly when the card has landed, and
//! after a crash git alone says whether it has.

use std::path::PathBuf;

use super::base::{Base, Tips};
use super::detached::Purpose;
use super::error::{ProjectError, Result};
use super::folder::Folder;
use super::repository::Repository;
use super::rules::Rules;
use super::source::Source;
use super::workspaces::Workspaces;
use crate::model::{Card, CardId, Commits, Land, Millis, SECOND};

/// One card's way onto its base.
pub(crate) struct Route<'a> {
    pub(super) repository: Repository,
    pub(super) base: Base,
    pub(super) card: CardId,
    pub(super) approved: &'a Commits,
    subfolder: PathBuf,
    rules: &'a Rules,
    land: Land,
}

pub(crate) enum Proposal {
    /// The base has the approved commit already, since this commit.
    Landed {
        commit: String,
        at: Millis,
    },
    /// The work adds nothing to the base.
    Empty,
    Conflict(Vec<String>),
    /// These files still have the markers of an earlier conflict.
    Unresolved(Vec<String>),
    Ready(Candidate),
}

/// A commit that the base could move to.
pub(crate) struct Candidate {
    pub commit: String,
    /// Where the base stood.
    pub onto: String,
}

impl Workspaces {
    pub(crate) async fn route<'a>(
        &self,
        card: &Card,
        approved: &'a Commits,
        rules: &'a Rules,
        land: Land,
    ) -> Result<Route<'a>> {
        let checkout = match Source::of(card, rules.workspace.as_deref()).await? {
            Source::Checkout(checkout)
                if checkout.operators.is_some() && Repository::name_of(&checkout.git_folder) == approved.project =>
            {
                checkout
            }
            _ => return Err(ProjectError::OtherRepository),
        };
        let repository = self.register(&checkout).await?;
        let base = repository.base(rules.base.as_deref(), true).await?;
        if base.branch == "HEAD" {
            return Err(ProjectError::NoBase);
        }
        Ok(Route {
            repository,
            base,
            card: card.id.clone(),
            approved,
            subfolder: checkout.subfolder,
            rules,
            land,
        })
    }
}

impl Route<'_> {
    /// The branch that is landed on, as in `main` or `origin/main`.
    pub(crate) fn target(&self) -> String {
        match &self.base.upstream {
            Some(upstream) if self.land != Land::Merge => upstream.name(),
            _ => self.base.branch.clone(),
        }
    }

    /// Fetches the base, and returns where it stands.
    pub(crate) async fn tip(&self) -> Result<String> {
        let (repository, base) = (&self.repository, &self.base);
        let fetched = repository.fetch(base).await;
        if self.land != Land::Merge {
            fetched?;
            return repository.start_of(base, Some(self.land)).await;
        }
        // A local merge needs no remote, and must keep the local branch's own commits.
        match repository.tips(base).await? {
            Tips {
                local: Some(local),
                upstream: Some(upstream),
            } if repository.git.is_in(&local, &upstream).await? => Ok(upstream),
            Tips { local, upstream } => local
                .or(upstream)
                .ok_or_else(|| ProjectError::NoSuchBranch(base.branch.clone())),
        }
    }

    /// Merges the approved commit into `onto`, as a commit with `message` that no branch has yet.
    pub(crate) async fn propose(&self, onto: String, message: &str) -> Result<Proposal> {
        let (repository, git, Commits { base, head, .. }) = (&self.repository, &self.repository.git, self.approved);
        if head == base {
            return Ok(Proposal::Empty);
        }
        let (has_landed, has_start) = tokio::try_join!(git.is_in(head, &onto), git.is_in(base, &onto))?;
        if has_landed {
            let commit = self.commit_that_brought(&onto).await?;
            let seconds = git
                .text(&[
                    "rev-list",
                    "--max-count=1",
                    "--no-commit-header",
                    "--format=%ct",
                    &commit,
                ])
                .await?;
            return Ok(Proposal::Landed {
                commit,
                at: seconds.parse::<Millis>().unwrap_or(0).saturating_mul(SECOND),
            });
        }
        if !has_start {
            let diverged = repository
                .divergence(&self.base)
                .await?
                .filter(|_| self.land == Land::Merge);
            return Err(diverged.unwrap_or(ProjectError::BaseLacksStart(self.target())));
        }
        let (merged, before, diff) = tokio::try_join!(
            repository.merge(&onto, head),
            repository.tree_of(&onto),
            repository.diff(base, head)
        )?;
        if !diff.unresolved.is_empty() {
            return Ok(Proposal::Unresolved(diff.unresolved));
        }
        if !merged.conflicts.is_empty() {
            return Ok(Proposal::Conflict(merged.conflicts));
        }
        if merged.tree == before {
            return Ok(Proposal::Empty);
        }
        let commit = ["commit-tree", "--no-gpg-sign", &merged.tree, "-p", &onto, "-p", head];
        let commit = git.run(&commit, message.replace('\0', "").as_bytes()).await?.text();
        Ok(Proposal::Ready(Candidate { commit, onto }))
    }

    /// The commit on the base's first-parent line that merged the approved one.
    async fn commit_that_brought(&self, onto: &str) -> Result<String> {
        let (git, head) = (&self.repository.git, &self.approved.head);
        let range = format!("{head}..{onto}");
        let line = git.text(&["rev-list", "--first-parent", "--parents", &range]).await?;
        let brings_it = |entry: &&str| entry.split(' ').skip(2).any(|parent| parent == head);
        // Someone who merged it by hand may have made no such commit.
        Ok(line
            .lines()
            .find(brings_it)
            .and_then(|entry| entry.split(' ').next())
            .unwrap_or(head)
            .to_owned())
    }

    /// Checks the candidate out in a new worktree, with a new home. [`Workspaces::remove_landings`] removes both.
    pub(crate) async fn check_out(&self, candidate: &Candidate) -> Result<Folder> {
        let worktree = self.repository.new_worktree(Purpose::Landing);
        worktree.create(&candidate.commit).await?;
        worktree.furnish(&self.base, &candidate.onto, self.rules).await?;
        worktree.folder(&self.subfolder, worktree.home())
    }

    /// Moves the base to the candidate. It fails, and forces nothing, if the base has gone elsewhere meanwhile.
    pub(crate) async fn advance(&self, candidate: &Candidate) -> Result<()> {
        if self.land != Land::Merge {
            let upstream = self
                .base
                .upstream
                .as_ref()
                .ok_or_else(|| ProjectError::NoUpstream(self.target()))?;
            return self.push(&upstream.remote, &candidate.commit, &upstream.branch).await;
        }
        let (git, reference) = (&self.repository.git, self.base.reference());
        let Some(checkout) = self.repository.checkout_of(&reference).await? else {
            // Unlike `update-ref`, this refuses a branch that is being rebased.
            let refspec = format!("{}:{reference}", candidate.commit);
            git.bytes(&[
                "fetch",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                ".",
                &refspec,
            ])
            .await?;
            return Ok(());
        };
        let merge = [
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-verify-signatures",
            &candidate.commit,
        ];
        let git = git
            .clone()
            .in_folder(&checkout)
            .with(&format!("branch.{}.mergeOptions", self.base.branch), "");
        git.bytes(&merge)
            .await
            .map(drop)
            .map_err(|cause| ProjectError::CheckoutInTheWay { checkout, cause })
    }

    pub(super) async fn push(&self, remote: &str, commit: &str, branch: &str) -> Result<()> {
        let repository = &self.repository;
        if repository.uses_lfs() && repository.git_folder.join("lfs/objects").exists() {
            // A hook would do this, and we run none.
            repository
                .git_without_files()
                .bytes(&["lfs", "push", remote, commit])
                .await?;
        }
        let refspec = format!("{commit}:refs/heads/{branch}");
        let options = ["--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
        repository
            .git
            .bytes(&[&["push"], &options[..], &["--", remote, &refspec]].concat())
            .await?;
        Ok(())
    }
}
