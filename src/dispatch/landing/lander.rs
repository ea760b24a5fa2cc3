//! Landing one approved card. The base only ever moves to a commit on which the board's check has passed.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;

use super::hosts::AllowedHosts;
use super::messages::Messages;
use crate::board;
use crate::dispatch::attempt::{Context, changed, describe_unresolved, list_files};
use crate::dispatch::scripts::{self, Scripts};
use crate::dispatch::terms::Terms;
use crate::model::{Approval, Attempt, Card, CheckResult, Land, Landing, Note, SECOND, Text};
use crate::project::{Candidate, ProjectError, Proposal, Route};

/// A base that moves this often during one landing is left to settle.
const MOST_ROUNDS: usize = 10;

/// Why work did not land.
enum Setback {
    /// Its agent has to change it.
    Returned(String),
    /// Something else has to change.
    Stuck(String),
    /// The approval was withdrawn, or this process is shutting down.
    Dropped,
}

impl Setback {
    fn in_doubt(cause: impl Display) -> Self {
        Self::Stuck(format!(
            "{cause}\nThe remote cannot be asked whether a push arrived. Trying again is safe."
        ))
    }
}

impl From<ProjectError> for Setback {
    fn from(error: ProjectError) -> Self {
        Self::Stuck(error.to_string())
    }
}

pub(in crate::dispatch) struct Lander {
    pub context: Arc<Context>,
    pub card: Card,
    pub approval: Approval,
    /// The one that was approved.
    pub attempt: Attempt,
}

impl Lander {
    /// If shutdown cuts this short, the card stays in the queue for the next start.
    pub(crate) async fn land(self) {
        let outcome = AssertUnwindSafe(self.try_land()).catch_unwind().await;
        let outcome =
            outcome.unwrap_or_else(|_| Err(Setback::Stuck("An internal error ended it. The log has more.".into())));
        let context = &self.context;
        let has_check = (context.settings.boards.get(&self.card.board)).is_some_and(|board| board.check.is_some());
        let must_clear = has_check && !context.shutdown.is_cancelled();
        if must_clear {
            scripts::end_leftovers(context, &self.run_id()).await;
        }
        // Removing a large checkout takes a while, so people are told first.
        self.record(outcome).await;
        if must_clear && let Err(error) = context.workspaces.remove_landings(self.project()).await {
            tracing::warn!("could not remove a landing's worktree: {error}");
        }
    }

    async fn record(&self, outcome: Result<Landing, Setback>) {
        let (context, id, approval) = (&self.context, self.card.id.clone(), self.approval.clone());
        let scrub = |text: &str| context.scrubber.scrub(text).into_owned();
        let landing = match outcome {
            Ok(landing) => landing,
            Err(Setback::Dropped) if context.shutdown.is_cancelled() => return,
            Err(Setback::Dropped) => {
                context
                    .write_until_stored(move |tx| board::drop_landing(tx, &id, &approval))
                    .await;
                return;
            }
            Err(Setback::Stuck(cause)) => Landing::Stuck {
                cause: Note::cut(&scrub(&cause)).expect("every error has words"),
            },
            Err(Setback::Returned(cause)) => {
                let cause = scrub(&cause);
                context
                    .write_until_stored(move |tx| board::send_back(tx, &id, &approval, &cause))
                    .await;
                return;
            }
        };
        let account = self.messages().account_of(&landing);
        tracing::info!("{account}");
        context
            .write_until_stored(move |tx| board::end_landing(tx, &id, &approval, &landing, &account))
            .await;
    }

