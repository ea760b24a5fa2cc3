//! An attempt's first phase: its folder is made and set up.

use std::sync::Arc;

use super::context::Context;
use super::workers::Worker;
use crate::board::{self, Prepared};
use crate::dispatch::runtimes::{Hosts, Outcome};
use crate::dispatch::scripts::{Ran, Scripts};
use crate::dispatch::terms::Terms;
use crate::model::{Card, Error, WorkspaceKind};
use crate::project::{Earlier, Place, ProjectError};
use crate::sandbox::Policy;

pub(super) struct Preparing<'a> {
    pub context: &'a Context,
    pub terms: &'a Terms,
    pub worker: &'a Worker,
}

impl Preparing<'_> {
    /// The error is the outcome of an attempt whose worker is never launched.
    pub(super) async fn make(&self, card: &Card) -> Result<Option<Place>, Outcome> {
        if !self.terms.sees_files {
            return Ok(None);
        }
        let (context, rules) = (self.context, &self.terms.rules);
        context.scrubber.learn_copied(rules);
        let wanted = context.spares.find(self.terms);
        let spare = wanted.as_ref().map(|wanted| &wanted.slot);
        let prepared = context
            .workspaces
            .prepare(card, &self.earlier(card)?, rules, spare)
            .await;
        let mut place = prepared.map_err(|error| self.outcome_of(error))?;
        let new = place.new.take();
        // Other people's commits may have changed the dependencies.
        if let Some(command) = self
            .terms
            .board
            .setup
            .as_ref()
            .filter(|_| new.as_ref().is_some_and(|new| !new.is_set_up) || place.has_taken_commits)
        {
            let is_approved = new.as_ref().is_some_and(|new| new.is_approved);
            match self.set_up(command, &place, is_approved).await {
                Some(failure) if is_approved => {
                    // A file that could not be copied or fetched may be the cause.
                    place.warnings.push(failure);
                    return Err(Outcome::BoardUnusable(place.warnings.join("\n")));
                }
                // The card's own files may be the cause, and its agent can mend those.
                failure => place.warnings.extend(failure),
            }
        }
        if let Some(new) = new {
            new.mark_ready().map_err(|error| self.outcome_of(error))?;
            context.spares.want(self.terms);
        }
        Ok(Some(place))
    }

    /// The folder that an earlier process made, if a worker can have been in it.
    pub(super) async fn find(&self, card: &Card) -> Result<Option<Place>, Outcome> {
        if !self.terms.sees_files {
            return Ok(None);
        }
        let last = self.earlier(card)?.commits;
        let found = self
            .context
            .workspaces
            .find(card, last.as_ref(), &self.terms.rules)
            .await;
        found.map_err(|error| self.outcome_of(error))
    }

    /// Records that a worker may be in the folder from now on.
    pub(super) async fn record(&self, card: &Card, place: Option<&Place>) -> Result<(), Outcome> {
        let (context, board, open) = (self.context, &self.terms.board, self.worker.open.clone());
        let asks_for_scratch =
            (card.metadata.automation.workspace.as_ref()).is_some_and(|asked| asked.kind == WorkspaceKind::Scratch);
        let warnings = place.map(|place| place.warnings.join("\n")).unwrap_or_default();
        let prepared = Prepared {
            branch: place.and_then(|place| place.branch.clone()),
            warning: context.scrubber.scrub(&warnings).into_owned(),
            is_unseen: (board.check.is_some() || board.land.is_some()) && (place.is_none() || asks_for_scratch),
        };
        // With nothing to commit later, the launch need not wait for a write. Its acceptance moves the phase on.
        if prepared == Prepared::default() {
            return Ok(());
        }
        let record = context
            .store
            .write(&context.system, move |tx| board::start_work(tx, &open, prepared));
        record.await.map_err(failed)
    }

    /// Runs one of the board's commands in the card's folder, and shows it as the attempt's step.
    pub(super) async fn run_script(&self, doing: &str, command: &str, place: &Place, policy: &Policy) -> Ran {
        let (context, terms, worker) = (self.context, self.terms, self.worker);
        worker.reporter.did(&format!("{doing}: {command}"));
        context.workers.tick();
        let scripts = Scripts {
            context,
            terms,
            folder: &place.folder,
            run_id: &worker.open.id,
        };
        scripts
            .run(command, policy, Arc::new(Hosts::asking(worker.reporter.clone())))
            .await
    }

    async fn set_up(&self, command: &str, place: &Place, is_approved: bool) -> Option<String> {
        let policy = if is_approved {
            self.terms.policy_with_public_hosts()
        } else {
            self.terms.policy.clone()
        };
        self.run_script("Setting up", command, place, &policy)
            .await
            .failure("setup", "")
    }

    fn earlier(&self, card: &Card) -> Result<Earlier, Outcome> {
        let earlier = self.context.read(|tx| {
            let mut parents = Vec::new();
            for parent in tx.parents(card)? {
                let approval = tx.card(&parent.id)?.metadata.approval;
                parents.push((parent.id, approval.map(|approval| approval.commit)));
            }
            Ok(Earlier {
                parents,
                commits: tx.last_attempt_on_branch(card)?.and_then(|last| last.commits),
            })
        });
        earlier.map_err(failed)
    }

    fn outcome_of(&self, error: ProjectError) -> Outcome {
        let board = &self.terms.board;
        match error {
            ProjectError::Workspace(_) if board.workspace.is_some() || board.base.is_some() || board.land.is_some() => {
                Outcome::BoardUnusable(error.to_string())
            }
            ProjectError::Workspace(_) => Outcome::Unusable(error.to_string()),
            _ => Outcome::Failed(format!("Its workspace could not be prepared. {error}")),
        }
    }
}

pub(super) fn failed(error: Error) -> Outcome {
    Outcome::Failed(error.to_string())
}
