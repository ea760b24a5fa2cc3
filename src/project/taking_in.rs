//! What a card's branch takes in at every start: the fetched base, and its parents' unlanded work.
//!
//! So one rule serves a first start, a retry, and a card that its landing sent back. A conflict is committed with its
//! markers, for the agent to resolve.

use std::collections::BTreeSet;

use super::base::{Base, Start, Upstream};
use super::branch::Branch;
use super::error::{ProjectError, Result};
use super::merging::{Signature, card_trailer, commit_tree};
use super::repository::Repository;
use super::rules::Rules;
use crate::model::{CardId, Commits, Land};

/// Begins a line of a commit's message for each file that conflicted in it.
const CONFLICT: &str = "Workboard-Conflict: ";
const CONFLICTS_NAMED: usize = 5;

/// What a card's workspace should go on from.
pub(crate) struct Earlier {
    /// Each with the commit of its that was approved, if one was.
    pub parents: Vec<(CardId, Option<String>)>,
    /// Where the card's last attempt left its branch.
    pub commits: Option<Commits>,
}

/// No branch or file has moved yet.
pub(super) struct TakenIn {
    /// The commit that the worktree's files were last seen at.
    pub files_at: String,
    /// Where the branch is, or would be if it existed.
    pub tip: String,
    /// Where it should be.
    pub head: String,
    /// What the card's changes are counted from.
    pub counted_from: String,
    /// `head` holds nothing but the base and approved work.
    pub is_approved: bool,
    pub conflicts: Vec<String>,
    pub warnings: Vec<String>,
}

/// A commit that the card's branch must hold.
struct Wanted {
    name: String,
    commit: String,
    is_approved: bool,
}

impl Repository {
    /// `asked` is the branch that the card itself asks to start from.
    pub(super) async fn take_in(
        &self,
        start: &Start,
        branch: &Branch,
        asked: Option<&str>,
        earlier: &Earlier,
        rules: &Rules,
    ) -> Result<TakenIn> {
        let mut warnings = start.warnings.clone();
        let mut wanted = self.wanted(start, asked, earlier, rules, &mut warnings).await?;
        if rules.land == Some(Land::PullRequest) && earlier.commits.is_some() {
            wanted.extend(self.pushed_branch(start, branch).await?);
        }
        let last = match earlier.commits.as_ref().filter(|last| last.project == self.name()) {
            Some(last) => self.git.commit(&last.head).await?.map(|_| last),
            None => None,
        };
        let known = branch.tip.as_ref().or(last.map(|last| &last.head));
        if known.is_none() && earlier.commits.as_ref().is_some_and(|last| last.head != last.base) {
            warnings.push("This repository does not have the card's earlier commits, so it starts afresh.".to_owned());
        }
        let tip = known.unwrap_or(&wanted[0].commit).clone();
        let mut taken = TakenIn {
            files_at: last.map_or(&tip, |last| &last.head).clone(),
            head: tip.clone(),
            counted_from: wanted[0].commit.clone(),
            is_approved: wanted.iter().all(|it| it.is_approved) && self.adds_only_merges(&tip, &wanted).await?,
            conflicts: Vec::new(),
            warnings,
            tip,
        };
        if let Some(last) = last {
            self.leave_lost_commits(&mut taken, &last.base, &wanted[0]).await?;
        }
        for wanted in &wanted {
            if let Err(error) = self.merge_in(&mut taken, wanted).await {
                taken.warnings.push(format!(
                    "It lacks the latest work of {}, which could not be merged. {error}",
                    wanted.name
                ));
            }
        }
        taken.is_approved &= taken.conflicts.is_empty();
        taken.conflicts.sort_unstable();
        taken.conflicts.dedup();
        Ok(taken)
    }

