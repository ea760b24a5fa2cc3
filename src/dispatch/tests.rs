//! An attempt's phases, and what starts when, on a clock that only the test moves.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::agents::AgentList;
use super::dispatcher::Dispatcher;
use super::lock::Lock;
use super::runtimes::{Accepted, Launch, Outcome, Reporter, RunName, Runtime};
use super::scrub::Scrubber;
use super::settings::{Agents, Settings};
use crate::auth::{Gate, Policy, Sender};
use crate::board::{self, Assignment, Frozen};
use crate::model::{Access, Card, CardId, ClaimKey, Ending, Error, Phase, Result, Status, Verdict, input};
use crate::store::WriteTx;
use crate::test_clock::TestClock;

const SECOND: Duration = Duration::from_secs(1);

/// A worker that leaves only when the test ends it.
struct FakeWorker {
    title: String,
    key: ClaimKey,
    reporter: Reporter,
    end: oneshot::Sender<Outcome>,
}

#[derive(Clone, Default)]
struct FakeRuntime(Arc<Mutex<Vec<FakeWorker>>>);

impl Runtime for FakeRuntime {
    fn run<'a>(&'a self, launch: Launch, reporter: &'a Reporter) -> BoxFuture<'a, Outcome> {
        let (end, ended) = oneshot::channel();
        reporter.accepted(Accepted::default());
        self.0.lock().push(FakeWorker {
            title: launch.title,
            key: launch.claim_key,
            reporter: reporter.clone(),
            end,
        });
        Box::pin(async { ended.await.unwrap_or(Outcome::Interrupted) })
    }

    fn recover<'a>(&'a self, _: RunName, _: Duration, _: &'a Reporter) -> BoxFuture<'a, Outcome> {
        Box::pin(async { Outcome::Interrupted })
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn tool_advice(&self, _: &ClaimKey) -> String {
        String::new()
    }

    fn check(&self) -> BoxFuture<'_, Result<String, String>> {
        Box::pin(async { Err("a fake is never checked".into()) })
    }
}

struct Rig {
    clock: TestClock,
    gate: Gate,
    runtime: FakeRuntime,
}

impl Rig {
    fn new() -> Self {
        let clock = TestClock::start();
        Self {
            gate: clock.store.gate(Policy::default()),
            clock,
            runtime: FakeRuntime::default(),
        }
    }

    /// Starts a dispatcher with `auto` on, and with one agent that has two slots and ten minutes a card.
    async fn dispatch(&self, settings: &str) {
        let store = &self.clock.store;
        let settings: Settings = toml::from_str(&format!("auto = true\n{settings}")).unwrap();
        let agents: Agents = toml::from_str("ada = { slots = 2, max_runtime_seconds = 600 }").unwrap();
        let agents = AgentList::new(store, &settings, agents, None, &Scrubber::default());
        let agents = agents.run_by(|| Box::new(self.runtime.clone()));
        let dispatcher =
            Dispatcher::with_agents(store.clone(), self.gate.system(), settings, agents, Scrubber::default());
        let lock = Lock::acquire(store, "test").unwrap();
        tokio::spawn(dispatcher.run(lock, String::new(), CancellationToken::new()).unwrap());
        self.clock.settle().await;
    }

    async fn write<T: Send + 'static>(
        &self,
        sender: Sender,
        change: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self
            .clock
            .store
            .write(&self.gate.admit(&sender, Access::Write)?, change)
            .await;
        self.clock.settle().await;
        outcome
    }

    async fn create(&self, title: &str, mut fields: Value) -> CardId {
        (fields["title"], fields["status"]) = (title.into(), "ready".into());
        let create = move |tx: &WriteTx| board::create(tx, input::params(&fields)?);
        self.write(Sender::Local { reader: false }, create).await.unwrap().id
    }

    /// Has the oldest worker report.
    async fn complete(&self, id: &CardId) -> Result<Card> {
        let (key, id) = (self.runtime.0.lock()[0].key.clone(), id.clone());
        let report = json!({ "summary": "All done.", "proof": { "status": "passed" } });
        self.write(Sender::Worker(key), move |tx| {
            board::complete(tx, &id, input::params(&report)?)
        })
        .await
    }

    async fn end_oldest_worker(&self, outcome: Outcome) {
        self.runtime.0.lock().remove(0).end.send(outcome).unwrap();
        self.clock.settle().await;
    }

    fn is_told_to_stop(&self) -> bool {
        futures_util::FutureExt::now_or_never(self.runtime.0.lock()[0].reporter.stop_requested()).is_some()
    }

    fn working_on(&self) -> Vec<String> {
        self.runtime
            .0
            .lock()
            .iter()
            .map(|worker| worker.title.clone())
            .collect()
    }

    fn card(&self, id: &CardId) -> Card {
        self.clock.store.read(&self.gate.system(), |tx| tx.card(id)).unwrap()
    }

    fn stands(&self, id: &CardId) -> (Status, Phase, Option<Ending>) {
        let card = self.card(id);
        let attempt = card.attempt.unwrap();
        (card.status, attempt.phase.unwrap(), attempt.ending)
    }
}

const AT_WORK: (Status, Phase, Option<Ending>) = (Status::Running, Phase::Working, None);
const DONE: (Status, Phase, Option<Ending>) = (Status::Done, Phase::Settled, Some(Ending::Completed));

