//! Shares a chat's rate limit among its messages, so that what matters most never waits behind what matters least.
//!
//! A less urgent message may use only part of a limit. So there is always room left for a more urgent one.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

/// No limit is counted over more time, or allows more messages, than these.
const LONGEST_WINDOW: Duration = Duration::from_secs(61);
const MOST_COUNTED: usize = 64;
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);
/// Long enough to write a message afresh.
const RESERVED_FOR: Duration = Duration::from_secs(1);
const URGENCIES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// A notice or a request that needs a person. It comes first, so that no flood of commands can hold it up.
    Question,
    Answer,
    /// An answer to what any reader may ask, so that a flood of those holds up no writer.
    Reading,
    /// The notice of a finished card.
    Result,
    /// Progress, the live board and digests.
    Background,
}

pub(super) struct Limit {
    pub per: Duration,
    /// For each urgency in turn: a message waits while this many, of any urgency, went out within `per`.
    pub shares: [usize; URGENCIES],
}

pub(super) const UNLIMITED: usize = usize::MAX;

/// An account for each chat or method that has been used lately.
#[derive(Default)]
pub(super) struct Budget(Mutex<HashMap<String, Arc<Account>>>);

#[derive(Default)]
struct Account {
    /// One for each urgency, so that those of the same go in order.
    queues: [tokio::sync::Mutex<()>; URGENCIES],
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    sent: VecDeque<Instant>,
    paused_until: Option<Instant>,
    /// Turns that are counted and not yet taken, with the time at which each was given.
    reserved: Vec<(Urgency, Instant)>,
}

impl Budget {
    /// Waits until one more request may be sent on this account, and counts it.
    pub(super) async fn spend(&self, account: &str, limits: &[Limit], urgency: Urgency) {
        let account = self.account(account);
        if !account.usage.lock().take_reserved(urgency) {
            account.wait_and_count(limits, urgency).await;
        }
    }

    /// Does the waiting for a [`Self::spend`] that is about to follow, so that what is sent can be written afterwards.
    pub(super) async fn reserve(&self, account: &str, limits: &[Limit], urgency: Urgency) {
        let account = self.account(account);
        account.wait_and_count(limits, urgency).await;
        account.usage.lock().reserved.push((urgency, Instant::now()));
    }

    /// For when the platform has said how long to wait.
    pub(super) fn pause(&self, account: &str, wait: Duration) {
        let (account, until) = (self.account(account), Instant::now() + wait.min(LONGEST_PAUSE));
        let mut usage = account.usage.lock();
        usage.paused_until = usage.paused_until.max(Some(until));
    }

    fn account(&self, name: &str) -> Arc<Account> {
        let mut accounts = self.0.lock();
        if let Some(account) = accounts.get(name) {
            return Arc::clone(account);
        }
        accounts.retain(|_, account| Arc::strong_count(account) > 1 || account.usage.lock().still_counts());
        Arc::clone(accounts.entry(name.to_owned()).or_default())
    }
}

impl Account {
    async fn wait_and_count(&self, limits: &[Limit], urgency: Urgency) {
        let _first_in_queue = self.queues[urgency as usize].lock().await;
        loop {
            let Err(later) = self.usage.lock().spend(limits, urgency) else {
                return;
            };
            sleep_until(later).await;
        }
    }
}

impl Usage {
    fn take_reserved(&mut self, urgency: Urgency) -> bool {
        let is_paused = self.paused_until > Some(Instant::now());
        self.reserved
            .retain(|(_, given)| given.elapsed() < RESERVED_FOR && !is_paused);
        let found = self.reserved.iter().position(|(reserved, _)| *reserved == urgency);
        found.map(|index| self.reserved.remove(index)).is_some()
    }

    /// The error is when to try again.
    fn spend(&mut self, limits: &[Limit], urgency: Urgency) -> Result<(), Instant> {
        let reopens = |limit: &Limit| {
            let oldest_counted = self.sent.len().checked_sub(limit.shares[urgency as usize])?;
            Some(self.sent[oldest_counted] + limit.per)
        };
        let now = Instant::now();
        if let Some(later) = (limits.iter().filter_map(reopens).chain(self.paused_until).max()).filter(|at| *at > now) {
            return Err(later);
        }
        if self.sent.len() == MOST_COUNTED {
            self.sent.pop_front();
        }
        self.sent.push_back(now);
        Ok(())
    }

    fn still_counts(&self) -> bool {
        let last_counts_until = self.sent.back().map(|last| *last + LONGEST_WINDOW);
        last_counts_until.max(self.paused_until) > Some(Instant::now())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);
    const LIMITS: &[Limit] = &[Limit {
        per: MINUTE,
        shares: [20, 18, 16, 14, 8],
    }];

    async fn wait_for(budget: &Budget, chat: &str, urgency: Urgency) -> Duration {
        let start = Instant::now();
        budget.spend(chat, LIMITS, urgency).await;
        start.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn a_flood_of_anything_else_leaves_room_for_a_question_and_never_passes_the_limit() {
        let (budget, sent) = (Arc::new(Budget::default()), Arc::new(Mutex::new(Vec::new())));
        for urgency in [Urgency::Background, Urgency::Result, Urgency::Answer].repeat(100) {
            let (budget, sent) = (Arc::clone(&budget), Arc::clone(&sent));
            tokio::spawn(async move {
                budget.spend("group", LIMITS, urgency).await;
                sent.lock().push(Instant::now());
            });
        }
        for _ in 0..20 {
            tokio::time::sleep(MINUTE * 3 / 4).await;
            assert_eq!(wait_for(&budget, "group", Urgency::Question).await, Duration::ZERO);
            sent.lock().push(Instant::now());
        }
        let sent = sent.lock();
        assert!(sent.len() > 200 && sent.windows(21).all(|run| run[20] - run[0] >= MINUTE));
    }

    #[tokio::test(start_paused = true)]
    async fn a_reserved_turn_is_taken_at_once_and_counted_once() {
        let budget = Budget::default();
        for _ in 0..8 {
            budget.reserve("group", LIMITS, Urgency::Background).await;
            assert_eq!(wait_for(&budget, "group", Urgency::Background).await, Duration::ZERO);
        }
        assert_eq!(wait_for(&budget, "group", Urgency::Background).await, MINUTE);
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_holds_for_its_own_chat_alone_and_idle_chats_are_forgotten() {
        let budget = Budget::default();
        budget.pause("one", 5 * MINUTE);
        assert_eq!(wait_for(&budget, "two", Urgency::Background).await, Duration::ZERO);
        assert_eq!(wait_for(&budget, "one", Urgency::Question).await, 5 * MINUTE);
        wait_for(&budget, "three", Urgency::Answer).await;
        assert!(!budget.0.lock().contains_key("two"));
    }
}
