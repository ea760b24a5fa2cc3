//! Messages that wait for a lookup. A platform can go on delivering messages while the rest of its API is down, and
//! it will not deliver them again.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use super::outage::wait_out;
use super::recent::Recent;

/// Longer than a lookup takes when all is well.
const SLOW: Duration = Duration::from_secs(1);

/// A queue for each person in each channel, so that nobody waits for another's lookup.
#[derive(Default)]
pub(super) struct Backlog(Recent<String, Arc<Mutex<()>>>);

impl Backlog {
    /// Waits out any outage of `lookup`. A message that had to wait gets a guard: hold it until the message has been
    /// carried out, so that those behind it keep their order.
    pub(super) async fn look_up<T, E: Display, F: Future<Output = Result<T, E>>>(
        &self,
        person_and_channel: String,
        lookup: impl FnMut() -> F,
        is_outage: impl Fn(&E) -> bool,
    ) -> Result<(T, Option<OwnedMutexGuard<()>>), E> {
        let queue = self.0.get(&person_and_channel).unwrap_or_default();
        self.0.insert(person_and_channel, Arc::clone(&queue));
        let came_at = Instant::now();
        let (turn, found) = tokio::join!(queue.lock_owned(), wait_out(lookup, is_outage));
        Ok((found?, (came_at.elapsed() > SLOW).then_some(turn)))
    }
}
