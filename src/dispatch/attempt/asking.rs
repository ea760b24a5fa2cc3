//! Answers one worker's requests, from what has been allowed before or else by asking people, and logs each answer.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};

use super::context::Context;
use super::request::{Decision, OpenRequest, PermissionRequest};
use super::workers::Worker;
use crate::board;
use crate::dispatch::runtimes::Question;
use crate::model::{Allowance, Lasting, LogLevel, Millis, RequestKind, new_id};

/// Nobody can be shown a longer action whole in one chat message.
const LONGEST_ACTION: usize = 1500;
/// Decisions logged on the card for one attempt. The transcript has the later ones.
const LOGGED_DECISIONS: u32 = 50;

pub(super) struct Asking<'a> {
    context: &'a Context,
    worker: &'a Worker,
    decisions: AtomicU32,
    /// The hosts that it has been allowed, each with how long that lasts beyond the attempt.
    hosts: Mutex<HashMap<String, Option<Lasting>>>,
}

impl<'a> Asking<'a> {
    pub(super) fn new(context: &'a Context, worker: &'a Worker) -> Self {
        Self {
            context,
            worker,
            decisions: AtomicU32::new(0),
            hosts: Mutex::default(),
        }
    }

    /// Answers the questions that need no person, so that none of them waits behind one that does.
    pub(super) async fn sort(
        &self,
        questions: &mut mpsc::Receiver<Question>,
        for_people: mpsc::UnboundedSender<Question>,
    ) {
        while let Some(mut question) = questions.recv().await {
            question.what = self.context.scrubber.scrub(&question.what).into_owned();
            if let Some(why) = question.refusal {
                self.conclude(question, Err(why)).await;
            } else if self.is_still_allowed(&question) {
                // This was logged the first time.
                let _ = question.answer.send(true);
            } else if let Some(Allowance { by, card, .. }) = self.allowance_for(&question) {
                let lasting = Some(card.map_or(Lasting::Always, |_| Lasting::Card));
                self.conclude(
                    question,
                    Ok(Decision {
                        allow: true,
                        by,
                        lasting,
                    }),
                )
                .await;
            } else {
                // A runtime bounds how many it has open. If the attempt is ending, dropping this denies it.
                let _ = for_people.send(question);
            }
        }
    }

    /// Returns how long the worker waited. `is_current` says that it still has its card and has not reported.
    pub(super) async fn put_to_people(&self, mut question: Question, is_current: bool) -> Duration {
        let asked = Instant::now();
        let decision = tokio::select! {
            decision = self.ask(question.kind, &question.what, is_current) => decision,
            () = question.answer.closed() => Err("the worker stopped waiting"),
        };
        let waited = asked.elapsed();
        self.worker.state.lock().request = None;
        self.context.workers.tick();
        self.conclude(question, decision).await;
        waited
    }

    /// Whether it asks for a host that it was allowed before, and that has not been withdrawn.
    fn is_still_allowed(&self, question: &Question) -> bool {
        let earlier = self.hosts.lock().get(&question.what).copied();
        question.kind == RequestKind::Host
            && earlier.is_some_and(|lasting| lasting.is_none() || self.allowance_for(question).is_some())
    }

    fn allowance_for(&self, question: &Question) -> Option<Allowance> {
        let open = &self.worker.open;
        let found = (self.context)
            .read(|tx| tx.allowance_for(&tx.card(&open.card)?, &open.agent, question.kind, &question.what));
        // If that cannot be read, people are asked.
        found.ok().flatten()
    }

    /// The error says why nobody decided.
    async fn ask(&self, kind: RequestKind, what: &str, is_current: bool) -> Result<Decision, &'static str> {
        let (context, open) = (self.context, &self.worker.open);
        if !context.workers.is_attended() {
            return Err(match kind {
                RequestKind::Action => "it is not in the agent's `allow` list and there is nobody to ask",
                RequestKind::Host => "it is not in the agent's `network` and there is nobody to ask",
            });
        }
        if what.chars().count() > LONGEST_ACTION {
            return Err("it is too long to show whole");
        }
        if !is_current {
            return Err("the attempt is over");
        }
        let (decide, decided) = oneshot::channel();
        let patience = context.settings.permission_timeout();
        {
            let mut state = self.worker.state.lock();
            let request = PermissionRequest {
                id: new_id(),
                card: open.card.clone(),
                board: state.board.clone(),
                title: state.title.clone(),
                run_id: open.id.clone(),
                agent: open.agent.clone(),
                kind,
                what: what.to_owned(),
                deadline: context.store.now() + patience.as_millis() as Millis,
            };
            state.request = Some(OpenRequest { request, decide });
        }
        context.workers.tick();
        timeout(patience, decided)
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or("nobody answered in time")
    }

    async fn conclude(&self, question: Question, decision: Result<Decision, &str>) {
        if let (
            RequestKind::Host,
            Ok(Decision {
                allow: true, lasting, ..
            }),
        ) = (question.kind, &decision)
        {
            self.hosts.lock().insert(question.what.clone(), *lasting);
        }
        // A worker that has gone needs no answer.
        let _ = question
            .answer
            .send(decision.as_ref().is_ok_and(|decision| decision.allow));
        let (level, outcome) = match decision {
            Ok(Decision {
                allow: true,
                by,
                lasting,
            }) => {
                let allowed = match lasting {
                    None => "Allowed",
                    Some(Lasting::Card) => "Allowed for this card",
                    Some(Lasting::Always) => "Always allowed",
                };
                (LogLevel::Info, format!("{allowed} by {by}"))
            }
            Ok(Decision { by, .. }) => (LogLevel::Warning, format!("Denied by {by}")),
            Err(why) => (LogLevel::Warning, format!("Denied, since {why}")),
        };
        let line = format!("{outcome}: {}", question.kind.describe(&question.what));
        self.worker.reporter.did(&line);
        if self.decisions.fetch_add(1, Ordering::Relaxed) < LOGGED_DECISIONS {
            let (context, open) = (self.context, self.worker.open.clone());
            let logged = (context.store).write(&context.system, move |tx| {
                board::log_for_attempt(tx, &open, level, &line)
            });
            if let Err(error) = logged.await {
                tracing::warn!("could not record a request's answer: {error}");
            }
        }
    }
}
