//! The line between a runtime and the supervisor of one attempt.
//!
//! Reports never wait and take bounded room, so a worker that floods its output slows nothing else.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::transcript::Transcript;
use crate::dispatch::scrub::Scrubber;
use crate::model::{Conversation, RequestKind};

/// What a runtime tells the supervisor, and how it learns that it should stop.
#[derive(Clone)]
pub(crate) struct Reporter {
    reported: Arc<Mutex<Reported>>,
    changed: Arc<Notify>,
    questions: mpsc::Sender<Question>,
    stop: CancellationToken,
}

/// All that was reported so far.
pub(crate) struct Reported {
    pub accepted: Option<Accepted>,
    pub transcript: Transcript,
    pub model: Option<String>,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
    /// `None` for an attempt that an earlier process launched.
    pub conversation: Option<Conversation>,
}

/// Tokens that a run used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tokens {
    pub input: u64,
    pub output: u64,
}

/// A worker's request for permission. Dropping it denies it.
pub(crate) struct Question {
    pub kind: RequestKind,
    pub what: String,
    /// Why nobody may allow it. It is then only logged.
    pub refusal: Option<&'static str>,
    pub answer: oneshot::Sender<bool>,
}

impl Reporter {
    pub(crate) fn new(scrubber: Scrubber, stop: CancellationToken) -> (Self, mpsc::Receiver<Question>) {
        let (questions, asked) = mpsc::channel(1);
        let reported = Reported {
            accepted: None,
            transcript: Transcript::new(scrubber),
            model: None,
            tokens: None,
            cost_usd: None,
            conversation: None,
        };
        (
            Self {
                reported: Arc::new(Mutex::new(reported)),
                changed: Arc::default(),
                questions,
                stop,
            },
            asked,
        )
    }

    /// The agent has taken the work.
    pub(crate) fn accepted(&self, accepted: Accepted) {
        self.report(|all| all.accepted = Some(accepted));
    }

    /// More of the worker's current message. The last message goes on a card whose worker did not report.
    pub(crate) fn said(&self, text: &str) {
        self.report(|all| all.transcript.say(text));
    }

    /// A step that the worker took, such as a tool call. It ends the current message.
    pub(crate) fn did(&self, step: &str) {
        self.report(|all| all.transcript.step(step));
    }

    /// The model that answers, where that shows only after the launch. The first one named stands.
    pub(crate) fn answered_by(&self, model: &str) {
        self.report(|all| all.model = all.model.take().or_else(|| Some(model.to_owned())));
    }

    /// The run's tokens so far.
    pub(crate) fn used(&self, tokens: Tokens) {
        self.report(|all| all.tokens = Some(tokens));
    }

    /// The run's cost so far. It never goes down, so no report can win back some of the day's budget.
    pub(crate) fn cost(&self, usd: f64) {
        if usd.is_finite() && usd >= 0.0 {
            // With all of a float's digits, it could change in the last one each time that its JSON is read.
            let usd = format!("{usd:.6}").parse().unwrap_or(usd);
            self.report(|all| all.cost_usd = Some(all.cost_usd.map_or(usd, |before| before.max(usd))));
        }
    }

    /// Notes how far the conversation has come.
    pub(crate) fn conversed(&self, change: impl FnOnce(&mut Conversation)) {
        self.report(|all| all.conversation.as_mut().map_or((), change));
    }

    /// Asks whether the worker may do something. `what` must describe it exactly.
    pub(crate) async fn ask(&self, kind: RequestKind, what: String) -> bool {
        self.put(kind, what, None).await
    }

    /// Has the card's log say that a connection was refused, and why.
    pub(crate) async fn refused(&self, host: String, why: &'static str) {
        self.put(RequestKind::Host, host, Some(why)).await;
    }

    async fn put(&self, kind: RequestKind, what: String, refusal: Option<&'static str>) -> bool {
        let (answer, answered) = oneshot::channel();
        let question = Question {
            kind,
            what,
            refusal,
            answer,
        };
        self.questions.send(question).await.is_ok() && answered.await.unwrap_or(false)
    }

    /// Completes once the worker should be ended.
    pub(crate) async fn stop_requested(&self) {
        self.stop.cancelled().await;
    }

    pub(crate) fn reported(&self) -> MutexGuard<'_, Reported> {
        self.reported.lock()
    }

    /// Completes after a report. Reports made meanwhile are merged.
    pub(crate) async fn changed(&self) {
        self.changed.notified().await;
    }

    fn report(&self, change: impl FnOnce(&mut Reported)) {
        change(&mut self.reported.lock());
        self.changed.notify_one();
    }
}

/// What the agent said about a run when it took it. `None` keeps what was stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Accepted {
    pub session_key: Option<String>,
    pub model: Option<String>,
}
