//! Fetching the files that came with a command. Whatever is not taken is said.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::context::{Attached, Downloads};
use super::service::Commands;
use crate::actions::NewFile;
use crate::auth::Grant;
use crate::model::{MAX_FILE_BYTES, file_name};
use crate::retry::Retry;

/// A message holds ten at most, and may quote another.
const MOST_FILES: usize = 20;
const TRIES: usize = 3;
const RETRY: Retry = Retry::new(Duration::from_millis(400), Duration::from_secs(1));
/// No further try begins after this.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Files {
    pub attached: Vec<Attached>,
    pub downloads: Option<Arc<dyn Downloads>>,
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
