//! Fetching the files that came with a command. Whatever is not taken is said.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Mutex as Turns, OwnedMutexGuard, Semaphore};
use tokio::time::Instant;

use super::context::{Attached, Downloads};
use super::service::Commands;
use crate::actions::NewFile;
use crate::auth::Grant;
use crate::model::{CardId, MAX_FILE_BYTES, file_name};
use crate::retry::Retry;

/// A message holds ten at most, and may quote another.
const MOST_FILES: usize = 20;
/// Each download holds a few megabytes of buffers, and the store writes only one at a time.
const DOWNLOADS_AT_ONCE: usize = 4;
const TRIES: usize = 3;
const RETRY: Retry = Retry::new(Duration::from_millis(400), Duration::from_secs(1));
/// No further try begins after this.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Files {
    pub attached: Vec<Attached>,
    pub downloads: Option<Arc<dyn Downloads>>,
}

/// The files that are on their way.
pub(super) struct Arrivals {
    downloading: Semaphore,
    /// By sender and card.
    turns: Mutex<HashMap<(String, CardId), Weak<Turns<()>>>>,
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
    pub(super) async fn turn(&self, grant: &Grant, card: &CardId, files: &Files) -> Option<OwnedMutexGuard<()>> {
        let turns = {
            let (mut all, key) = (self.turns.lock(), (grant.actor().id.clone(), card.clone()));
            all.retain(|_, turns| turns.strong_count() > 0);
            match all.get(&key).and_then(Weak::upgrade) {
                Some(turns) => turns,
                None if files.attached.is_empty() => return None,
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

impl Commands {
    /// Adds each file to `taken`, which is `None` for a command that takes none. Returns a sentence for each of the rest.
    pub(super) async fn fetch(
        &self,
        grant: &Grant,
        files: &Files,
        mut taken: Option<&mut Vec<NewFile>>,
    ) -> Vec<String> {
        let mut problems = Vec::new();
        for (index, file) in files.attached.iter().enumerate() {
            let why = match (&mut taken, &files.downloads) {
                (None, _) => "files go with create, comment or a reply to a card".to_owned(),
                _ if index >= MOST_FILES => format!("I take {MOST_FILES} files at a time"),
                _ if file.bytes > Some(MAX_FILE_BYTES as u64) => format!("it is over {} MiB", MAX_FILE_BYTES >> 20),
                (Some(_), None) => "files cannot be fetched from here".to_owned(),
                (Some(taken), Some(downloads)) => {
                    let mut tries_left = 1..TRIES;
                    let download = RETRY.until(Instant::now() + PATIENCE).run(
                        || self.download(grant, &**downloads, file),
                        |_| tries_left.next().is_some(),
                    );
                    match download.await {
                        Ok(received) => taken.push(received),
                        Err(problem) => problems.push(problem),
                    }
                    continue;
                }
            };
            problems.push(not_taken(file, &why));
        }
        problems
    }

    async fn download(&self, grant: &Grant, downloads: &dyn Downloads, file: &Attached) -> Result<NewFile, String> {
        let _turn = self.arrivals.downloading.acquire().await;
        let bytes = downloads.open(file).await.map_err(|why| not_taken(file, &why))?;
        let received = self.store.receive_file(grant, &file.name, None, bytes).await;
        received.map(NewFile::Received).map_err(|error| error.to_string())
    }
}

fn not_taken(file: &Attached, why: &str) -> String {
    format!("{} was not taken: {why}.", file_name(&file.name))
}
