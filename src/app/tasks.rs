//! The long-running parts of one process. They stop together: on a signal, or as soon as any of them ends.

use anyhow::{Context, ensure};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub(super) struct Tasks {
    running: JoinSet<anyhow::Result<()>>,
    stop: CancellationToken,
    signals: [Signal; 2],
}

impl Tasks {
    /// From here on, SIGTERM and SIGINT ask for a clean stop.
    pub(super) fn new() -> anyhow::Result<Self> {
        let signals = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
        Ok(Self {
            running: JoinSet::new(),
            stop: CancellationToken::new(),
            signals,
        })
    }

    /// What tells a part to finish.
    pub(super) fn stop(&self) -> CancellationToken {
        self.stop.clone()
    }

    /// `name` starts the message if the part fails.
    pub(super) fn spawn<E: Into<anyhow::Error>>(
        &mut self,
        name: &'static str,
        part: impl Future<Output = Result<(), E>> + Send + 'static,
    ) {
        self.running
            .spawn(async move { part.await.map_err(Into::into).context(name) });
    }

    /// Waits until every part has stopped, and returns the first failure. A second signal stops the waiting.
    pub(super) async fn finish(mut self) -> anyhow::Result<()> {
        let [terminate, interrupt] = &mut self.signals;
        let mut next_signal = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
        let (mut outcome, mut signalled) = (Ok(()), false);
        while !(self.stop.is_cancelled() && self.running.is_empty()) {
            tokio::select! {
                Some(ended) = self.running.join_next() => {
                    outcome = outcome.and(ended.unwrap_or_else(|panic| Err(panic.into())));
                }
                () = next_signal() => {
                    ensure!(!signalled, "stopped by a second signal before everything had finished");
                    signalled = true;
                    tracing::info!("stopping");
                }
            }
            self.stop.cancel();
        }
        outcome
    }
}
