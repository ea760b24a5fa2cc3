//! Finding out, for a reviewer, whether work merges into the base as it is now.

use super::base::Upstream;
use super::error::Result;
use super::repository::Repository;
use super::rules::Rules;
use super::workspaces::Workspaces;
use crate::model::{Commits, Land, TrialMerge};

const CONFLICTS_NAMED: usize = 10;

/// The base, just fetched.
pub(crate) struct Target {
    repository: Repository,
    /// As in `main` or `origin/main`.
    branch: String,
    commit: String,
}

impl Workspaces {
    pub(crate) async fn fetch_target(&self, project: &str, rules: &Rules) -> Result<Target> {
        let repository = self.repository(project).await?;
        let base = repository.base(rules.base.as_deref(), false).await?;
        // The answer names the commit that it is about, so it is true of an older one too.
        let _ = repository.fetch(&base).await;
        let commit = repository.start_of(&base, rules.land).await?;
        let is_local = rules.land.is_none_or(|land| land == Land::Merge)
            && repository.git.commit(&base.reference()).await?.as_ref() == Some(&commit);
        let upstream = base.upstream.as_ref().filter(|_| !is_local);
        Ok(Target {
            branch: upstream.map_or(base.branch.clone(), Upstream::name),
            repository,
            commit,
        })
    }
}

impl Target {
    pub(crate) async fn try_merge(self, frozen: &Commits) -> Result<TrialMerge> {
        let Self {
            repository,
            branch,
            commit,
        } = self;
        let mut conflicts = Vec::new();
        if commit != frozen.base {
            conflicts = repository.merge(&commit, &frozen.head).await?.conflicts;
            conflicts.truncate(CONFLICTS_NAMED);
        }
        Ok(TrialMerge {
            branch,
            commit,
            conflicts,
        })
    }
}
