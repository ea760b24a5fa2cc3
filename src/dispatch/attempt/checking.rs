//! What we find out about frozen work before its card moves: whether it passes the check, and whether it merges.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::context::Context;
use super::preparing::Preparing;
use super::watch::Watch;
use super::workers::Worker;
use crate::board::{self, Findings, Rejection};
use crate::dispatch::runtimes::Question;
use crate::dispatch::scripts::{self, Ran};
use crate::dispatch::terms::Terms;
use crate::model::{Attempt, Card, Check, CheckResult, Commits, LogLevel, Phase, Status};
use crate::project::{Place, ProjectError, Target};
use crate::store::Tx;

pub(super) struct Checking<'a> {
    pub context: &'a Context,
    pub terms: &'a Terms,
    pub worker: &'a Worker,
    pub watch: Watch<'a>,
}

/// A fetch of the base that was begun ahead of the trial merge.
pub(super) type Fetching = AbortOnDropHandle<Result<Target, ProjectError>>;

/// Work that needs approval and has no check is shown right after its commit, so the base is fetched meanwhile.
pub(super) fn fetch_ahead(context: &Arc<Context>, terms: &Terms, began: &Commits) -> Option<Fetching> {
    (terms.board.land.is_some() && terms.board.check.is_none()).then(|| {
        let (context, project, rules) = (Arc::clone(context), began.project.clone(), terms.rules.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            context.workspaces.fetch_target(&project, &rules).await
        }))
    })
}

impl Checking<'_> {
    /// `None` if shutdown came first. The next start then checks again.
    pub(super) async fn examine(
        &self,
        questions: &mut mpsc::Receiver<Question>,
        fetching: Option<Fetching>,
    ) -> Option<Findings> {
        let (context, open) = (self.context, self.worker.open.clone());
        let read = move |tx: &Tx| match tx.find_card(&open.card)? {
            Some(card) => Ok(tx.attempt(&card, &open.id)?.map(|attempt| (card, attempt))),
            None => Ok(None),
        };
        // Work must never go unchecked because the board could not be read.
        let Some((card, attempt)) = context
            .until_it_works(|| std::future::ready(context.read(&read)))
            .await?
        else {
            return Some(Findings::default());
        };
        if attempt.phase == Some(Phase::Checking) {
            self.clean_up(&attempt).await;
        }
        let is_ours = board::is_held_by(&card, &self.worker.open);
        let column = attempt
            .verdict
            .as_ref()
            .filter(|_| is_ours)
            .map_or(card.status, |verdict| verdict.column);
        let mut findings = Findings::default();
        if !matches!(column, Status::Done | Status::Review) || attempt.is_unseen {
            return Some(findings);
        }
        if let Some(command) = &self.terms.board.check {
            let commit = attempt.commits.as_ref().map(|commits| commits.head.clone());
            let ran = if is_ours {
                self.check(&card, &attempt, command, questions).await?
            } else {
                None
            };
            let place = commit
                .as_ref()
                .map(|commit| format!(" on {commit:.7}"))
                .unwrap_or_default();
            let result = ran.as_ref().map_or(CheckResult::Unfinished, |ran| ran.result);
            // The agent cannot mend a check that does not start.
            let retries = if result == CheckResult::Unfinished {
                0
            } else {
                self.terms.board.check_retries
            };
            findings.rejection = ran
                .and_then(|ran| ran.failure("check", &place))
                .map(|cause| Rejection { cause, retries });
            findings.check = Some(Check {
                command: scripts::shown(context, command),
                commit,
                result,
            });
        }
        let goes_to_review = findings.rejection.is_none() && (column == Status::Review || card.metadata.needs_review);
        if let Some(commits) = attempt
            .commits
            .as_ref()
            .filter(|_| goes_to_review && attempt.has_changes())
        {
            // If git cannot tell, the notice says nothing of it.
            let try_merge = async {
                let target = match fetching {
                    Some(fetching) => fetching.await.ok()?,
                    None => {
                        context
                            .workspaces
                            .fetch_target(&commits.project, &self.terms.rules)
                            .await
                    }
                };
                target.ok()?.try_merge(commits).await.ok()
            };
            findings.trial_merge = context.shutdown.run_until_cancelled(try_merge).await.flatten();
        }
        Some(findings)
    }

    /// The outer `None` is for shutdown, and the inner one for a card that moved on meanwhile.
    async fn check(
        &self,
        card: &Card,
        attempt: &Attempt,
        command: &str,
        questions: &mut mpsc::Receiver<Question>,
    ) -> Option<Option<Ran>> {
        let (context, terms, worker) = (self.context, self.terms, self.worker);
        let open = worker.open.clone();
        context
            .write_until_stored(move |tx| board::start_check(tx, &open))
            .await?;
        let preparing = Preparing { context, terms, worker };
        let run = async {
            let found = preparing.find(card).await.ok().flatten();
            // After a change to the config, that may be another folder than the one that was worked in.
            let project = |commits: &Commits| commits.project.clone();
            let is_same = |place: &Place| {
                place.branch.as_ref().map(|(_, commits)| project(commits)) == attempt.commits.as_ref().map(project)
            };
            let Some(place) = found.filter(is_same) else {
                return Ran::not_run(context, command, "The card's folder is gone.");
            };
            preparing.run_script("Checking", command, &place, &terms.policy).await
        };
        let ran = tokio::select! {
            biased;
            () = context.shutdown.cancelled() => return None,
            () = self.watch.beside_check(questions) => None,
            ran = run => Some(ran),
        };
        worker.state.lock().request = None;
        self.clean_up(attempt).await;
        Some(ran)
    }

    async fn clean_up(&self, attempt: &Attempt) {
        let (context, open) = (self.context, self.worker.open.clone());
        scripts::end_leftovers(context, &open.id).await;
        if let Some(commits) = &attempt.commits
            && let Err(error) = context.workspaces.restore(&open.card, commits).await
        {
            let line = format!("What the check wrote could not be removed from the worktree. {error}");
            context
                .write_until_stored(move |tx| board::log_for_attempt(tx, &open, LogLevel::Warning, &line))
                .await;
        }
    }
}
