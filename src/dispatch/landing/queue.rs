//! Taking approved cards to their landings.
//!
//! Approvals are read from the file, so landing goes on after a restart, and whichever process approved.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tracing::Instrument;

use super::lander::Lander;
use crate::dispatch::attempt::changed;
use crate::dispatch::dispatcher::Dispatcher;
use crate::model::Result;
use crate::project::Purpose;

/// A busy board is looked at no more often than this.
const LOOK_PAUSE: Duration = Duration::from_millis(20);
/// For a board that could not be read.
const AFTER_FAILURE: Duration = Duration::from_secs(60);

/// The landings under way: one for each repository. Each gives its repository's name when it ends.
#[derive(Default)]
struct Landings {
    busy: HashSet<String>,
    tasks: FuturesUnordered<JoinHandle<String>>,
}

impl Dispatcher {
    pub(in crate::dispatch) async fn land_what_is_approved(&self, mut changes: watch::Receiver<u64>) -> Infallible {
        self.0.workspaces.remove_leftovers(Purpose::Landing).await;
        let mut landings = Landings::default();
        loop {
            changes.mark_unchanged();
            let looked = self.start_landings(&mut landings);
            if let Err(error) = &looked {
                tracing::warn!("could not look for cards to land, and will try again: {error}");
            }
            sleep(LOOK_PAUSE).await;
            tokio::select! {
                () = changed(&mut changes) => {}
                () = sleep(AFTER_FAILURE), if looked.is_err() => {}
                Some(Ok(project)) = landings.tasks.next() => drop(landings.busy.remove(&project)),
            }
        }
    }

    fn start_landings(&self, landings: &mut Landings) -> Result<()> {
        let context = &self.0;
        context.read(|tx| {
            for card in tx.cards_to_land()? {
                let Some(approval) = card.landing().cloned() else {
                    continue;
                };
                let attempt = tx.attempt(&card, &approval.attempt)?.unwrap_or_default();
                let project = attempt
                    .commits
                    .as_ref()
                    .map(|commits| commits.project.clone())
                    .unwrap_or_default();
                if landings.busy.insert(project.clone()) {
                    let span = tracing::info_span!(parent: None, "landing", card = card.id.short());
                    let lander = Lander {
                        context: Arc::clone(context),
                        card,
                        approval,
                        attempt,
                    };
                    let land = async move {
                        let context = Arc::clone(&lander.context);
                        lander.land().await;
                        context.spares.changed.notify_one();
                        project
                    };
                    landings.tasks.push(context.tasks.spawn(land.instrument(span)));
                }
            }
            Ok(())
        })
    }

    /// Completes when no card waits to land.
    pub(in crate::dispatch) async fn all_landed(&self) -> Result<()> {
        let mut changes = self.0.store.changes()?;
        while !self.0.read(|tx| tx.cards_to_land())?.is_empty() {
            changed(&mut changes).await;
        }
        Ok(())
    }
}
