//! Whether a board's repository can do what its settings ask, for `doctor`.

use super::error::{ProjectError, Result};
use super::git::Git;
use super::rules::Rules;
use super::source::Checkout;
use super::workspaces::Workspaces;
use crate::model::Land;
use crate::sandbox::find_program;

/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: [u32; 2] = [2, 38];

impl Workspaces {
    /// Fetches the base, and says where cards would start. `None` if they get no worktree.
    pub(crate) async fn check(&self, rules: &Rules) -> Result<Option<String>> {
        let Some((workspace, checkout)) = rules.workspace.as_ref().zip(Checkout::configured(rules).await?) else {
            return Ok(None);
        };
        let version = Git::around(workspace).text(&["version"]).await?;
        let numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
        if numbers.take(2).lt(OLDEST_GIT) {
            return Err(ProjectError::OldGit(version));
        }
        let repository = self.register(&checkout).await?;
        let base = repository.base(rules.base.as_deref(), true).await?;
        repository.fetch(&base).await?;
        let commit = repository.start_of(&base, rules.land).await?;
        if rules.land == Some(Land::Merge) {
            repository.divergence(&base).await?.map_or(Ok(()), Err)?;
        }
        match rules.land {
            Some(_) if base.branch == "HEAD" => Err(ProjectError::NoBase),
            Some(Land::PullRequest) if find_program("gh").is_none() => Err(ProjectError::NoGh),
            _ => Ok(Some(format!(
                "cards start from {} at {commit:.7} in {}",
                base.branch,
                workspace.display()
            ))),
        }
    }
}
