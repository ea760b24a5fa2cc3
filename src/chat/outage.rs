//! Waiting out a platform's outage, and saying so in its state.

use std::fmt::Display;
use std::time::Duration;

use tokio::time::Instant;

use crate::health::{self, State};
use crate::model::PlatformId;
use crate::present::{Reply, Tone};
use crate::retry::Retry;

pub(super) const RECONNECT: Retry = Retry::new(Duration::from_millis(500), Duration::from_secs(30));
/// How long a bot that is stopping waits for the answers that it is still giving.
pub(super) const LAST_ANSWERS_LIMIT: Duration = Duration::from_secs(5);

/// Repeats a request that a message needs, to be carried out or answered. A platform can go on delivering messages
/// while the rest of its API is down. It gives up after a day.
pub(super) async fn wait_out<T, E: Display, F: Future<Output = Result<T, E>>>(
    request: impl FnMut() -> F,
    is_outage: impl Fn(&E) -> bool,
) -> Result<T, E> {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let report = |reason| tracing::warn!("{reason}; a message waits for it");
    RECONNECT
        .until(Instant::now() + DAY)
        .run(request, reporting(is_outage, report))
        .await
}

/// `is_outage`, which also passes each outage to `report`.
pub(super) fn reporting<E: Display>(is_outage: impl Fn(&E) -> bool, report: impl Fn(String)) -> impl Fn(&E) -> bool {
    move |failure| is_outage(failure).then(|| report(failure.to_string())).is_some()
}

/// The refusal for a sender who could not be looked up.
pub(super) fn unchecked(failure: &impl Display) -> Reply {
    tracing::warn!(%failure, "could not look up a sender");
    Reply::saying(
        Tone::Refusal,
        format!("I could not check who you are, so I did nothing: {failure}."),
    )
}

pub(super) fn record_connected(platform: PlatformId) {
    health::record(platform.as_str(), State::Connected);
    tracing::info!("connected to {}", platform.title());
}

pub(super) fn record_outage(platform: PlatformId, reason: String) {
    tracing::warn!("{reason}; trying again");
    health::record(platform.as_str(), State::Down(reason));
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_lookup_outlasts_an_outage_of_hours_but_not_of_days() {
        for (hours, outcome) in [(23, Ok(())), (25, Err("down"))] {
            let back_at = Instant::now() + Duration::from_secs(hours * 60 * 60);
            let lookup = || ready((Instant::now() >= back_at).then_some(()).ok_or("down"));
            assert_eq!(wait_out(lookup, |_| true).await, outcome);
        }
    }
}
