//! The branch that cards start from and land on, here and on its remote.

use std::time::Duration;

use tokio::time::timeout;

use super::error::{GitError, ProjectError, Result};
use super::repository::Repository;
use super::rules::Rules;
use super::source::of_workspace;
use crate::model::Land;

/// A start waits this long for a remote before it goes on with what was fetched last.
const FETCH_TIME: Duration = Duration::from_secs(60);
const USUAL_BRANCHES: [&str; 2] = ["main", "master"];

#[derive(Clone, Debug)]
pub(super) struct Base {
    /// `HEAD` if no branch is checked out and none has a usual name.
    pub branch: String,
    pub upstream: Option<Upstream>,
}

#[derive(Clone, Debug)]
pub(super) struct Upstream {
    pub remote: String,
    pub branch: String,
}

/// The commit that a card starts from now.
pub(super) struct Start {
    pub base: Base,
    pub commit: String,
    pub warnings: Vec<String>,
}

/// Where the base stands.
pub(super) struct Tips {
    pub local: Option<String>,
    pub upstream: Option<String>,
}

impl Upstream {
    /// As in `origin/main`.
    pub(super) fn name(&self) -> String {
        format!("{}/{}", self.remote, self.branch)
    }

    pub(super) fn reference(&self) -> String {
        format!("refs/remotes/{}", self.name())
    }
}

impl Base {
    pub(super) fn remote(&self) -> Option<&str> {
        self.upstream.as_ref().map(|upstream| upstream.remote.as_str())
    }

    pub(super) fn reference(&self) -> String {
        match self.branch.as_str() {
            "HEAD" => self.branch.clone(),
            branch => format!("refs/heads/{branch}"),
        }
    }
}

impl Repository {
    /// `named` is the board's `base`. If the remote's default branch is not known here, `may_ask` lets the remote be asked.
    pub(super) async fn base(&self, named: Option<&str>, may_ask: bool) -> Result<Base> {
        let branch = match named {
            Some(named) => named.to_owned(),
            None => self.usual_branch(may_ask).await?,
        };
        let of_branch = |key| self.setting(&format!("branch.{branch}.{key}"));
        let remote = of_branch("remote").filter(|remote| self.remotes().contains(remote));
        let theirs = remote
            .and(of_branch("merge"))
            .and_then(|name| name.strip_prefix("refs/heads/"));
        let upstream = remote
            .or_else(|| self.usual_remote())
            .filter(|_| branch != "HEAD")
            .map(|remote| Upstream {
                remote: remote.to_owned(),
                branch: theirs.unwrap_or(&branch).to_owned(),
            });
        Ok(Base { branch, upstream })
    }

    fn usual_remote(&self) -> Option<&str> {
        match self.remotes()[..] {
            [only] => Some(only),
            ref several => several.contains(&"origin").then_some("origin"),
        }
    }

    async fn usual_branch(&self, may_ask: bool) -> Result<String> {
        let remote = self.usual_remote();
        if let Some(remote) = remote
            && let Some(branch) = self.default_branch(remote, may_ask).await?
        {
            return Ok(branch);
        }
        for branch in USUAL_BRANCHES {
            let upstream = remote.map(|remote| format!("refs/remotes/{remote}/{branch}"));
            for reference in [format!("refs/heads/{branch}")].into_iter().chain(upstream) {
                if self.git.commit(&reference).await?.is_some() {
                    return Ok(branch.to_owned());
                }
            }
        }
        let head = self.git.ask(&["symbolic-ref", "--quiet", "HEAD"]).await?;
        Ok(head
            .as_deref()
            .and_then(|head| head.strip_prefix("refs/heads/"))
            .unwrap_or("HEAD")
            .to_owned())
    }

    async fn default_branch(&self, remote: &str, may_ask: bool) -> Result<Option<String>> {
        let (head, folder) = (format!("refs/remotes/{remote}/HEAD"), format!("refs/remotes/{remote}/"));
        if let Some(known) = self.git.ask(&["symbolic-ref", "--quiet", &head]).await? {
            return Ok(known.strip_prefix(&folder).map(str::to_owned));
        }
        if !may_ask || self.checkout.is_none() {
            return Ok(None);
        }
        // A remote that does not answer fails the fetch too, and that is reported.
        let git = self.git.clone().within(FETCH_TIME);
        let listed = git
            .text(&["ls-remote", "--symref", "--", remote, "HEAD"])
            .await
            .unwrap_or_default();
        let branch = listed
            .lines()
            .find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        if let Some(branch) = branch {
            // A clone records the same. If this fails, the remote is only asked again.
            let _ = git.bytes(&["symbolic-ref", &head, &format!("{folder}{branch}")]).await;
        }
        Ok(branch.map(str::to_owned))
    }

