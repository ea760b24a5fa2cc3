//! Runs at most one job for each subject, and sets how long a job pauses after a failure.

use std::collections::HashSet;
use std::hash::Hash;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;

use crate::chat::platform::{Sent, Undelivered};
use crate::retry::{Backoff, Retry};

/// Jobs that make progress while [`Self::one_finished`] is awaited, and end when this is dropped.
pub(super) struct Jobs<'a, K> {
    subjects: HashSet<K>,
    running: FuturesUnordered<BoxFuture<'a, K>>,
}

impl<'a, K: Clone + Eq + Hash + Send + 'a> Jobs<'a, K> {
    pub(super) fn new() -> Self {
        Self {
            subjects: HashSet::new(),
            running: FuturesUnordered::new(),
        }
    }

    /// Does nothing while `subject` has a job.
    pub(super) fn start(&mut self, subject: K, job: impl Future<Output = ()> + Send + 'a) {
        if self.subjects.insert(subject.clone()) {
            self.running.push(Box::pin(async {
                job.await;
                subject
            }));
        }
    }

    /// Never completes while there are no jobs.
    pub(super) async fn one_finished(&mut self) {
        match self.running.next().await {
            Some(subject) => _ = self.subjects.remove(&subject),
            None => std::future::pending().await,
        }
    }
}

const AFTER_OUTAGE: Retry = Retry::new(Duration::from_secs(1), Duration::from_secs(60));
/// Slower, because Discord blocks an address that keeps sending requests that it refuses.
const AFTER_REFUSAL: Retry = Retry::new(Duration::from_secs(4), Duration::from_secs(600));

/// The pauses of a job that keeps trying, whichever way it fails.
pub(super) struct Pauses {
    outage: Backoff,
    refusal: Backoff,
}

impl Default for Pauses {
    fn default() -> Self {
        Self {
            outage: AFTER_OUTAGE.backoff(),
            refusal: AFTER_REFUSAL.backoff(),
        }
    }
}

impl Pauses {
    pub(super) async fn after(&mut self, failure: &Undelivered) {
        match failure {
            Undelivered::Unavailable(_) => self.outage.pause().await,
            _ => self.refusal.pause().await,
        }
    }
}

/// Repeats `request` for as long as the platform is unavailable.
pub(super) async fn persistently<T, F: Future<Output = Sent<T>>>(request: impl Fn() -> F) -> Sent<T> {
    AFTER_OUTAGE.run(request, Undelivered::is_outage).await
}
