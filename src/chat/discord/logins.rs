//! When the bot may log in. Discord resets the token of a bot that does so 1,000 times in a day. Resuming is free.
//!
//! Discord's own count is read before each login, so the budget holds over restarts, and with other programs that
//! share the token.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, sleep, sleep_until};
use url::Url;

use super::rest::{Call, Failure, Rest, Route};
use crate::present::duration;
use crate::retry::{Backoff, Retry};

/// Discord takes one login in this time.
const SPACING: Duration = Duration::from_secs(5);
/// A login that follows another within this time waits longer than that one did.
const STEADY: Duration = Duration::from_secs(300);
/// At its longest this allows 576 logins a day.
const PAUSES: Retry = Retry::new(SPACING, STEADY);
/// With fewer than this left, they are spread over the rest of the day.
const SCARCE: u32 = 200;
/// These are never spent, in case another program logs in at the same moment.
const RESERVE: u32 = 10;
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Deserialize)]
struct Gateway {
    url: Url,
    /// A proxy may leave it out.
    session_start_limit: Option<Budget>,
}

#[derive(Clone, Copy, Deserialize)]
struct Budget {
    remaining: u32,
    /// In milliseconds.
    reset_after: u64,
}

impl Budget {
    /// The pause before the next login, if there must be one.
    fn pause(self) -> Option<Duration> {
        let until_reset = Duration::from_millis(self.reset_after).min(LONGEST_WAIT);
        (self.remaining < SCARCE).then(|| match self.remaining.saturating_sub(RESERVE) {
            0 => until_reset.max(SPACING),
            spare => until_reset / (spare + 1),
        })
    }
}

pub(super) struct Logins {
    pauses: Backoff,
    /// The last login, until the pause after it has been taken.
    last: Option<Instant>,
}

impl Logins {
    pub(super) fn new() -> Self {
        Self {
            pauses: PAUSES.backoff(),
            last: None,
        }
    }

    /// Waits until a login is allowed, and gives the address for it. `held_up` is told of a wait for the budget.
    pub(super) async fn turn(&mut self, rest: &Rest, held_up: impl Fn(String)) -> Result<Url, Failure> {
        match self.last.take() {
            Some(last) if last.elapsed() < STEADY => _ = tokio::join!(self.pauses.pause(), sleep_until(last + SPACING)),
            Some(_) => self.pauses.reset(),
            None => {}
        }
        loop {
            let gateway: Gateway = rest.fetch(Call::get(Route::Gateway)).await?;
            let budget = gateway.session_start_limit;
            let Some((remaining, pause)) = budget.and_then(|it| Some((it.remaining, it.pause()?))) else {
                return Ok(gateway.url);
            };
            held_up(format!(
                "the token has {remaining} of today's Discord logins left, so the next waits {}. Look for a program \
                 that keeps restarting with this token",
                duration(pause.as_millis().try_into().unwrap_or_default())
            ));
            sleep(pause).await;
            if remaining > RESERVE {
                return Ok(gateway.url);
            }
        }
    }

    /// Call it when a login is sent, whatever comes of it.
    pub(super) fn spend(&mut self) {
        self.last = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bot_that_restarts_all_day_never_touches_the_reserve_and_is_never_long_without_a_login() {
        let mut budget = Budget {
            remaining: 1000,
            reset_after: 86_400_000,
        };
        while budget.remaining > RESERVE {
            let pause = budget.pause().unwrap_or_default();
            assert!(pause < Duration::from_secs(8 * 60), "{pause:?}");
            budget.reset_after -= u64::try_from(pause.as_millis()).unwrap();
            budget.remaining -= 1;
        }
        assert_eq!(budget.pause(), Some(Duration::from_millis(budget.reset_after)));
        assert!(budget.reset_after < 8 * 60_000);
    }
}