    /// Cards that start together share one fetch.
    pub(super) async fn fetch(&self, base: &Base) -> Result<()> {
        let Some(upstream) = base.upstream.as_ref().filter(|_| self.checkout.is_some()) else {
            return Ok(());
        };
        let fetch = async {
            let refspec = format!("+refs/heads/{}:{}", upstream.branch, upstream.reference());
            let options = [
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
            ];
            let arguments = [&["fetch"], &options[..], &["--", &upstream.remote, &refspec]].concat();
            match self.git.bytes(&arguments).await {
                // The branch has never been pushed, so there is nothing to miss.
                Err(GitError::Failed { said, .. })
                    if said.contains("couldn't find remote ref")
                        && matches!(self.git.commit(&upstream.reference()).await, Ok(None)) =>
                {
                    Ok(())
                }
                fetched => fetched.map(drop).map_err(|error| error.to_string()),
            }
        };
        // The wait for another's fetch counts too.
        let name = self.git_folder.join(upstream.reference());
        let fetched = timeout(FETCH_TIME, self.locks.share(&name, fetch)).await;
        let fetched = fetched.unwrap_or_else(|_| {
            Err(GitError::TimedOut {
                command: "git fetch".into(),
            }
            .to_string())
        });
        fetched.map_err(|cause| ProjectError::NotFetched {
            upstream: upstream.name(),
            cause,
        })
    }

    pub(super) async fn tips(&self, base: &Base) -> Result<Tips> {
        let (local, upstream) = (base.reference(), base.upstream.as_ref().map(Upstream::reference));
        let upstream = async {
            match &upstream {
                Some(upstream) => self.git.commit(upstream).await,
                None => Ok(None),
            }
        };
        let (local, upstream) = tokio::try_join!(self.git.commit(&local), upstream)?;
        Ok(Tips { local, upstream })
    }

    /// A board's `base` and `land` are about its own repository, so they count only in one that is trusted.
    pub(super) async fn fetch_start(&self, rules: &Rules) -> Result<Start> {
        let rules = Some(rules).filter(|_| self.checkout.is_some());
        let land = rules.and_then(|rules| rules.land);
        let base = self.base(rules.and_then(|rules| rules.base.as_deref()), true).await?;
        let (fetched, mut warnings) = (self.fetch(&base).await, Vec::new());
        let commit = match (self.start_of(&base, land).await, fetched) {
            (Ok(commit), Ok(())) => commit,
            (Ok(commit), Err(error)) => {
                warnings.push(format!(
                    "It started from {} as last fetched, which may be out of date: {error}",
                    base.branch
                ));
                commit
            }
            (Err(error), Ok(())) | (Err(_), Err(error)) => {
                return Err(if rules.is_some() { of_workspace(error) } else { error });
            }
        };
        if land == Some(Land::Merge) {
            warnings.extend(self.divergence(&base).await?.map(|error| error.to_string()));
        }
        Ok(Start { base, commit, warnings })
    }

    /// The error, if the local branch and its upstream each have commits that the other lacks.
    pub(super) async fn divergence(&self, base: &Base) -> Result<Option<ProjectError>> {
        let Some(name) = base.upstream.as_ref().map(Upstream::name) else {
            return Ok(None);
        };
        let Tips {
            local: Some(local),
            upstream: Some(upstream),
        } = self.tips(base).await?
        else {
            return Ok(None);
        };
        let has_diverged = self
            .fork_point(&local, &upstream)
            .await?
            .is_none_or(|fork| fork != local && fork != upstream);
        Ok(has_diverged.then(|| ProjectError::BaseDiverged {
            local: base.branch.clone(),
            upstream: name,
        }))
    }

    /// The commit that cards start from, as last fetched.
    pub(super) async fn start_of(&self, base: &Base, land: Option<Land>) -> Result<String> {
        let Tips { local, upstream } = self.tips(base).await?;
        match (local, upstream) {
            (None, None) if self.git.commit("HEAD").await?.is_none() => Err(ProjectError::NoCommit(
                self.checkout.clone().unwrap_or(self.git_folder.clone()),
            )),
            (None, None) => Err(ProjectError::NoSuchBranch(base.branch.clone())),
            // Commits that are only here must not be pushed along with a card's.
            (_, upstream) if matches!(land, Some(Land::Push | Land::PullRequest)) => {
                upstream.ok_or_else(|| ProjectError::NoUpstream(base.branch.clone()))
            }
            (Some(local), Some(upstream)) if local == upstream || self.git.is_in(&upstream, &local).await? => Ok(local),
            (_, Some(only)) | (Some(only), None) => Ok(only),
        }
    }
}
