//! Keeps requests inside [Discord's rate limits](https://discord.com/developers/docs/topics/rate-limits).

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota};
use parking_lot::Mutex;
use reqwest::Method;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep, sleep_until};

/// A burst and a second of the steady rate stay under the global 50 a second, with room for requests that
/// bunch up on the way.
const STEADY_PER_SECOND: NonZeroU32 = NonZeroU32::new(30).expect("not zero");
const BURST: NonZeroU32 = NonZeroU32::new(10).expect("not zero");

pub(super) type BucketKey = (Method, String);

/// When the bucket may next be used. Locked for the length of a request, so that each request knows what the one
/// before it learned.
type Bucket = Arc<tokio::sync::Mutex<Instant>>;

pub(super) struct Pacer {
    buckets: Mutex<HashMap<BucketKey, Bucket>>,
    global: DefaultDirectRateLimiter,
    global_reopens: Mutex<Instant>,
}

/// The right to send one request on a bucket.
pub(super) struct Turn(OwnedMutexGuard<Instant>);

impl Turn {
    pub(super) fn close_bucket_for(&mut self, wait: Duration) {
        *self.0 = (*self.0).max(Instant::now() + wait);
    }
}

impl Pacer {
    pub(super) fn new() -> Self {
        Self {
            buckets: Mutex::default(),
            global: DefaultDirectRateLimiter::direct(Quota::per_second(STEADY_PER_SECOND).allow_burst(BURST)),
            global_reopens: Mutex::new(Instant::now()),
        }
    }

    pub(super) async fn turn(&self, key: BucketKey) -> Turn {
        let reopens = self.bucket(key).lock_owned().await;
        wait_until(*reopens).await;
        loop {
            let global_reopens = *self.global_reopens.lock();
            wait_until(global_reopens).await;
            let Err(refusal) = self.global.check() else {
                return Turn(reopens);
            };
            sleep(refusal.wait_time_from(self.global.clock().now())).await;
        }
    }

    pub(super) fn close_all_for(&self, wait: Duration) {
        *self.global_reopens.lock() = Instant::now() + wait;
    }

    /// Forgets the buckets that are neither in use nor closed, so that the map does not grow with the channels seen.
    fn bucket(&self, key: BucketKey) -> Bucket {
        let now = Instant::now();
        let mut buckets = self.buckets.lock();
        buckets.retain(|_, bucket| Arc::get_mut(bucket).is_none_or(|idle| *idle.get_mut() > now));
        Arc::clone(buckets.entry(key).or_insert_with(|| Arc::new(now.into())))
    }
}

/// Even a sleep that is already over would wait for the timer's next millisecond.
async fn wait_until(instant: Instant) {
    if instant > Instant::now() {
        sleep_until(instant).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn channel(id: u64) -> BucketKey {
        (Method::POST, id.to_string())
    }

    #[tokio::test]
    async fn only_buckets_that_matter_are_remembered() {
        let pacer = Pacer::new();
        pacer.turn(channel(1)).await.close_bucket_for(Duration::from_secs(3600));
        let _in_use = pacer.turn(channel(2)).await;
        for id in 3..1000 {
            pacer.bucket(channel(id));
        }
        let buckets = pacer.buckets.lock();
        assert_eq!(buckets.len(), 3);
        assert!(buckets.contains_key(&channel(1)) && buckets.contains_key(&channel(2)));
    }
}
