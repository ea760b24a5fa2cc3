//! Waiting out a platform's outage, and saying so in its state.

use std::time::Duration;

use crate::health::{self, State};
use crate::model::PlatformId;
use crate::retry::Retry;

pub(super) const RECONNECT: Retry = Retry::new(Duration::from_millis(500), Duration::from_secs(30));
/// How long a bot that is stopping waits for the answers that it is still giving.
pub(super) const LAST_ANSWERS_LIMIT: Duration = Duration::from_secs(5);

pub(super) fn record_connected(platform: PlatformId) {
    health::record(platform.as_str(), State::Connected);
    tracing::info!("connected to {}", platform.title());
}

pub(super) fn record_outage(platform: PlatformId, reason: String) {
    tracing::warn!("{reason}; trying again");
    health::record(platform.as_str(), State::Down(reason));
}
