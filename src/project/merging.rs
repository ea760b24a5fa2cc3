//! Merging and committing, with no work tree.

use super::error::Result;
use super::git::{Git, entries};
use super::repository::Repository;
use crate::model::CardId;

pub(crate) struct Signature<'a> {
    pub author: &'a str,
    pub message: &'a str,
}

/// The line by which a commit names its card.
pub(crate) fn card_trailer(card: &CardId) -> String {
    format!("Workboard-Card: {card}")
}

pub(super) struct Merged {
    /// Conflicts are marked in its files, with the two commits' ids as labels.
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl Repository {
    pub(super) async fn merge(&self, ours: &str, theirs: &str) -> Result<Merged> {
        let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", ours, theirs];
        // The tree, then the files that conflict, then an empty entry and messages.
        let listed = self.git.run_or_one(&arguments, &[]).await?;
        let end = listed.windows(2).position(|pair| pair == [0, 0]);
        let mut names =
            entries(&listed[..end.unwrap_or(listed.len())]).map(|name| String::from_utf8_lossy(name).into_owned());
        let tree = match names.next() {
            Some(tree) => tree,
            // It failed, and exits with 1 for that too. This time its error is kept.
            None => self.git.text(&arguments).await?,
        };
        let mut conflicts: Vec<_> = names.collect();
        if conflicts.is_empty() && end.is_some() {
            // A folder that both sides renamed conflicts without any one file doing so.
            conflicts.push("a renamed folder".to_owned());
        }
        Ok(Merged { tree, conflicts })
    }

    pub(super) async fn tree_of(&self, commit: &str) -> Result<String> {
        Ok(self.git.text(&["rev-parse", &format!("{commit}^{{tree}}")]).await?)
    }

    pub(super) async fn fork_point(&self, one: &str, other: &str) -> Result<Option<String>> {
        if one == other {
            return Ok(Some(one.to_owned()));
        }
        Ok(self.git.ask(&["merge-base", one, other]).await?)
    }

    /// Whether `base` has all of `tip`'s changes, be it by a merge, a squash or there being none.
    pub(super) async fn has_all_of(&self, base: &str, tip: &str) -> Result<bool> {
        let Some(fork) = self.fork_point(base, tip).await? else {
            return Ok(false);
        };
        if fork == tip {
            return Ok(true);
        }
        let merged = self.merge(base, tip).await?;
        if merged.conflicts.is_empty() {
            return Ok(merged.tree == self.tree_of(base).await?);
        }
        // The base may have taken a squash and changed the same lines since. Then one of its commits has the same
        // patch.
        let signature = Signature {
            author: "workboard",
            message: "Squash",
        };
        let squash = commit_tree(&self.git, &format!("{tip}^{{tree}}"), &[&fork], &signature).await?;
        Ok(self.git.text(&["cherry", base, &squash]).await?.starts_with('-'))
    }
}

pub(super) async fn commit_tree(git: &Git, tree: &str, parents: &[&str], signature: &Signature<'_>) -> Result<String> {
    let git = git
        .clone()
        .with_variable("GIT_AUTHOR_NAME", signature.author)
        .with_variable("GIT_AUTHOR_EMAIL", "workboard@localhost");
    let mut arguments = vec!["commit-tree", "--no-gpg-sign", tree];
    arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
    Ok(git
        .run(&arguments, signature.message.replace('\0', "").as_bytes())
        .await?
        .text())
}
