//! Events that take longer than Slack waits for a receipt, such as a message with a large file. Slack will not send one
//! of those again, so we keep it ourselves until it has been carried out.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::bot::Bot;
use super::socket::Receipt;
use super::wire::text;
use crate::chat::memory::Kind;
use crate::chat::platform::Sent;

/// Well before the receipt goes out by itself.
const KEEP_AFTER: Duration = Duration::from_secs(1);
const UNFINISHED: &str = "slack unfinished ";

impl Bot {
    /// With no receipt, it is one that was kept.
    pub(super) async fn answer_and_keep(&self, payload: &Value, receipt: Option<Receipt>) -> Sent<()> {
        let (event, done) = (&payload["event"], CancellationToken::new());
        let key = format!(
            "{UNFINISHED}{} {} {}",
            text(&event["ts"]),
            text(&event["channel"]),
            text(&payload["event_id"])
        );
        let keep = async {
            if let Some(_receipt) = receipt {
                if timeout(KEEP_AFTER, done.cancelled()).await.is_ok() {
                    return Ok(());
                }
                let kept = json!({
                    "event": event, "event_id": payload["event_id"], "is_ext_shared_channel": payload["is_ext_shared_channel"],
                });
                self.chat.memory.remember(Kind::Words, key.clone(), &kept);
                self.chat.memory.save().await;
            }
            done.cancelled().await;
            self.chat.memory.forget(key).await
        };
        let (answered, forgotten) = tokio::join!(self.answer_event(payload, done.clone().drop_guard()), keep);
        answered.and(Ok(forgotten?))
    }

    /// One that was carried out just before the crash is refused as a repeat.
    pub(super) fn take_up_unfinished(self: &Arc<Self>) {
        let (bot, unfinished) = (Arc::clone(self), self.chat.memory.saved_under::<Value>(UNFINISHED));
        self.answering.spawn(async move {
            for (_, payload) in unfinished {
                if let Err(failure) = bot.answer_and_keep(&payload, None).await {
                    tracing::warn!(%failure, "could not answer in Slack");
                }
            }
        });
    }
}
