//! Messages that are slow to carry out, because of a large file or an outage. The platform will not send one again after
//! a crash, so we keep it ourselves until it is done. If it was done just before the crash, it is refused as a repeat.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::conversation::Chat;
use super::memory::{Kind, Memory};
use crate::model::PlatformId;

pub(super) struct Unfinished<'a> {
    memory: &'a Memory,
    key: String,
}

impl<'a> Unfinished<'a> {
    /// They are taken up in the order of their `name`s.
    pub(super) fn new(memory: &'a Memory, platform: PlatformId, name: &str) -> Self {
        let key = key(platform, name);
        Self { memory, key }
    }

    /// Gives `answer` each event that the last process left. Call it before connecting, so that no new one is among them.
    pub(super) fn take_up<F: Future<Output = ()> + Send + 'static>(
        chat: &Arc<Chat>,
        platform: PlatformId,
        tasks: &TaskTracker,
        answer: impl Fn(Value) -> F,
    ) {
        for (key, event) in chat.memory.saved_under(&key(platform, "")) {
            let (chat, answered) = (Arc::clone(chat), answer(event));
            tasks.spawn(async move {
                answered.await;
                forget(&chat.memory, key).await;
            });
        }
    }

    /// Keeps `event` while `work` goes on past `after`, and calls `when_kept` once it is saved.
    pub(super) async fn keep_during<T>(
        self,
        mut work: impl Future<Output = T> + Unpin,
        event: impl FnOnce() -> Value,
        after: Duration,
        when_kept: impl FnOnce(),
    ) -> T {
        if let Ok(outcome) = timeout(after, &mut work).await {
            return outcome;
        }
        let keep = async {
            self.memory.remember(Kind::Words, self.key.clone(), &event());
            self.memory.save().await;
            when_kept();
        };
        let (outcome, ()) = tokio::join!(work, keep);
        forget(self.memory, self.key).await;
        outcome
    }
}

async fn forget(memory: &Memory, key: String) {
    if let Err(error) = memory.forget(key).await {
        tracing::warn!(%error, "could not forget a message that has been carried out");
    }
}

fn key(platform: PlatformId, name: &str) -> String {
    format!("{} unfinished {name}", platform.as_str())
}
