//! Keeps each person's messages in the order that they came, however long each has to wait for its lookups.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use super::recent::Recent;
use crate::commands::LATE;

/// A message that takes longer than this to carry out, such as one with a large file, lets the next one begin.
const HEAD_START: Duration = Duration::from_secs(1);
/// A message that is stuck for this long is passed. It is then too late to start or stop anything.
const STUCK: Duration = Duration::from_millis(LATE.unsigned_abs());

/// The numbers of one person's messages that are waiting.
type Queue = watch::Sender<BTreeSet<u64>>;

#[derive(Default)]
pub(super) struct Backlog {
    queues: Recent<String, Queue>,
    count: AtomicU64,
}

/// A message's place in its queue, which it leaves when this is dropped.
pub(super) struct Queued {
    queue: Queue,
    number: u64,
}

impl Backlog {
    /// Call it as the message arrives, since tasks do not start in the order that they are spawned.
    pub(super) fn join(&self, person: &str) -> Queued {
        let (person, number) = (person.to_owned(), self.count.fetch_add(1, Ordering::Relaxed));
        let queue = self.queues.get(&person).unwrap_or_default();
        self.queues.insert(person, queue.clone());
        queue.send_modify(|waiting| _ = waiting.insert(number));
        Queued { queue, number }
    }
}

impl Queued {
    /// Begins `work` once the messages ahead have been carried out.
    pub(super) async fn in_turn<T>(self, mut work: impl Future<Output = T> + Unpin) -> T {
        let mut queue = self.queue.subscribe();
        loop {
            let first = queue.borrow().first().copied();
            let moved = queue.wait_for(|waiting| waiting.first().copied() != first);
            if first == Some(self.number) || timeout(STUCK, moved).await.is_err() {
                break;
            }
        }
        if let Ok(outcome) = timeout(HEAD_START, &mut work).await {
            return outcome;
        }
        drop(self);
        work.await
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        self.queue.send_modify(|waiting| _ = waiting.remove(&self.number));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::{Instant, sleep};

    use super::*;

    /// Each message is its sender, and the seconds that its lookup and its work take. Returns when each work began.
    async fn beginnings(messages: &[(&str, u64, u64)]) -> Vec<u64> {
        let (backlog, start) = (Backlog::default(), Instant::now());
        let carry_out = |&(person, lookup, work): &(&str, u64, u64)| {
            let queued = backlog.join(person);
            async move {
                sleep(Duration::from_secs(lookup)).await;
                let work = async {
                    let began = start.elapsed().as_secs();
                    sleep(Duration::from_secs(work)).await;
                    began
                };
                queued.in_turn(Box::pin(work)).await
            }
        };
        join_all(messages.iter().map(carry_out)).await
    }

    #[tokio::test(start_paused = true)]
    async fn a_message_waits_for_its_senders_earlier_lookups_but_not_for_slow_work_or_for_others() {
        let messages = [("ada", 90, 60), ("bo", 0, 0), ("ada", 0, 0)];
        assert_eq!(beginnings(&messages).await, [90, 0, 91]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_stuck_message_is_passed_but_an_outage_that_holds_up_all_keeps_the_order() {
        assert_eq!(beginnings(&[("ada", 5000, 0), ("ada", 0, 0)]).await, [5000, 600]);
        assert_eq!(beginnings(&[("ada", 5030, 9), ("ada", 5000, 0)]).await, [5030, 5031]);
    }
}