#[tokio::test(start_paused = true)]
async fn a_report_is_carried_out_only_when_its_worker_has_gone() {
    let rig = Rig::new();
    let parent = rig.create("Parent", json!({})).await;
    rig.create("Child", json!({ "parents": [parent] })).await;
    rig.dispatch("").await;

    let reported = rig.complete(&parent).await.unwrap();
    assert_eq!((rig.stands(&parent), reported.tally.notifications), (AT_WORK, 0));
    assert_eq!(
        rig.complete(&parent).await.unwrap(),
        reported,
        "a report that is sent again changes nothing"
    );
    assert_eq!(rig.working_on(), ["Parent"]);

    rig.end_oldest_worker(Outcome::Ended).await;
    assert_eq!((rig.stands(&parent), rig.card(&parent).tally.notifications), (DONE, 1));
    assert_eq!(rig.working_on(), ["Child"]);
}

#[tokio::test(start_paused = true)]
async fn a_worker_that_stays_after_its_report_is_stopped_and_its_report_stands() {
    let rig = Rig::new();
    let card = rig.create("Work", json!({})).await;
    rig.dispatch("stop_grace_seconds = 10").await;
    rig.complete(&card).await.unwrap();

    rig.clock.advance(29 * SECOND).await;
    assert!(!rig.is_told_to_stop());
    rig.clock.advance(2 * SECOND).await;
    assert!(rig.is_told_to_stop());
    assert_eq!(rig.stands(&card), AT_WORK);
    rig.end_oldest_worker(Outcome::Stopped).await;
    assert_eq!(rig.stands(&card), DONE);
}

#[tokio::test(start_paused = true)]
async fn at_its_time_limit_a_worker_can_report_no_more_and_its_card_blocks_once_it_has_gone() {
    let rig = Rig::new();
    let card = rig.create("Work", json!({})).await;
    rig.dispatch("").await;
    let first_heartbeat = rig.card(&card).metadata.claim.unwrap().last_heartbeat_at;

    rig.clock.advance_in_steps(590 * SECOND, 10 * SECOND).await;
    assert!(!rig.is_told_to_stop());
    assert!(rig.card(&card).metadata.claim.unwrap().last_heartbeat_at > first_heartbeat);
    rig.clock.advance(11 * SECOND).await;
    assert!(rig.is_told_to_stop());
    assert!(matches!(rig.complete(&card).await, Err(Error::Denied { .. })));
    assert_eq!(rig.stands(&card), AT_WORK);

    rig.end_oldest_worker(Outcome::Stopped).await;
    assert_eq!(
        rig.stands(&card),
        (Status::Blocked, Phase::Settled, Some(Ending::Failed))
    );
    assert_eq!(rig.card(&card).metadata.failure_count, 1);
}

#[tokio::test(start_paused = true)]
async fn a_restart_goes_on_from_whichever_phase_an_attempt_had_reached() {
    let interrupted = (Status::Blocked, Phase::Settled, Some(Ending::Interrupted));
    let unsaved = (Status::Blocked, Phase::Settled, Some(Ending::Unsaved));
    for (steps, expected) in [interrupted, interrupted, DONE, unsaved].into_iter().enumerate() {
        let rig = Rig::new();
        let id = rig.create("Work", json!({})).await;
        let (card, owner) = (rig.card(&id), || Sender::Local { reader: false });
        let to = Assignment {
            agent: "ada",
            engine: "acp",
            model: None,
            is_chosen: false,
            land: None,
        };
        let begun = rig
            .write(owner(), move |tx| board::begin_attempt(tx, card, &to, "2027-01-15"))
            .await
            .unwrap()
            .unwrap();
        let (open, frozen, card) = (begun.open.clone(), begun.open, id.clone());
        if steps >= 1 {
            rig.write(owner(), move |tx| board::start_work(tx, &open, board::Prepared::default()))
                .await
                .unwrap();
        }
        if steps >= 2 {
            rig.write(Sender::Worker(begun.key), move |tx| {
                board::complete(tx, &card, Default::default())
            })
            .await
            .unwrap();
        }
        if steps >= 3 {
            let facts = Frozen {
                unsaved: Some("The disk is full.".into()),
                ..Frozen::new(Verdict::blocked(Ending::Failed, "Unused"))
            };
            rig.write(owner(), move |tx| board::freeze_attempt(tx, &frozen, &facts))
                .await
                .unwrap();
        }
        rig.dispatch("").await;
        assert_eq!(rig.stands(&id), expected, "after {steps} steps");
    }
}

#[tokio::test(start_paused = true)]
async fn a_scheduled_card_starts_at_its_time_and_ahead_of_lower_priorities() {
    let rig = Rig::new();
    rig.dispatch("max_running = 1").await;
    let due = rig.clock.store.now() + 90_000;
    rig.create("Low", json!({ "scheduledAt": due, "priority": "low" }))
        .await;
    rig.create("High", json!({ "scheduledAt": due, "priority": "high" }))
        .await;

    rig.clock.advance_in_steps(89 * SECOND, SECOND).await;
    assert_eq!(rig.working_on(), [""; 0]);
    rig.clock.advance(2 * SECOND).await;
    assert_eq!(rig.working_on(), ["High"]);
    rig.end_oldest_worker(Outcome::Failed("No luck.".into())).await;
    assert_eq!(rig.working_on(), ["Low"]);
}

#[tokio::test(start_paused = true)]
async fn a_card_that_the_daily_cap_holds_starts_the_next_day() {
    let rig = Rig::new();
    for title in ["First", "Second"] {
        rig.create(title, json!({})).await;
    }
    rig.dispatch("daily_starts = 1").await;
    rig.end_oldest_worker(Outcome::Failed("No luck.".into())).await;
    rig.clock.advance(61 * SECOND).await;
    assert_eq!(rig.working_on(), [""; 0]);
    rig.clock.advance(25 * 3600 * SECOND).await;
    assert_eq!(rig.working_on(), ["Second"]);
}
