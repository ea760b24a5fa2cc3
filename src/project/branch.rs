//! A card's branch.

use std::path::PathBuf;

use super::error::Result;
use super::git::entries;
use super::index::as_path;
use super::names::branch_suffix;
use super::repository::Repository;
use crate::model::CardId;

const PREFIX: &str = "workboard/";
/// For a repository with a branch named `workboard`, below which git can make no other.
const OTHER_PREFIX: &str = "workboard-";

#[derive(Clone, Debug)]
pub(super) struct Branch {
    pub name: String,
    /// `None` if it does not exist.
    pub tip: Option<String>,
}

impl Branch {
    pub(super) fn reference(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    /// The part of its name that comes from its card's id.
    pub(super) fn suffix(&self) -> &str {
        self.name.get(PREFIX.len()..).unwrap_or_default()
    }
}

impl Repository {
    pub(super) async fn branch_of(&self, card: &CardId) -> Result<Branch> {
        let [usual, other] = [PREFIX, OTHER_PREFIX].map(|prefix| format!("{prefix}{}", branch_suffix(card)));
        // With brackets a pattern matches that name alone, and not the names below it.
        let in_the_way = ["refs/heads/workboar[d]", "refs/remotes/*/workboard"];
        let ours = [&usual, &other].map(|name| format!("refs/heads/{name}"));
        let found = self
            .branches(&[&ours[0], &ours[1], in_the_way[0], in_the_way[1]])
            .await?;
        let name = if found.is_empty() { &usual } else { &other }.clone();
        let existing = found
            .into_iter()
            .find(|branch| branch.name == usual || branch.name == other);
        Ok(existing.unwrap_or(Branch { name, tip: None }))
    }

    /// Every branch that is named like a card's. `options` narrow them, as they do for `git for-each-ref`.
    pub(super) async fn card_branches(&self, options: &[&str]) -> Result<Vec<Branch>> {
        let patterns = [PREFIX, OTHER_PREFIX].map(|prefix| format!("refs/heads/{prefix}*"));
        self.branches(&[options, &[&patterns[0], &patterns[1]]].concat()).await
    }

    async fn branches(&self, arguments: &[&str]) -> Result<Vec<Branch>> {
        let list = ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)"];
        let listed = self.git.text(&[&list, arguments].concat()).await?;
        let branch = |(tip, name): (&str, &str)| Branch {
            name: name.into(),
            tip: Some(tip.into()),
        };
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(branch)
            .collect())
    }

    /// Moves or makes the branch, unless someone else has moved it since it was read.
    pub(super) async fn set_branch(&self, branch: &mut Branch, commit: &str) -> Result<()> {
        if branch.tip.as_deref() != Some(commit) {
            let expected = branch.tip.as_deref().unwrap_or_default();
            self.git
                .bytes(&["update-ref", "--no-deref", &branch.reference(), commit, expected])
                .await?;
            branch.tip = Some(commit.to_owned());
        }
        Ok(())
    }

    /// Leaves a branch that is checked out anywhere, or has moved since it was read.
    pub(super) async fn delete_branch(&self, branch: &Branch) -> Result<()> {
        let reference = branch.reference();
        if let Some(tip) = &branch.tip
            && self.checkout_of(&reference).await?.is_none()
        {
            self.git
                .bytes(&["update-ref", "--no-deref", "-d", &reference, tip])
                .await?;
        }
        Ok(())
    }

    /// The work tree in which a branch is checked out.
    pub(super) async fn checkout_of(&self, reference: &str) -> Result<Option<PathBuf>> {
        let _worktrees = self.locks.lock(&self.git_folder).await;
        let listed = self.git.bytes(&["worktree", "list", "--porcelain", "-z"]).await?;
        let mut path = None;
        for line in entries(&listed) {
            path = line.strip_prefix(b"worktree ").or(path);
            if line.strip_prefix(b"branch ") == Some(reference.as_bytes()) {
                return Ok(path.map(|path| as_path(path).to_owned()));
            }
        }
        Ok(None)
    }
}