    async fn try_land(&self) -> Result<Landing, Setback> {
        let context = &self.context;
        let agent = context
            .agents
            .for_recovery(self.attempt.agent_id.as_deref().unwrap_or_default());
        let terms = context.terms(&agent, &self.card.board);
        let commits = self
            .attempt
            .commits
            .as_ref()
            .filter(|commits| commits.head == self.approval.commit);
        let (Some(land), Some(commits)) = (terms.board.land, commits) else {
            return Err(Setback::Stuck(
                "The board no longer has `land`, or the approved attempt is gone.".into(),
            ));
        };
        context.scrubber.learn_copied(&terms.rules);
        let route = self
            .look(context.workspaces.route(&self.card, commits, &terms.rules, land))
            .await?;
        self.go_round(&route, &terms, land).await
    }

    /// Merges, checks and advances, until the base has stood still for all three.
    async fn go_round(&self, route: &Route<'_>, terms: &Terms, land: Land) -> Result<Landing, Setback> {
        let mut onto = self.look(route.tip()).await?;
        let mut passed: Option<(String, Text<200>)> = None;
        for _ in 0..MOST_ROUNDS {
            let landed = |commit: String, passed: Option<(String, Text<200>)>| Landing::Landed {
                branch: route.target(),
                check: passed
                    .filter(|(checked, _)| *checked == commit)
                    .map(|(_, command)| command),
                commit,
            };
            let candidate = match route.propose(onto, &self.messages().message()).await? {
                // Git's times are in whole seconds.
                Proposal::Landed { commit, at } if at + SECOND <= self.approval.at => {
                    return Ok(Landing::Found {
                        branch: route.target(),
                        commit,
                    });
                }
                Proposal::Unresolved(files) => {
                    return Err(Setback::Returned(describe_unresolved(&files).unwrap_or_default()));
                }
                Proposal::Landed { commit, .. } => return Ok(landed(commit, passed)),
                Proposal::Empty => return Ok(Landing::Empty),
                Proposal::Conflict(files) => {
                    let cause = list_files(&format!("It conflicts with {} in:", route.target()), &files);
                    return Err(Setback::Returned(cause.unwrap_or_default()));
                }
                Proposal::Ready(candidate) => candidate,
            };
            self.mark(Landing::Queued).await?;
            let check = self.while_wanted(self.check(route, terms, &candidate)).await?;
            if land == Land::PullRequest {
                let (title, body) = (self.messages().title(), self.messages().description(check.as_deref()));
                let url = self.to_its_end(route.open_pull_request(&title, &body)).await??;
                return Ok(Landing::Opened {
                    url: Text::cut(&url).expect("an address is not blank"),
                });
            }
            passed = check.map(|command| (candidate.commit.clone(), command));
            // A check takes long enough for the base to have been taken back, and a push would then undo that.
            onto = if passed.is_some() {
                self.while_wanted(async { Ok(route.tip().await?) }).await?
            } else {
                candidate.onto.clone()
            };
            if onto != candidate.onto {
                continue;
            }
            let Err(refusal) = self.to_its_end(route.advance(&candidate)).await? else {
                return Ok(landed(candidate.commit, passed));
            };
            // The base may have moved, or the push may have arrived and its answer been lost.
            onto = self
                .context
                .within_grace(route.tip())
                .await
                .ok_or(Setback::Dropped)?
                .map_err(|_| Setback::in_doubt(&refusal))?;
            if onto == candidate.onto {
                return Err(refusal.into());
            }
        }
        Err(Setback::Stuck(format!(
            "{} moved {MOST_ROUNDS} times while this was being checked.",
            route.target()
        )))
    }

