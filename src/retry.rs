//! Trying again after a failure. Every retry loop takes its pauses from here.
//!
//! The pause doubles with each failure in a row. It is then cut at random by up to half, so that those who failed
//! together do not all try again together.

use std::time::Duration;

use backon::{BackoffBuilder, BlockingRetryable, ExponentialBackoff, ExponentialBuilder, Retryable};
use tokio::time::{Instant, sleep};

/// How long to pause between tries, and when to stop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Retry {
    first: Duration,
    longest: Duration,
    deadline: Option<Instant>,
}

impl Retry {
    /// The first pause is at most `first`, and none is longer than `longest`. It never gives up.
    pub(crate) const fn new(first: Duration, longest: Duration) -> Self {
        Self {
            first,
            longest,
            deadline: None,
        }
    }

    /// Gives up with the last error once a pause would reach `deadline`. A try that is under way is not cut short.
    pub(crate) fn until(self, deadline: Instant) -> Self {
        Self {
            deadline: Some(deadline),
            ..self
        }
    }

    /// Repeats `request` for as long as it fails with an error that `should_retry` accepts.
    pub(crate) async fn run<T, E, F: Future<Output = Result<T, E>>>(
        self,
        request: impl FnMut() -> F,
        should_retry: impl FnMut(&E) -> bool,
    ) -> Result<T, E> {
        self.run_with_retry_after(request, should_retry, |_| None).await
    }

    /// As [`Self::run`], but where `retry_after` finds a pause in the error, exactly that pause is taken.
    pub(crate) async fn run_with_retry_after<T, E, F: Future<Output = Result<T, E>>>(
        self,
        request: impl FnMut() -> F,
        should_retry: impl FnMut(&E) -> bool,
        retry_after: impl Fn(&E) -> Option<Duration>,
    ) -> Result<T, E> {
        request
            .retry(self.pauses())
            .when(should_retry)
            .adjust(|error, usual| retry_after(error).or(usual).filter(|pause| self.has_time_for(pause)))
            .await
    }

    /// As [`Self::run`], on a thread that may block.
    pub(crate) fn run_blocking<T, E>(
        self,
        request: impl FnMut() -> Result<T, E>,
        should_retry: impl FnMut(&E) -> bool,
    ) -> Result<T, E> {
        let pauses = self.pauses().take_while(move |pause| self.has_time_for(pause));
        request.retry(pauses).when(should_retry).call()
    }

    /// For a loop that decides for itself when to try again and when to stop. The deadline plays no part.
    pub(crate) fn backoff(self) -> Backoff {
        Backoff {
            retry: self,
            pauses: None,
        }
    }

    fn pauses(self) -> ExponentialBackoff {
        // backon's jitter adds up to as much again, so it is given half of each pause.
        ExponentialBuilder::new()
            .with_min_delay(self.first / 2)
            .with_max_delay(self.longest / 2)
            .with_jitter()
            .without_max_times()
            .build()
    }

    fn has_time_for(self, pause: &Duration) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() + *pause < deadline)
    }
}

/// The pauses of one loop, which grow until it is reset.
pub(crate) struct Backoff {
    retry: Retry,
    /// `None` while there has been no failure since the last reset.
    pauses: Option<ExponentialBackoff>,
}

impl Backoff {
    /// Call it after a failure.
    pub(crate) async fn pause(&mut self) {
        let pauses = self.pauses.get_or_insert_with(|| self.retry.pauses());
        sleep(pauses.next().unwrap_or(self.retry.longest)).await;
    }

    /// Call it after a success, so that the next pause is short again.
    pub(crate) fn reset(&mut self) {
        self.pauses = None;
    }

    /// Whether it has paused since the last reset.
    pub(crate) fn is_failing(&self) -> bool {
        self.pauses.is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::future::ready;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const RETRY: Retry = Retry::new(SECOND, Duration::from_secs(8));

    async fn time_of(work: impl Future) -> Duration {
        let start = Instant::now();
        work.await;
        start.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn pauses_double_up_to_the_longest_and_start_again_after_a_reset() {
        let mut backoff = RETRY.backoff();
        for _ in 0..2 {
            assert!(!backoff.is_failing());
            for most in [1, 2, 4, 8, 8, 8].map(Duration::from_secs) {
                let pause = time_of(backoff.pause()).await;
                assert!((most / 2..=most).contains(&pause), "{pause:?} for {most:?}");
            }
            assert!(backoff.is_failing());
            backoff.reset();
        }
    }

    #[test]
    fn those_who_fail_together_pause_differently() {
        let pauses: HashSet<_> = (0..20).map(|_| RETRY.pauses().next()).collect();
        assert!(pauses.len() > 10);
    }

    #[tokio::test(start_paused = true)]
    async fn only_the_chosen_errors_are_tried_again() {
        for last in [Ok(7), Err("forbidden")] {
            let mut answers = [Err("busy"), Err("busy"), last].into_iter();
            let outcome = RETRY.run(|| ready(answers.next().unwrap()), |error| *error == "busy");
            assert_eq!(outcome.await, last);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn it_takes_the_pause_that_is_asked_for_and_stops_short_of_the_deadline() {
        let (start, mut tries) = (Instant::now(), Vec::new());
        let request = || {
            tries.push(start.elapsed().as_secs());
            ready(Err::<(), _>(20 * SECOND))
        };
        let retry = RETRY.until(start + 60 * SECOND);
        let outcome = retry.run_with_retry_after(request, |_| true, |asked| Some(*asked));
        assert_eq!(outcome.await, Err(20 * SECOND));
        assert_eq!((tries, start.elapsed()), (vec![0, 20, 40], 40 * SECOND));
    }

    #[test]
    fn a_blocking_retry_keeps_its_deadline_too() {
        let retry = Retry::new(Duration::ZERO, Duration::ZERO);
        for (retry, outcome) in [(retry, Ok(7)), (retry.until(Instant::now()), Err("busy"))] {
            let mut answers = [Err("busy"), Ok(7)].into_iter();
            assert_eq!(retry.run_blocking(|| answers.next().unwrap(), |_| true), outcome);
        }
    }
}
