//! Messages that are slow to carry out, such as one with a large file. The platform will not send one again after a
//! crash, so we keep it ourselves until it is done. If it was done just before the crash, it is refused as a repeat.

use std::pin::pin;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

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

    /// Those that the last process left, each with its event.
    pub(super) fn left(memory: &'a Memory, platform: PlatformId) -> Vec<(Self, Value)> {
        let saved = memory.saved_under(&key(platform, "")).into_iter();
        saved.map(|(key, event)| (Self { memory, key }, event)).collect()
    }

    /// Keeps `event` while `work` goes on past `after`, and calls `when_kept` once it is saved.
    pub(super) async fn keep_during<T>(
        self,
        work: impl Future<Output = T>,
        event: &Value,
        after: Duration,
        when_kept: impl FnOnce(),
    ) -> T {
        let mut work = pin!(work);
        if let Ok(outcome) = timeout(after, &mut work).await {
            return outcome;
        }
        let keep = async {
            self.memory.remember(Kind::Words, self.key.clone(), event);
            self.memory.save().await;
            when_kept();
        };
        let (outcome, ()) = tokio::join!(work, keep);
        self.forget().await;
        outcome
    }

    pub(super) async fn forget(self) {
        if let Err(error) = self.memory.forget(self.key).await {
            tracing::warn!(%error, "could not forget a message that has been carried out");
        }
    }
}

fn key(platform: PlatformId, name: &str) -> String {
    format!("{} unfinished {name}", platform.as_str())
}
