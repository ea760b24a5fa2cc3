//! Events that take longer than Slack waits for a receipt. Once it has the receipt, Slack will not send one again.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::bot::Bot;
use super::socket::Receipt;
use super::wire::{SLACK, text};
use crate::chat::backlog::Queued;
use crate::chat::platform::Sent;
use crate::chat::unfinished::Unfinished;

/// Well before the receipt goes out by itself.
const KEEP_AFTER: Duration = Duration::from_secs(1);

impl Bot {
    pub(super) async fn answer_and_keep(&self, payload: &Value, receipt: Receipt, queued: Queued) -> Sent<()> {
        let (event, done) = (&payload["event"], CancellationToken::new());
        let name = [&event["ts"], &event["channel"], &payload["event_id"]]
            .map(text)
            .join(" ");
        let kept = || {
            json!({
                "event": event, "event_id": payload["event_id"], "is_ext_shared_channel": payload["is_ext_shared_channel"],
            })
        };
        let unfinished = Unfinished::new(&self.chat.memory, SLACK, &name);
        let keep = unfinished.keep_during(Box::pin(done.cancelled()), kept, KEEP_AFTER, || drop(receipt));
        tokio::join!(self.answer_event(payload, done.clone().drop_guard(), queued), keep).0
    }

    pub(super) fn take_up_unfinished(self: &Arc<Self>) {
        Unfinished::take_up(&self.chat, SLACK, &self.answering, |payload| {
            let (bot, queued) = (Arc::clone(self), self.queue(&payload));
            async move {
                let receipt = CancellationToken::new().drop_guard();
                if let Err(failure) = bot.answer_event(&payload, receipt, queued).await {
                    tracing::warn!(%failure, "could not answer in Slack");
                }
            }
        });
    }
}
