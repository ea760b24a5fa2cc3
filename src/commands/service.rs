//! The entry points that surfaces call.

use std::sync::Arc;
use std::time::Instant;

use tracing::Instrument;

use super::admission::{Admission, Admitted};
use super::buttons::spell_out;
use super::input::{Delivery, Input};
use crate::auth::{Gate, Sender};
use crate::dispatch::Dispatcher;
use crate::metrics;
use crate::model::Error;
use crate::present::{Reply, Tone};
use crate::store::Store;

/// Cheap to clone.
#[derive(Clone)]
pub struct Commands {
    pub(super) store: Store,
    pub(super) gate: Arc<Gate>,
    pub(super) dispatcher: Dispatcher,
}

impl Commands {
    pub fn new(store: Store, gate: Arc<Gate>, dispatcher: Dispatcher) -> Self {
        Self {
            store,
            gate,
            dispatcher,
        }
    }

    /// Carries out what [`Self::admit`] let in. A read is ready at the first poll.
    pub async fn run(&self, admitted: Admitted) -> Reply {
        let Admitted {
            command,
            grant,
            credit,
            written,
            trace,
            ..
        } = admitted;
        let outcome = self.handle(&grant, command).instrument(trace.span.clone()).await;
        trace.finish(metrics::outcome(&outcome));
        match outcome {
            Ok(mut reply) => {
                reply.blocks.splice(0..0, credit);
                reply
            }
            Err(error) => refusal(error, written),
        }
    }

    /// Both steps, for an input that cannot ask for a form.
    pub async fn answer(&self, sender: &Sender, input: Input<'_>) -> (Reply, Delivery) {
        self.conclude(self.admit(sender, input)).await
    }

    /// The second of those steps.
    pub async fn conclude(&self, admission: Admission) -> (Reply, Delivery) {
        match admission {
            Admission::Refused(refusal) => (refusal, Delivery::Public),
            Admission::Form(_) => (
                Error::internal("a form was asked for where none can open").into(),
                Delivery::Public,
            ),
            Admission::Admitted(admitted) => {
                let delivery = admitted.delivery();
                (self.run(admitted).await, delivery)
            }
        }
    }

    /// The answer to a typed command, for a surface that has neither buttons nor onlookers.
    pub async fn respond(&self, sender: &Sender, text: &str) -> Reply {
        spell_out(self.answer(sender, Input::Text(text)).await.0)
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::saying(Tone::Refusal, error.to_string())
    }
}

/// A form is gone once it is sent, so its refusal holds what was `written` in it.
pub(super) fn refusal(error: Error, written: Vec<String>) -> Reply {
    let mut reply = Reply::from(error);
    if !written.is_empty() {
        reply.heading("What you wrote");
    }
    written.into_iter().for_each(|text| reply.quote(text));
    reply
}

/// One command's span. It holds nothing that was typed, since people paste secrets into cards.
#[derive(Debug)]
pub(super) struct Trace {
    span: tracing::Span,
    verb: &'static str,
    started: Instant,
}

impl Trace {
    pub fn start(sender: &Sender, verb: &'static str) -> Self {
        let sender = match sender {
            Sender::Local { .. } => "local",
            Sender::Chat(sender) => sender.user.as_str(),
            Sender::Client(client) => &client.name,
            Sender::Worker(_) => "worker",
        };
        Self {
            span: tracing::info_span!("command", %sender, %verb),
            verb,
            started: Instant::now(),
        }
    }

    pub fn finish(self, outcome: &'static str) {
        let elapsed = self.started.elapsed();
        metrics::record("chat", self.verb, outcome, elapsed);
        self.span.in_scope(|| tracing::info!(%outcome, ?elapsed));
    }
}
