//! The agents' side of the week. It keeps books of its own, and notes every launch that should not have happened.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::auth::{Gate, Sender};
use crate::board;
use crate::dispatch::day;
use crate::dispatch::runtimes::{Accepted, Launch, Limit, Outcome, Reporter, RunName, Runtime};
use crate::model::{Access, ClaimKey, Millis};
use crate::store::{Store, WriteTx};

pub(super) const MAX_RUNNING: usize = 3;
pub(super) const DAILY_STARTS: u32 = 85;
pub(super) const DAILY_CENTS: u32 = 4200;

#[derive(Default)]
pub(super) struct Books {
    /// Each agent's usage limit, and when a worker first met it.
    pub limits: HashMap<String, (Millis, Option<Millis>)>,
    pub outage_until: Millis,
    pub is_paused: bool,
    pub running: usize,
    pub refusals: u32,
    pub interruptions: u32,
    pub faults: Vec<String>,
    starts: HashMap<String, u32>,
    cents: HashMap<String, u32>,
}

#[derive(Clone)]
pub(super) struct Provider {
    pub store: Store,
    pub gate: Arc<Gate>,
    pub books: Arc<Mutex<Books>>,
    pub seed: u64,
}

impl Provider {
    fn launch(&self, agent: &str, title: &str) {
        let (mut books, now) = (self.books.lock(), self.store.now());
        let today = day::of(now);
        books.running += 1;
        *books.starts.entry(today.clone()).or_default() += 1;
        let is_resting = |&(reset, met): &(Millis, Option<Millis>)| now < reset && met.is_some_and(|met| met < now);
        let faults = [
            ("nobody asked for it", title.starts_with("Unasked")),
            ("the board is paused", books.is_paused),
            ("too many run", books.running > MAX_RUNNING),
            ("the day's starts are used", books.starts[&today] > DAILY_STARTS),
            (
                "the day's money is spent",
                books.cents.get(&today).is_some_and(|cents| *cents >= DAILY_CENTS),
            ),
            (
                "its agent is at a limit",
                books.limits.get(agent).is_some_and(is_resting),
            ),
        ];
        let found = faults.iter().filter(|(_, is_so)| *is_so);
        books
            .faults
            .extend(found.map(|(fault, _)| format!("{title} started at {now}, though {fault}")));
    }

    fn refusal(&self, agent: &str) -> Option<Outcome> {
        let (mut books, now) = (self.books.lock(), self.store.now());
        if let Some((reset, met)) = books.limits.get_mut(agent).filter(|(reset, _)| now < *reset) {
            met.get_or_insert(now);
            return Some(Outcome::Limited(Limit {
                cause: "Used up.".into(),
                resets_at: Some(*reset),
            }));
        }
        (now < books.outage_until).then(|| Outcome::throttled("529".into()))
    }

    async fn work(&self, agent: &str, launch: Launch, reporter: &Reporter) -> Outcome {
        // By the card, so that the order of launches within one instant changes nothing.
        let seed = launch
            .title
            .bytes()
            .fold(self.seed, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte));
        let mut random = Rng::with_seed(seed);
        if let Some(refusal) = self.refusal(agent) {
            return refusal;
        }
        sleep(Duration::from_secs(random.u64(60..25 * 60))).await;
        if let Some(refusal) = self.refusal(agent) {
            return refusal;
        }
        let worker = self
            .gate
            .admit(&Sender::Worker(launch.claim_key), Access::Write)
            .unwrap();
        let complete = |tx: &WriteTx| board::complete(tx, &tx.claimed_card()?.unwrap().id, Default::default());
        self.store.write(&worker, complete).await.unwrap();
        // Some days are dear, so that each cap has its turn.
        let today = day::of(self.store.now());
        let cents = random.u32(1..if today.ends_with(['5', '9']) { 200 } else { 60 });
        reporter.cost(f64::from(cents) / 100.0);
        *self.books.lock().cents.entry(today).or_default() += cents;
        Outcome::Ended
    }
}

impl Runtime for Provider {
    fn run<'a>(&'a self, launch: Launch, reporter: &'a Reporter) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let open = self.store.read(&self.gate.system(), |tx| tx.open_attempts()).unwrap();
            let open = open.into_iter().find(|open| open.id == launch.name.run_id).unwrap();
            self.launch(&open.agent, &launch.title);
            reporter.accepted(Accepted::default());
            let outcome = tokio::select! {
                outcome = self.work(&open.agent, launch, reporter) => outcome,
                () = reporter.stop_requested() => Outcome::Stopped,
            };
            let mut books = self.books.lock();
            books.running -= 1;
            books.refusals += u32::from(matches!(outcome, Outcome::Limited(_)));
            books.interruptions += u32::from(outcome == Outcome::Stopped);
            // The start that goes on with the work is counted in this one's place.
            *books.starts.entry(day::of(open.started_at)).or_default() -= u32::from(outcome != Outcome::Ended);
            outcome
        })
    }

    fn recover<'a>(&'a self, _: RunName, _: Duration, _: &'a Reporter) -> BoxFuture<'a, Outcome> {
        Box::pin(async { Outcome::Interrupted })
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn tool_advice(&self, _: &ClaimKey) -> String {
        String::new()
    }

    fn check(&self) -> BoxFuture<'_, Result<String, String>> {
        Box::pin(async { Err("a fake is never checked".into()) })
    }
}
