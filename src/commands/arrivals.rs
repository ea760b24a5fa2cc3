//! The files that are on their way, and the messages that wait for them.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{Mutex as Turns, OwnedMutexGuard, Semaphore};

use crate::auth::Grant;
use crate::model::CardId;

/// Each download holds a few megabytes of buffers, and the store writes only one at a time.
const DOWNLOADS_AT_ONCE: usize = 4;

type SenderAndCard = (String, CardId);

pub(super) struct Arrivals {
    pub downloading: Semaphore,
    turns: Mutex<HashMap<SenderAndCard, Weak<Turns<()>>>>,
}

impl Default for Arrivals {
    fn default() -> Self {
        Self {
            downloading: Semaphore::new(DOWNLOADS_AT_ONCE),
            turns: Mutex::default(),
        }
    }
}

impl Arrivals {
    /// Waits until the files that this sender sent to `card` earlier are on it, so that "see the screenshot" never comes
    /// before the screenshot. Their later messages wait until the result is dropped.
    pub(super) async fn turn(&self, grant: &Grant, card: &CardId, has_files: bool) -> Option<OwnedMutexGuard<()>> {
        let turns = {
            let (mut all, key) = (self.turns.lock(), (grant.actor().id.clone(), card.clone()));
            all.retain(|_, turns| turns.strong_count() > 0);
            match all.get(&key).and_then(Weak::upgrade) {
                Some(turns) => turns,
                None if !has_files => return None,
                None => {
                    let turns = Arc::default();
                    all.insert(key, Arc::downgrade(&turns));
                    turns
                }
            }
        };
        Some(turns.lock_owned().await)
    }
}