    /// The first is what the card's changes are counted from.
    async fn wanted(
        &self,
        start: &Start,
        asked: Option<&str>,
        earlier: &Earlier,
        rules: &Rules,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Wanted>> {
        let mut wanted = vec![Wanted {
            name: start.base.branch.clone(),
            commit: start.commit.clone(),
            is_approved: self.checkout.is_some(),
        }];
        if let Some(name) = asked.filter(|name| *name != start.base.branch) {
            let commit = self
                .git
                .commit(name)
                .await?
                .ok_or_else(|| ProjectError::NoSuchBranch(name.into()))?;
            // Work that lands is always counted from the base, since all that it adds there must be reviewed.
            wanted.retain(|_| rules.land.is_some());
            wanted.push(Wanted {
                name: name.into(),
                commit,
                is_approved: false,
            });
        }
        for (parent, approved) in &earlier.parents {
            if let Branch { name, tip: Some(commit) } = self.branch_of(parent).await?
                // If git cannot tell, merging it is tried.
                && !self.has_all_of(&wanted[0].commit, &commit).await.unwrap_or(false)
&& !self.names_card(&wanted[0].commit, &commit, parent).await?
            {
                warnings.push(format!(
                    "It includes the unlanded work of its parent {}.",
                    parent.short()
                ));
                wanted.push(Wanted {
                    name,
                    is_approved: approved.as_ref() == Some(&commit),
                    commit,
                });
            }
        }
        Ok(wanted)
    }

    /// Whether a commit that `base` has gained since `tip` names the card. A squash of its pull request does, whatever
    /// reviewers changed in it.
    async fn names_card(&self, base: &str, tip: &str, card: &CardId) -> Result<bool> {
        let trailer = format!("--grep={}", card_trailer(card));
        Ok(!self
            .git
            .text(&[
                "rev-list",
                "--max-count=1",
                "--fixed-strings",
                &trailer,
                base,
                "--not",
                tip,
            ])
            .await?
            .is_empty())
    }

    /// The card's branch as it is on the remote, where a reviewer of its pull request may have added to it.
    async fn pushed_branch(&self, start: &Start, branch: &Branch) -> Result<Option<Wanted>> {
        let Some(remote) = start.base.remote().map(str::to_owned) else {
            return Ok(None);
        };
        let upstream = Upstream {
            remote,
            branch: branch.name.clone(),
        };
        let (name, reference) = (upstream.name(), upstream.reference());
        // Usually it has never been pushed.
        if self
            .fetch(&Base {
                branch: branch.name.clone(),
                upstream: Some(upstream),
            })
            .await
            .is_err()
        {
            return Ok(None);
        }
        Ok(self.git.commit(&reference).await?.map(|commit| Wanted {
            name,
            commit,
            is_approved: false,
        }))
    }

    async fn merge_in(&self, taken: &mut TakenIn, Wanted { name, commit, .. }: &Wanted) -> Result<()> {
        match self.fork_point(&taken.head, commit).await? {
            Some(fork) if fork == *commit => {}
            Some(fork) if fork == taken.head => taken.head.clone_from(commit),
            _ => {
                let parents = [taken.head.clone(), commit.clone()];
                self.commit_merge(taken, commit, &parents, &format!("Merge {name}"))
                    .await?;
            }
        }
        Ok(())
    }

    /// If the base no longer holds `old_base`, puts the card's own changes on it afresh. A merge would bring back what
    /// someone has taken off the base, such as a leaked key.
    async fn leave_lost_commits(&self, taken: &mut TakenIn, old_base: &str, base: &Wanted) -> Result<()> {
        if old_base == base.commit
            || self.git.is_in(old_base, &base.commit).await?
            || !self.git.is_in(old_base, &taken.head).await?
        {
            return Ok(());
        }
        let title = format!("Move the card's changes onto {}", base.name);
        // The new base's files as a child of the old base, so that git takes the old one for the common ancestor.
        let signature = Signature {
            author: "workboard",
            message: &title,
        };
        let stand_in = commit_tree(&self.git, &format!("{}^{{tree}}", base.commit), &[old_base], &signature).await?;
        self.commit_merge(taken, &stand_in, std::slice::from_ref(&base.commit), &title)
            .await?;
        taken.warnings.push(format!(
            "{} no longer has {old_base:.7}, which the card started from. Only the card's own changes were kept.",
            base.name
        ));
        Ok(())
    }

    async fn commit_merge(&self, taken: &mut TakenIn, other: &str, parents: &[String], title: &str) -> Result<()> {
        let merged = self.merge(&taken.head, other).await?;
        let lines = merged
            .conflicts
            .iter()
            .map(|file| format!("{CONFLICT}{}\n", file.escape_debug()));
        let signature = Signature {
            author: "workboard",
            message: &format!("{title}\n\n{}", String::from_iter(lines)),
        };
        taken.head = commit_tree(
            &self.git,
            &merged.tree,
            &Vec::from_iter(parents.iter().map(String::as_str)),
            &signature,
        )
        .await?;
        taken.conflicts.extend(merged.conflicts);
        Ok(())
    }

    /// As after a start whose `setup` failed.
    async fn adds_only_merges(&self, tip: &str, wanted: &[Wanted]) -> Result<bool> {
        if tip == wanted[0].commit {
            return Ok(true);
        }
        let mut arguments = vec!["rev-list", "--max-count=1", "--no-merges", tip, "--not"];
        arguments.extend(wanted.iter().map(|it| it.commit.as_str()));
        Ok(self.git.text(&arguments).await?.is_empty())
    }

    /// A warning that names the files that have conflicted on the branch. In a binary or a deleted file no marker shows
    /// it.
    pub(super) async fn past_conflicts(&self, base: &str, head: &str) -> Result<Option<String>> {
        if base == head {
            return Ok(None);
        }
        let messages = self.git.text(&["rev-list", "--format=%b", head, "--not", base]).await?;
        let files: BTreeSet<_> = messages
            .lines()
            .filter_map(|line| line.strip_prefix(CONFLICT))
            .collect();
        let mut named = Vec::from_iter(files.iter().take(CONFLICTS_NAMED).copied()).join(", ");
        named.extend((files.len() > CONFLICTS_NAMED).then(|| format!(" and {} more", files.len() - CONFLICTS_NAMED)));
        Ok((!files.is_empty())
            .then(|| format!("It has conflicted with other work in {named}. See that both sides' changes are kept.")))
    }
}
