//! The events that are pushed to a client.

use std::time::Duration;

use futures_util::Stream;
use futures_util::stream::unfold;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

pub(super) const CHANGED: &str = "plugin.workboard.changed";
pub(super) const TICK: &str = "tick";
pub(super) const SHUTDOWN: &str = "shutdown";

pub(super) const TICK_INTERVAL: Duration = Duration::from_secs(30);
/// Clients reload on each event, so a burst of writes is merged into a few events.
const CHANGE_SPACING: Duration = Duration::from_millis(50);

/// The board's revision after each change, or after the last of several close together.
pub(super) fn revisions(changes: watch::Receiver<u64>) -> impl Stream<Item = u64> {
    unfold((changes, None), async |(mut changes, quiet_until)| {
        if let Some(instant) = quiet_until {
            sleep_until(instant).await;
        }
        changes.changed().await.ok()?;
        let revision = *changes.borrow_and_update();
        Some((revision, (changes, Some(Instant::now() + CHANGE_SPACING))))
    })
}
