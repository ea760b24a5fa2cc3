//! Committing what a worker left in its worktree, and comparing that with the base.

use super::diff::Diff;
use super::error::{ProjectError, Result, at};
use super::merging::{Signature, commit_tree};
use super::screening::{LeftOut, Screen};
use super::workspaces::Workspaces;
use crate::model::{CardId, Commits};

/// All that a card's branch changes, over all its attempts.
#[derive(Debug)]
pub(crate) struct Committed {
    pub commits: Commits,
    pub diff: Diff,
    pub left_out: Vec<LeftOut>,
}

impl Workspaces {
    /// Commits the files as they are on the card's branch, whatever a worker may have checked out meanwhile.
    /// `began` is where the attempt started from. Doing this twice changes nothing more.
    pub(crate) async fn freeze(
        &self,
        card: &CardId,
        began: &Commits,
        screen: &Screen<'_>,
        signature: &Signature<'_>,
    ) -> Result<Committed> {
        let worktree = self.worktree(self.repository(&began.project).await?, card);
        let repository = &worktree.repository;
        if !worktree.path.is_dir() {
            return Err(ProjectError::WorktreeDeleted);
        }
        let is_registered = worktree.is_registered();
        let scratch = tempfile::tempdir().map_err(at(&worktree.path))?;
        let (git, index) = if is_registered {
            (worktree.git().await?, worktree.git_folder().join("index"))
        } else {
            (
                repository.git_on(&repository.git_folder, &worktree.path).await?,
                scratch.path().join("index"),
            )
        };
        let git = git.with_variable("GIT_INDEX_FILE", &index);
        if !index.exists() {
            git.bytes(&["read-tree", &began.head]).await?;
        }
        let mut branch = repository.branch_of(card).await?;
        let parent = branch.tip.clone().unwrap_or(began.head.clone());
        worktree.catch_up(&git, &began.head, &parent).await?;

        let (left_out, before) =
            tokio::try_join!(worktree.stage_all(&git, &parent, screen), repository.tree_of(&parent))?;
        let head = match git.text(&["write-tree"]).await? {
            tree if tree == before => parent,
            tree => commit_tree(&git, &tree, &[&parent], signature).await?,
        };
        let record = async {
            repository.set_branch(&mut branch, &head).await?;
            if is_registered && !worktree.is_on(&branch) {
                git.bytes(&["symbolic-ref", "HEAD", &branch.reference()]).await?;
            }
            Ok(())
        };
        let (diff, ()) = tokio::try_join!(repository.diff(&began.base, &head), record)?;
        Ok(Committed {
            commits: Commits { head, ..began.clone() },
            diff,
            left_out,
        })
    }

    /// What is new since the commit that was `reviewed`, without what the base brought meanwhile.
    pub(crate) async fn new_since(&self, reviewed: &str, frozen: &Commits) -> Result<Diff> {
        let repository = self.repository(&frozen.project).await?;
        let seen = if repository.git.is_in(&frozen.base, reviewed).await? {
            reviewed.to_owned()
        } else {
            repository.merge(reviewed, &frozen.base).await?.tree
        };
        repository.diff(&seen, &frozen.head).await
    }

    /// Takes whatever a check wrote out of the card's worktree, so that the next attempt does not commit it.
    pub(crate) async fn restore(&self, card: &CardId, frozen: &Commits) -> Result<()> {
        self.worktree(self.repository(&frozen.project).await?, card)
            .restore(&frozen.head)
            .await
    }

    /// Whether the card's branch is still at `frozen.head`. A repository that this host lacks has nothing to contradict
    /// that.
    pub(crate) async fn is_unmoved(&self, card: &CardId, frozen: &Commits) -> Result<bool> {
        if !self.has_repository(&frozen.project) {
            return Ok(true);
        }
        let repository = self.repository(&frozen.project).await?;
        if let Some(tip) = repository.branch_of(card).await?.tip {
            return Ok(tip == frozen.head);
        }
        // A branch that has landed, or is empty, may have been cleared away.
        let holders = repository
            .git
            .text(&["for-each-ref", "--count=1", "--contains", &frozen.head])
            .await;
        Ok(holders.is_ok_and(|holders| !holders.is_empty()))
    }
}
