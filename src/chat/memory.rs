//! What the bot remembers of its own messages: the card that one is about, or what a button was too short to hold.
//!
//! No message waits for this. A fact can be recalled at once, and reaches the file a moment later.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tokio::time::{interval, sleep};

use crate::auth::Grant;
use crate::model::{HOUR, Millis, Result};
use crate::store::{Remembered, Store};

/// Facts from within this time share one write, so that they seldom delay a command's own.
const GATHER: Duration = Duration::from_millis(200);
const SWEEP: Duration = Duration::from_secs(60 * 60);
const DAY: Millis = 24 * HOUR;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Ids and names, kept for a year.
    Fact,
    /// What people wrote, kept for a week.
    Words,
}

pub(super) struct Memory {
    store: Store,
    system: Grant,
    unsaved: Mutex<HashMap<String, Remembered>>,
    added: Notify,
}

impl Memory {
    pub(super) fn new(store: Store, system: Grant) -> Self {
        Self {
            store,
            system,
            unsaved: Mutex::default(),
            added: Notify::new(),
        }
    }

    pub(super) fn remember(&self, kind: Kind, key: String, value: &impl Serialize) {
        let (has_words, days) = match kind {
            Kind::Fact => (false, 365),
            Kind::Words => (true, 7),
        };
        let it = Remembered {
            value: serde_json::to_string(value).expect("what is remembered holds only strings and numbers"),
            has_words,
            expires_at: self.store.now() + days * DAY,
        };
        self.unsaved.lock().insert(key, it);
        self.added.notify_one();
    }

    /// What cannot be read counts as forgotten.
    pub(super) fn recall<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let unsaved = self.unsaved.lock().get(key).map(|it| it.value.clone());
        let value = unsaved.or_else(|| self.store.read(&self.system, |tx| tx.remembered(key)).ok()?)?;
        serde_json::from_str(&value).ok()
    }

    /// What has been saved under the keys that start with `start`.
    pub(super) fn saved_under<T: DeserializeOwned>(&self, start: &str) -> Vec<(String, T)> {
        let saved = self.store.read(&self.system, |tx| tx.remembered_under(start));
        let read = |(key, value): (String, String)| Some((key, serde_json::from_str(&value).ok()?));
        saved.into_iter().flatten().filter_map(read).collect()
    }

    /// Unlike remembering, this is in the file when it returns.
    pub(super) async fn forget(&self, key: String) -> Result<()> {
        self.unsaved.lock().remove(&key);
        self.store.write(&self.system, move |tx| tx.forget(&key)).await
    }

    pub(super) async fn keep_saving(&self) -> Infallible {
        let mut sweeps = interval(SWEEP);
        loop {
            tokio::select! {
                () = self.added.notified() => {
                    sleep(GATHER).await;
                    self.save().await;
                }
                _ = sweeps.tick() => {
                    self.save().await;
                    // The next sweep tries again.
                    _ = self.store.write(&self.system, |tx| tx.forget_expired()).await;
                }
            }
        }
    }

    /// What cannot be written now stays for the next try.
    pub(super) async fn save(&self) {
        let batch = self.unsaved.lock().clone();
        if batch.is_empty() {
            return;
        }
        let written = self.store.write(&self.system, move |tx| {
            batch.iter().try_for_each(|(key, it)| tx.remember(key, it))?;
            Ok(batch)
        });
        match written.await {
            Ok(saved) => self.unsaved.lock().retain(|key, it| saved.get(key) != Some(it)),
            Err(error) => tracing::warn!(%error, "could not save what the bot's latest messages are about"),
        }
    }
}
