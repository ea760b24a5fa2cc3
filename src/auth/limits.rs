//! How often one chat sender may ask.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use super::settings::LimitSettings;
use crate::model::{Error, PersonId, Result};

/// Autocomplete fires on every key press, so typing must not use up the budget for commands.
const SUGGESTIONS_PER_COMMAND: NonZeroU32 = NonZeroU32::new(10).expect("10 is not zero");
/// How many minutes' worth of commands may arrive at once after an outage.
const BACKLOG_MINUTES: NonZeroU32 = NonZeroU32::new(10).expect("10 is not zero");
const REQUESTS_BETWEEN_SWEEPS: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    Commands,
    /// Commands that were held up, and so arrive faster than they were sent.
    Backlog,
    Autocomplete,
}

pub(super) struct Limits {
    commands: DefaultKeyedRateLimiter<PersonId>,
    backlog: DefaultKeyedRateLimiter<PersonId>,
    autocomplete: DefaultKeyedRateLimiter<PersonId>,
    requests: AtomicU32,
}

impl Limits {
    pub(super) fn new(settings: &LimitSettings) -> Self {
        let limiter = |per_minute| RateLimiter::keyed(Quota::per_minute(per_minute));
        let per_minute = settings.commands_per_minute;
        Self {
            commands: limiter(per_minute),
            backlog: RateLimiter::keyed(
                Quota::per_minute(per_minute).allow_burst(per_minute.saturating_mul(BACKLOG_MINUTES)),
            ),
            autocomplete: limiter(per_minute.saturating_mul(SUGGESTIONS_PER_COMMAND)),
            requests: AtomicU32::new(1),
        }
    }

    pub(super) fn spend(&self, user: &PersonId, budget: Budget) -> Result<()> {
        // Forgetting senders whose budget is whole again keeps memory to those active lately.
        if self
            .requests
            .fetch_add(1, Ordering::Relaxed)
            .is_multiple_of(REQUESTS_BETWEEN_SWEEPS)
        {
            self.commands.retain_recent();
            self.backlog.retain_recent();
            self.autocomplete.retain_recent();
        }
        let limiter = match budget {
            Budget::Commands => &self.commands,
            Budget::Backlog => &self.backlog,
            Budget::Autocomplete => &self.autocomplete,
        };
        limiter.check_key(user).map_err(|wait| Error::Limited {
            retry_after: wait.wait_time_from(limiter.clock().now()),
        })
    }
}