    /// Runs `setup` and `check` on a fresh checkout of the candidate. Returns the check that passed, if there is one.
    async fn check(
        &self,
        route: &Route<'_>,
        terms: &Terms,
        candidate: &Candidate,
    ) -> Result<Option<Text<200>>, Setback> {
        let Some(check) = &terms.board.check else {
            return Ok(None);
        };
        let (context, run_id) = (&*self.context, &self.run_id());
        scripts::end_leftovers(context, run_id).await;
        context.workspaces.remove_landings(self.project()).await?;
        let folder = &route.check_out(candidate).await?;
        let hosts = Arc::new(AllowedHosts {
            context: Arc::clone(&self.context),
            card: self.card.clone(),
            agent: self.attempt.agent_id.clone().unwrap_or_default(),
            refused: None.into(),
        });
        let place = format!(
            " on its merge with {} at {:.7}, in a fresh checkout with none of the card's ignored files",
            route.target(),
            candidate.onto
        );
        let scripts = Scripts {
            context,
            terms,
            folder,
            run_id,
        };
        if let Some(failure) = scripts.set_up_approved(hosts.clone(), &place).await {
            return Err(Setback::Stuck(failure));
        }
        let ran = scripts.run(check, &terms.policy, hosts.clone()).await;
        let refused = hosts.refused.lock().take();
        match ran.failure("check", &place) {
            None => Ok(Some(ran.command)),
            Some(failure) if ran.result == CheckResult::Unfinished => Err(Setback::Stuck(failure)),
            Some(failure) => Err(match refused {
                // That may be the cause, and no agent can mend it.
                Some(host) => Setback::Stuck(format!(
                    "The check was refused a connection to {host}. If it needs that, add it to the board's `network`. \
                     Otherwise request changes.\n{failure}"
                )),
                None => Setback::Returned(failure),
            }),
        }
    }

    fn messages(&self) -> Messages<'_> {
        Messages {
            scrubber: &self.context.scrubber,
            card: &self.card,
            approval: &self.approval,
        }
    }

    fn is_wanted(&self) -> bool {
        let card = self.context.read(|tx| tx.find_card(&self.card.id));
        let is_ours = |card: Card| card.is_landing() && card.landing().is_some_and(|it| it.is_same(&self.approval));
        card.ok().flatten().is_some_and(is_ours) && !self.context.shutdown.is_cancelled()
    }

    /// For finding out where the base stands. After a crash that may have followed a push, that must be known either
    /// way.
    async fn look<T>(&self, step: impl Future<Output = Result<T, ProjectError>>) -> Result<T, Setback> {
        if self.approval.landing == Some(Landing::Sending) {
            return self
                .context
                .within_grace(step)
                .await
                .ok_or(Setback::Dropped)?
                .map_err(Setback::in_doubt);
        }
        self.while_wanted(async { Ok(step.await?) }).await
    }

    async fn mark(&self, landing: Landing) -> Result<(), Setback> {
        let (id, approval) = (self.card.id.clone(), self.approval.clone());
        let marked = self
            .context
            .write_until_stored(move |tx| board::mark_landing(tx, &id, &approval, &landing));
        marked.await.filter(|()| self.is_wanted()).ok_or(Setback::Dropped)
    }

    /// For a step that changes nothing that anyone else sees, and so can be dropped at any point.
    async fn while_wanted<T>(&self, step: impl Future<Output = Result<T, Setback>>) -> Result<T, Setback> {
        let mut changes = self
            .context
            .store
            .changes()
            .map_err(|error| Setback::Stuck(error.to_string()))?;
        let withdrawn = async {
            while self.is_wanted() {
                changed(&mut changes).await;
            }
        };
        tokio::select! {
            biased;
            () = self.context.shutdown.cancelled() => Err(Setback::Dropped),
            () = withdrawn => Err(Setback::Dropped),
            outcome = step => outcome,
        }
    }

    /// For a step that others see. Once begun it is not taken back, and shutdown gives it time to finish.
    async fn to_its_end<T>(&self, step: impl Future<Output = T>) -> Result<T, Setback> {
        self.mark(Landing::Sending).await?;
        self.context.within_grace(step).await.ok_or(Setback::Dropped)
    }

    /// The same for all of a repository's landings, so that each ends what a crash left of the last.
    fn run_id(&self) -> String {
        format!("landing:{}", self.project())
    }

    fn project(&self) -> &str {
        self.attempt.commits.as_ref().map_or("", |commits| &commits.project)
    }
}
