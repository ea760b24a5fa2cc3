//! Committing what a worker left in its worktree.

use super::error::{ProjectError, Result, at};
use super::git::Git;
use super::staging::{LeftOut, stage_all};
use super::worktree::Worktree;
use crate::model::Commits;

/// The most of a diff that is kept. The branch has the rest.
const DIFF_BYTES: u64 = 512 * 1024;

pub(crate) struct Signature<'a> {
    pub author: &'a str,
    pub message: &'a str,
}

/// All that a card's branch changes, over all its attempts.
#[derive(Debug)]
pub(crate) struct Committed {
    pub commits: Commits,
    /// As in "2 files changed, 5 insertions(+)".
    pub summary: String,
    pub diff: String,
    pub left_out: Vec<LeftOut>,
}

impl Worktree {
    /// Commits the files as they are on the card's branch, whatever a worker may have checked out meanwhile.
    /// `began` is where the attempt started from. Doing this twice changes nothing more.
    pub(super) async fn freeze(&self, began: &Commits, signature: &Signature<'_>) -> Result<Committed> {
        if !self.path.is_dir() {
            return Err(ProjectError::WorktreeDeleted);
        }
        let (reference, is_registered) = (self.reference(), self.is_registered());
        let scratch = tempfile::tempdir().map_err(at(&self.path))?;
        let (git, index) = if is_registered {
            (self.git().await?, self.git_folder().join("index"))
        } else {
            (
                Git::open(&self.repository, &self.path).await?,
                scratch.path().join("index"),
            )
        };
        let git = git.with_variable("GIT_INDEX_FILE", &index);
        if !index.exists() {
            git.bytes(&["read-tree", &began.head]).await?;
        }
        let tip = git.commit(&reference).await?;
        if let Some(tip) = tip.as_ref().filter(|tip| **tip != began.head) {
            self.catch_up(&git, &began.head, tip).await?;
        }

        let left_out = stage_all(&git, &self.path).await?;
        let head = commit_index(&git, tip.as_ref().unwrap_or(&began.head), signature).await?;
        if tip.as_ref() != Some(&head) {
            let expected = tip.as_deref().unwrap_or_default();
            git.bytes(&["update-ref", "--no-deref", &reference, &head, expected])
                .await?;
        }
        if is_registered {
            git.bytes(&["symbolic-ref", "HEAD", &reference]).await?;
        }
        let (summary, diff) = compare(&git, &began.base, &head).await?;
        Ok(Committed {
            commits: Commits { head, ..began.clone() },
            summary,
            diff,
            left_out,
        })
    }
}

/// Returns `parent` itself if the index changes nothing.
async fn commit_index(git: &Git, parent: &str, signature: &Signature<'_>) -> Result<String> {
    let tree = git.text(&["write-tree"]).await?;
    if tree == git.text(&["rev-parse", &format!("{parent}^{{tree}}")]).await? {
        return Ok(parent.to_owned());
    }
    let git = git
        .clone()
        .with("user.name", signature.author)
        .with("user.email", "workboard@localhost");
    let message = signature.message.replace('\0', "");
    let made = git
        .run(
            &["commit-tree", "--no-gpg-sign", "-p", parent, &tree],
            message.as_bytes(),
            u64::MAX,
        )
        .await?;
    Ok(String::from_utf8_lossy(&made.bytes).trim().to_owned())
}

/// The summary and the diff.
async fn compare(git: &Git, base: &str, head: &str) -> Result<(String, String)> {
    let arguments = |form| {
        [
            "diff-tree",
            "-r",
            "-M",
            "--no-ext-diff",
            "--no-textconv",
            form,
            base,
            head,
        ]
    };
    let summary = Some(git.text(&arguments("--shortstat")).await?).filter(|summary| !summary.is_empty());
    let mut diff = git.run(&arguments("--patch"), &[], DIFF_BYTES).await?.bytes;
    if diff.len() as u64 == DIFF_BYTES {
        diff.truncate(diff.iter().rposition(|byte| *byte == b'\n').unwrap_or(0));
        diff.extend(b"\n[The rest of this diff is on the branch.]\n");
    }
    Ok((
        summary.unwrap_or_else(|| "no files changed".into()),
        String::from_utf8_lossy(&diff).into_owned(),
    ))
}
