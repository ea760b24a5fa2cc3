//! The log line and the metric of one command.

use std::time::Instant;

use crate::auth::Sender;
use crate::metrics;

/// One command's span. It holds nothing that was typed, since people paste secrets into cards.
#[derive(Debug)]
pub(super) struct Trace {
    pub span: tracing::Span,
    verb: &'static str,
    started: Instant,
}

impl Trace {
    pub(super) fn start(sender: &Sender, verb: &'static str) -> Self {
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

    pub(super) fn finish(self, outcome: &'static str) {
        let elapsed = self.started.elapsed();
        metrics::record("chat", self.verb, outcome, elapsed);
        self.span.in_scope(|| tracing::info!(%outcome, ?elapsed));
    }
}
