//! Freezing an attempt's work once its worker has gone, and settling its card.

use std::sync::atomic::Ordering;

use secrecy::SecretString;

use super::artifacts;
use super::context::Context;
use super::preparing::Preparing;
use super::verdict::{QUOTED_CHARS, describe_left_out, describe_unresolved, of_outcome};
use super::workers::{LaunchState, Worker};
use crate::board::{self, Findings, Frozen, Rejection};
use crate::dispatch::agents::Agent;
use crate::dispatch::runtimes::{Limit, Outcome};
use crate::dispatch::terms::Terms;
use crate::dispatch::{day, rests};
use crate::model::{Attempt, Card, ClaimKey, Commits, Ending, List, Result, Status, Verdict, shorten};
use crate::project::{Committed, ProjectError, Screen, Signature, card_trailer};
use crate::store::WriteTx;

/// What was committed, and what of it is new since the last review.
type Work = Result<(Committed, Option<String>), ProjectError>;

pub(super) struct Closing<'a> {
    pub context: &'a Context,
    pub agent: &'a Agent,
    pub terms: &'a Terms,
    pub worker: &'a Worker,
    pub key: Option<&'a ClaimKey>,
}

impl Closing<'_> {
    /// Commits what the worker left, and records that with the attempt's facts.
    /// Returns how the launch went, or `None` if shutdown came first.
    pub(super) async fn freeze(&self, outcome: Outcome, began: Option<Commits>) -> Option<LaunchState> {
        // Taken now: a worker that ended by itself was not stopped by whatever is asked during the commit.
        let halt = self.worker.state.lock().halt.clone();
        let committed = match began {
            Some(began) => Some(self.context.within_grace(self.commit(&began)).await?),
            None => None,
        };
        let preparing = Preparing {
            context: self.context,
            terms: self.terms,
            worker: self.worker,
        };
        let copies = self
            .context
            .within_grace(artifacts::copy(&preparing, &self.secrets()))
            .await?;
        if let Outcome::Unusable(_) = outcome {
            self.agent.proven.store(false, Ordering::Relaxed);
        }
        let brief = |cause: &str| shorten(&self.scrub(cause), QUOTED_CHARS).into_owned();
        let (agent_hold, board_hold) = match &outcome {
            Outcome::Unusable(cause) => (Some(brief(cause)), None),
            Outcome::BoardUnusable(cause) => (None, Some(brief(cause))),
            _ => (None, None),
        };
        let limit = match &outcome {
            Outcome::Limited(limit) => Some(Limit {
                cause: brief(&limit.cause),
                ..*limit
            }),
            _ => None,
        };
        let was_served = outcome == Outcome::Ended;
        let frozen = self.facts(&outcome, halt, committed);
        let (accepted, cost_usd) = {
            let reported = self.worker.reporter.reported();
            let priced = || {
                Some(
                    self.agent
                        .settings
                        .price?
                        .of(reported.tokens?.input, reported.tokens?.output),
                )
            };
            (reported.accepted.clone(), reported.cost_usd.or_else(priced))
        };
        let cause = frozen.otherwise.words.clone().filter(|_| outcome != Outcome::Ended);
        tracing::info!(cost_usd, ?cause, "the worker has ended");
        let launch = cause
            .filter(|_| accepted.is_none() && frozen.otherwise.column != Status::Ready)
            .map_or(LaunchState::Accepted, LaunchState::Failed);

        let (open, save_conversation) = (self.worker.open.clone(), self.worker.conversation_saver());
        let record = move |tx: &WriteTx| {
            let (mut frozen, open) = (frozen.clone(), &open);
            let was_held = match (&agent_hold, &board_hold) {
                (Some(cause), _) => !tx.hold_agent(&open.agent, cause)?,
                (_, Some(cause)) => !tx.hold_board(&open.board, cause)?,
                _ => false,
            };
            if was_held {
                // Another card has told of the trouble already, and this one is not at fault.
                frozen.otherwise = Verdict {
                    ending: Ending::Withdrawn,
                    column: Status::Ready,
                    ..frozen.otherwise
                };
            }
            match &limit {
                Some(limit) => rests::begin(tx, &open.agent, limit)?,
                None if was_served => rests::forget_backoffs(tx, &open.agent)?,
                None => {}
            }
            if let Some(accepted) = &accepted {
                board::accept_launch(tx, open, accepted.session_key.as_deref(), accepted.model.as_deref())?;
            }
            if let Some(cost) = cost_usd {
                tx.book_cost(&open.card, &day::of(tx.now()), cost)?;
            }
            save_conversation(tx)?;
            board::attach_copies(tx, open, &copies)?;
            board::freeze_attempt(tx, open, &frozen)
        };
        self.context.write_until_stored(record).await.map(|()| launch)
    }

    /// Moves the card and frees the slot. `None` if shutdown came first.
    pub(super) async fn settle(&self, findings: Findings) -> Option<()> {
        let open = self.worker.open.clone();
        let settle = move |tx: &WriteTx| {
            board::settle_attempt(tx, &open, &findings, &day::of(tx.now()))?;
            let queued = tx.find_card(&open.card)?.filter(Card::is_queued);
            // The start that goes on with this work stands in for this one, so a restart or a limit uses up no cap.
            if let Some(Ending::Limited | Ending::Interrupted) = queued.and_then(|card| card.attempt?.ending) {
                tx.give_back_start(&day::of(open.started_at), &open.board, &open.agent)?;
            }
            Ok(())
        };
        self.context.write_until_stored(settle).await
    }

    async fn commit(&self, began: &Commits) -> Work {
        let (context, card, rules) = (self.context, &self.worker.open.card, &self.terms.rules);
        let secrets = self.secrets();
        let title = self.worker.state.lock().title.clone();
        let message = format!("{}\n\n{}\n", self.scrub(&title), card_trailer(card));
        let signature = Signature {
            author: &self.agent.name,
            message: &message,
        };
        let screen = Screen {
            rules,
            secrets,
            base: &began.base,
        };
        let committed = context.workspaces.freeze(card, began, &screen, &signature).await?;
        let new = match self.last_reviewed(began) {
            // The whole diff is there to review either way.
            Some(reviewed) => context.workspaces.new_since(&reviewed, &committed.commits).await.ok(),
            None => None,
        };
        Ok((committed, new.map(|new| new.text)))
    }

    /// What must not leave the worker's folder.
    fn secrets(&self) -> Vec<SecretString> {
        self.context.scrubber.learn_copied(&self.terms.rules);
        let mut secrets = self.context.scrubber.secrets();
        secrets.extend(self.key.map(|key| key.expose().into()));
        secrets
    }

    /// The commit that was last put up for review.
    fn last_reviewed(&self, began: &Commits) -> Option<String> {
        let attempts = self
            .context
            .read(|tx| tx.newest::<Attempt>(&tx.card(&self.worker.open.card)?, List::Attempts.window()));
        let was_in_review = |attempt: &Attempt| matches!(attempt.ending, Some(Ending::Submitted | Ending::Unreported));
        let commits = attempts.ok()?.into_iter().rfind(was_in_review)?.commits?;
        (commits.project == began.project).then_some(commits.head)
    }

    fn facts(&self, outcome: &Outcome, halt: Option<Verdict>, committed: Option<Work>) -> Frozen {
        let mut reported = self.worker.reporter.reported();
        reported.transcript.end_message();
        let otherwise =
            halt.unwrap_or_else(|| of_outcome(outcome, &self.agent.name, &reported.transcript.last_message()));
        let mut frozen = Frozen {
            transcript: reported.transcript.text(),
            model: reported.model.clone(),
            input_tokens: reported.tokens.map(|tokens| tokens.input),
            output_tokens: reported.tokens.map(|tokens| tokens.output),
            ..Frozen::new(Verdict {
                words: otherwise.words.map(|words| self.scrub(&words)),
                ..otherwise
            })
        };
        match committed {
            Some(Ok((
                Committed {
                    commits,
                    diff,
                    left_out,
                },
                new_diff,
            ))) => {
                frozen.unsaved = describe_left_out(&left_out).map(|cause| self.scrub(&cause));
                frozen.rejection = describe_unresolved(&diff.unresolved).map(|cause| Rejection {
                    cause,
                    retries: self.terms.board.check_retries,
                });
                (frozen.commits, frozen.changes) = (Some(commits), Some(diff.summary));
                (frozen.diff, frozen.new_diff) = (Some(self.scrub(&diff.text)), new_diff.map(|new| self.scrub(&new)));
            }
            Some(Err(error)) => frozen.unsaved = Some(self.scrub(&format!("The work could not be committed. {error}"))),
            None => {}
        }
        frozen
    }

    fn scrub(&self, text: &str) -> String {
        self.context.scrubber.scrub(text).into_owned()
    }
}
