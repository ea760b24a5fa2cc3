//! Fetching the files that came with a command. Whatever is not taken is said.

use std::sync::Arc;

use super::context::{Attached, Downloads};
use super::service::Commands;
use crate::actions::NewFile;
use crate::auth::Grant;
use crate::model::{MAX_FILE_BYTES, file_name};

/// A message holds ten at most, and may quote another.
const MOST_FILES: usize = 20;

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
                    let _turn = self.downloading.acquire().await;
                    match downloads.open(file).await {
                        Err(why) => why,
                        Ok(bytes) => {
                            match self.store.receive_file(grant, &file.name, None, bytes).await {
                                Ok(upload) => taken.push(NewFile::Received(upload)),
                                Err(error) => problems.push(error.to_string()),
                            }
                            continue;
                        }
                    }
                }
            };
            problems.push(format!("{} was not taken: {why}.", file_name(&file.name)));
        }
        problems
    }
}
