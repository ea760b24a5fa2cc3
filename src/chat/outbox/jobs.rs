//! Running one job a subject, and trying again after a failure.

use std::collections::HashSet;
use std::hash::Hash;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;

use crate::chat::platform::{Sent, Undelivered};

/// Jobs that make progress while [`Self::one_finished`] is awaited, and end when this is dropped.
pub struct Jobs<'a, K> {
    subjects: HashSet<K>,
    running: FuturesUnordered<BoxFuture<'a, K>>,
}

impl<'a, K: Clone + Eq + Hash + Send + 'a> Jobs<'a, K> {
    pub fn new() -> Self {
        Self {
            subjects: HashSet::new(),
            running: FuturesUnordered::new(),
        }
    }

    /// Does nothing while `subject` has a job.
    pub fn start(&mut self, subject: K, job: impl Future<Output = ()> + Send + 'a) {
        if self.subjects.insert(subject.clone()) {
            self.running.push(Box::pin(async {
                job.await;
                subject
            }));
        }
    }

    /// Never completes while there are no jobs.
    pub async fn one_finished(&mut self) {
        match self.running.next().await {
            Some(subject) => _ = self.subjects.remove(&subject),
            None => std::future::pending().await,
        }
    }
}

/// The pause before the next try, which doubles with each failure in a row.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    pub async fn after(&mut self, failure: &Undelivered) {
        // Discord blocks an address that keeps asking for what it may not have.
        let (first, longest) = if matches!(failure, Undelivered::Unavailable(_)) {
            (1, 60)
        } else {
            (4, 600)
        };
        let seconds = u64::min(first << self.0.min(10), longest);
        self.0 += 1;
        tokio::time::sleep(Duration::from_secs(seconds)).await;
    }
}

/// Repeats `request` for as long as the platform is unavailable.
pub async fn persistently<T, F: Future<Output = Sent<T>>>(request: impl Fn() -> F) -> Sent<T> {
    let mut backoff = Backoff::default();
    loop {
        match request().await {
            Err(failure @ Undelivered::Unavailable(_)) => backoff.after(&failure).await,
            outcome => return outcome,
        }
    }
}
