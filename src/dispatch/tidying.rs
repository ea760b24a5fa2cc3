//! Telling `project` which cards are finished, so that it can clear their folders and branches away.

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;

use super::attempt::{Context, changed};
use super::dispatcher::Dispatcher;
use crate::model::{Artifact, Attachment, CardId, List, Status};
use crate::project::Cards;

/// The least time between two looks for workspaces to remove.
const TIDY_PAUSE: Duration = Duration::from_secs(60);

impl Dispatcher {
    pub(super) async fn tidy(&self, mut changes: watch::Receiver<u64>) -> Infallible {
        loop {
            changes.mark_unchanged();
            self.0.workspaces.tidy(&*self.0).await;
            changed(&mut changes).await;
            sleep(TIDY_PAUSE).await;
        }
    }

    /// What finished cards have left that is not cleared away, each with the reason.
    pub async fn kept(&self) -> Result<Vec<String>, String> {
        let kept = self
            .0
            .workspaces
            .kept(&*self.0)
            .await
            .map_err(|error| error.to_string())?;
        Ok(kept.iter().map(ToString::to_string).collect())
    }
}

impl Cards for Context {
    fn finished(&self, id: &CardId) -> Option<Vec<PathBuf>> {
        let finished = self.read(|tx| {
            if tx.open_attempt(id)?.is_some() {
                return Ok(None);
            }
            let Some(card) = tx.find_card(id)? else {
                return Ok(Some(Vec::new()));
            };
            if card.status != Status::Done && !card.is_archived() {
                return Ok(None);
            }
            let artifacts = tx.newest::<Artifact>(&card, List::Artifacts.limit())?.into_iter();
            let files: Vec<Attachment> = tx.newest(&card, List::Attachments.limit())?;
            let is_copied = |artifact: &Artifact| {
                let later = files.iter().filter(|file| file.created_at >= artifact.created_at);
                later
                    .flat_map(|file| &file.copy_of)
                    .any(|source| Some(&source.path) == artifact.path.as_ref())
            };
            Ok(Some(
                artifacts
                    .filter(|artifact| !is_copied(artifact))
                    .filter_map(|artifact| Some(artifact.path?.as_str().into()))
                    .collect(),
            ))
        });
        finished.ok().flatten()
    }

    fn starting_with(&self, start: &str) -> Option<CardId> {
        self.read(|tx| tx.id_by_prefix(start)).ok()
    }

    fn bases(&self) -> Vec<String> {
        self.settings
            .boards
            .values()
            .filter_map(|board| board.base.clone())
            .collect()
    }
}
