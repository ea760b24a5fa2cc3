//! Making spare worktrees in the background, and replacing them as the base moves.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;

use super::attempt::{WantedSpare, changed};
use super::dispatcher::Dispatcher;
use super::scripts::{self, Scripts};
use crate::project::{ProjectError, Purpose};
use crate::sandbox::NobodyToAsk;

/// Leaves the machine to an agent that is just starting.
const PAUSE: Duration = Duration::from_secs(2);
/// The time between fetches. While the board is not used, it grows to a tenth of the time since a card started.
const LOOK_EVERY: Duration = Duration::from_secs(120);
const KEEP_UNUSED: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// Spares are made one at a time, so one name tells their processes from all others.
const RUN_ID: &str = "spare";

impl Dispatcher {
    /// From now on a worktree is kept ready for each board that names a repository, and for any other once it is used.
    pub(crate) fn keep_spares(&self) {
        let context = &self.0;
        context.spares.keep();
        for (board, _) in context.settings.boards.iter().filter(|(_, it)| it.workspace.is_some()) {
            for agent in context.agents.serving(Some(board)) {
                context.spares.want(&context.terms(agent, board));
            }
        }
    }

    pub(super) async fn renew_spares(&self, mut changes: watch::Receiver<u64>) -> Infallible {
        let (context, spares) = (&*self.0, &self.0.spares);
        if !spares.are_kept() {
            return std::future::pending().await;
        }
        scripts::end_leftovers(context, RUN_ID).await;
        context.workspaces.remove_leftovers(Purpose::Spare).await;
        loop {
            let unused_for = spares.all().iter().map(|it| it.asked_at.lock().elapsed()).min();
            let wait = unused_for.map_or(Duration::MAX, |time| (time / 10).max(LOOK_EVERY));
            changes.mark_unchanged();
            // Somebody who is using the board may be about to start a card.
            let is_in_use = async {
                sleep(LOOK_EVERY).await;
                changed(&mut changes).await;
            };
            tokio::select! {
                () = sleep(wait) => {}
                () = is_in_use => {}
                () = spares.changed.notified() => {}
            }
            sleep(PAUSE).await;
            // Each landing moves the base again. If the board cannot be read, the landings say so.
            _ = self.all_landed().await;
            for wanted in spares.all() {
                if let Err(error) = wanted.slot.empty_bins().await {
                    tracing::warn!("could not remove what an old `setup` left: {error}");
                }
                if let Err(error) = self.renew(&wanted).await {
                    tracing::warn!("could not make a spare worktree, so the next card will make its own: {error}");
                }
            }
        }
    }

    async fn renew(&self, wanted: &WantedSpare) -> Result<(), ProjectError> {
        let (context, terms) = (&*self.0, &wanted.terms);
        let next = if wanted.asked_at.lock().elapsed() < KEEP_UNUSED {
            context.workspaces.next_start(&terms.rules).await?
        } else {
            None
        };
        if next.as_ref().is_some_and(|next| wanted.slot.is_fresh(next)) {
            return Ok(());
        }
        let stale = wanted.slot.replace(None);
        let Some(next) = next.filter(|next| wanted.failed_on.lock().as_deref() != Some(next.commit())) else {
            return match stale {
                Some(stale) => stale.remove().await,
                None => Ok(()),
            };
        };
        let commit = next.commit().to_owned();
        context.scrubber.learn_copied(&terms.rules);
        let (mut spare, folder) = next.check_out(stale, &terms.rules).await?;
        let scripts = Scripts {
            context,
            terms,
            folder: &folder,
            run_id: RUN_ID,
        };
        if let Some(failure) = scripts
            .set_up_approved(Arc::new(NobodyToAsk), " in a spare worktree")
            .await
        {
            *wanted.failed_on.lock() = Some(commit);
            spare.remove().await?;
            tracing::warn!("{failure}");
            return Ok(());
        }
        spare.finish(terms.board.setup.is_some());
        wanted.slot.replace(Some(spare));
        tracing::info!("a spare worktree is ready at {commit:.7}");
        Ok(())
    }
}
