//! Messages that are slow to carry out, such as one with a large file. The platform will not send one again after a
//! crash, so we keep it ourselves until it is done. If it was done just before the crash, it is refused as a repeat.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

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
    pub(super) fn take_up<F: Future<Output = ()>, A: Fn(Value) -> F>(
        chat: Arc<Chat>,
        platform: PlatformId,
        answer: A,
    ) -> impl Future<Output = ()> + use<F, A> {
        let left = chat.memory.saved_under(&key(platform, ""));
        async move {
            for (key, event) in left {
                answer(event).await;
                forget(&chat.memory, key).await;
            }
        }
    }

    /// Keeps `event` while `work` goes on past `after`, and calls `when_kept` once it is saved.
    pub(super) async fn keep_during<T>(
        self,
        work: impl Future<Output = T>,
        event: impl FnOnce() -> Value,
        after: Duration,
        when_kept: impl FnOnce(),
    ) -> T {
        let mut work = pin!(work);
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
