//! The team's side of the week: what it asks for, what befalls its process, and what must hold throughout.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use super::provider::{DAILY_CENTS, DAILY_STARTS, MAX_RUNNING, Provider};
use crate::auth::{Grant, Policy, Sender};
use crate::board::{self, CardFields};
use crate::dispatch::agents::{AgentChoice, AgentList};
use crate::dispatch::day;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::lock::Lock;
use crate::dispatch::queue::{Start, StartKind};
use crate::dispatch::scrub::Scrubber;
use crate::dispatch::settings::{Agents, Settings};
use crate::model::{
    Access, Announcement, BoardId, Card, CardId, Ending, HOUR, MINUTE, Millis, Priority, Result, Status, input,
};
use crate::store::{Filter, Order, Tag, Tx};
use crate::test_clock::{TestClock, hold_timers};

const CARDS: usize = 500;
const STEP: Millis = 5 * MINUTE;
const WEEK: Millis = 7 * 24 * HOUR;
const AGENTS: &str = "ada = { slots = 2 }\nbo = { slots = 2 }";
/// Berlin's clocks go forward on the Sunday after it.
const MONDAY: &str = "2027-03-22T09:30Z";

struct Team {
    clock: TestClock,
    provider: Provider,
    person: Grant,
    random: Rng,
    began: Millis,
    made: usize,
    asked: Vec<CardId>,
    /// What queued cards have said that they wait for.
    reasons: BTreeSet<&'static str>,
    crashed_cards: usize,
}

/// Each process has a runtime of its own, so that a crash can drop all of its tasks where they stand.
fn new_process() -> Runtime {
    Builder::new_current_thread()
        .enable_all()
        .start_paused(true)
        .build()
        .unwrap()
}

#[test]
fn all_that_is_asked_for_in_a_hard_week_gets_done_and_nothing_else_starts() {
    for seed in crate::fuzz::seeds(1) {
        let first = new_process();
        let mut team = first.block_on(Team::gather(seed));
        first.shutdown_background();
        for life in 0.. {
            let process = new_process();
            let is_over = process.block_on(team.serve(life % 2 == 1));
            process.shutdown_background();
            if is_over {
                break;
            }
            team.provider.books.lock().running = 0;
            team.clock.jump(team.random.i64(0..2 * HOUR));
        }
        team.check_the_week();
    }
}

impl Team {
    async fn gather(seed: u64) -> Self {
        let (clock, began) = (
            TestClock::start(),
            MONDAY.parse::<Timestamp>().unwrap().as_millisecond(),
        );
        clock.jump(began - clock.store.now());
        let agents: Agents = toml::from_str(AGENTS).unwrap();
        let agents = agents
            .iter()
            .map(|(name, agent)| (name.clone(), agent.rules()))
            .collect();
        let gate = Arc::new(clock.store.gate(Policy {
            agents,
            ..Policy::default()
        }));
        let person = gate.admit(&Sender::Local { reader: false }, Access::Write).unwrap();
        let every = json!({ "days": [1, 2, 3, 4, 5, 6, 7], "hour": 9, "minute": 0 });
        let repeat = json!({ "every": every, "zone": "Europe/Berlin", "author": person.actor() });
        let tuesday = began + 22 * HOUR + 30 * MINUTE;
        let daily = json!({ "title": "Daily", "agentId": "ada", "priority": "urgent", "scheduledAt": tuesday });
        let daily = CardFields {
            repeat: input::params(&repeat).unwrap(),
            ..input::params(&daily).unwrap()
        };
        clock.store.write(&person, |tx| board::create(tx, daily)).await.unwrap();
        Self {
            provider: Provider {
                store: clock.store.clone(),
                gate,
                books: Arc::default(),
                seed,
            },
            clock,
            person,
            random: Rng::with_seed(seed),
            began,
            made: 0,
            asked: Vec::new(),
            reasons: BTreeSet::new(),
            crashed_cards: 0,
        }
    }

    fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> T {
        self.clock.store.read(&self.person, read).unwrap()
    }

    fn cards(&self, filter: &Filter) -> Vec<Card> {
        self.read(|tx| tx.cards(filter, Order::Columns, None, usize::MAX)).items
    }

    /// Runs one process for a good part of a day. Returns whether all the work is done.
    async fn serve(&mut self, crashes: bool) -> bool {
        let (_holds_timers, stop, store) = (hold_timers(), CancellationToken::new(), self.clock.store.clone());
        let settings = Settings {
            max_running: MAX_RUNNING.try_into().unwrap(),
            daily_starts: DAILY_STARTS,
            daily_spend_usd: Some(f64::from(DAILY_CENTS) / 100.0),
            ..Settings::default()
        };
        let agents = AgentList::new(
            &store,
            &settings,
            toml::from_str(AGENTS).unwrap(),
            None,
            &Scrubber::default(),
        );
        let (agents, system) = (
            agents.run_by(|| Box::new(self.provider.clone())),
            self.provider.gate.system(),
        );
        let dispatcher = Dispatcher::with_agents(store.clone(), system, settings, agents, Scrubber::default());
        let lock = Lock::acquire(&store, "test").unwrap();
        let serving = tokio::spawn(dispatcher.run(lock, String::new(), stop.clone()).unwrap());
        self.clock.settle().await;
        self.retry_what_crashed(&dispatcher).await;
        let steps = self.random.u32(100..200);
        for step in 0..steps + 100 {
            // It ends under its workers, if any come in time.
            if step >= steps && self.provider.books.lock().running > 0 {
                break;
            }
            self.befall(&dispatcher).await;
            while self.made < CARDS.min(((store.now() - self.began) * CARDS as i64 / (WEEK - 24 * HOUR)) as usize + 40)
            {
                self.ask(&dispatcher).await;
            }
            self.clock.advance(Duration::from_millis(STEP.unsigned_abs())).await;
            self.check_the_queue(&dispatcher);
        }
        let lasted = store.now() - self.began;
        assert!(lasted < 2 * WEEK, "the queue never drained");
        let is_over = lasted > WEEK
            && self
                .asked
                .iter()
                .all(|id| self.read(|tx| tx.card(id)).status == Status::Done);
        if is_over || !crashes {
            stop.cancel();
            serving.await.unwrap();
        }
        is_over
    }

    async fn retry_what_crashed(&mut self, dispatcher: &Dispatcher) {
        let blocked = self.cards(&Filter {
            status: Some(Status::Blocked),
            ..Filter::default()
        });
        for card in &blocked {
            assert_eq!(
                card.attempt.as_ref().unwrap().ending,
                Some(Ending::Interrupted),
                "{card:#?}"
            );
            assert_eq!(card.metadata.failure_count, 0);
        }
        self.crashed_cards += blocked.len();
        let ids = blocked.into_iter().map(|card| card.id).collect();
        dispatcher
            .start_all(&self.person, ids, StartKind::Again(None), Arc::new(|_| Ok(())))
            .await
            .unwrap();
    }

    async fn befall(&mut self, dispatcher: &Dispatcher) {
        let (now, board, books) = (self.clock.store.now(), BoardId::default(), &self.provider.books);
        let is_paused = books.lock().is_paused;
        match self.random.u32(..1200) {
            0..6 => {
                let limit = (now + self.random.i64(HOUR..5 * HOUR), None);
                let agent = ["ada", "bo"][self.random.usize(..2)];
                books
                    .lock()
                    .limits
                    .entry(agent.into())
                    .and_modify(|last| *last = if last.0 > now { *last } else { limit })
                    .or_insert(limit);
            }
            6..12 => books.lock().outage_until = now + self.random.i64(10 * MINUTE..HOUR),
            12..18 => self.clock.jump(self.random.i64(-HOUR..HOUR)),
            18..26 => {
                dispatcher.pause(&self.person, &board).await.unwrap();
                self.clock.settle().await;
                books.lock().is_paused = true;
            }
            26..200 if is_paused => {
                books.lock().is_paused = false;
                // That ends the rests too, so an agent may try its provider again.
                books.lock().limits.values_mut().for_each(|(_, met)| *met = None);
                dispatcher.resume(&self.person, &board).await.unwrap();
            }
            _ => {}
        }
        self.clock.settle().await;
    }

    /// Makes a card, and mostly asks for it to start: at once, after another, or at a time.
    async fn ask(&mut self, dispatcher: &Dispatcher) {
        self.made += 1;
        let (kind, now) = (self.random.u8(..20), self.clock.store.now());
        let parent = self
            .asked
            .iter()
            .rev()
            .nth(self.random.usize(..8))
            .filter(|_| (2..6).contains(&kind));
        let fields = json!({
            "title": format!("{} {}", if kind < 2 { "Unasked" } else { "Asked" }, self.made),
            "status": if self.random.bool() { "ready" } else { "todo" },
            "priority": Priority::ALL[self.random.usize(..3)],
            "agentId": if self.random.bool() { "ada" } else { "bo" },
            "parents": Vec::from_iter(parent),
            "scheduledAt": matches!(kind, 0 | 6 | 7).then(|| now + self.random.i64(MINUTE..12 * HOUR)),
        });
        let card = self
            .clock
            .store
            .write(&self.person, move |tx| board::create(tx, input::params(&fields)?))
            .await
            .unwrap();
        if kind >= 2 {
            let first = StartKind::First(AgentChoice::default());
            let starts = dispatcher
                .start_all(&self.person, vec![card.id.clone()], first, Arc::new(|_| Ok(())))
                .await
                .unwrap();
            assert!(
                matches!(starts[..], [(_, Start::Started(_) | Start::Queued(_))]),
                "{starts:?}"
            );
            self.asked.push(card.id);
        }
        self.clock.settle().await;
    }

    fn check_the_queue(&mut self, dispatcher: &Dispatcher) {
        assert_eq!(self.provider.books.lock().faults, [""; 0]);
        // The first of each kind speaks for the rest, and reading them all at every step would take minutes.
        for status in [Status::Todo, Status::Scheduled, Status::Ready] {
            let queued = Filter {
                status: Some(status),
                tag: Some(Tag::Queued),
                ..Filter::default()
            };
            let limit = if self.random.u8(..40) == 0 { usize::MAX } else { 2 };
            for card in self.read(|tx| tx.cards(&queued, Order::Attention, None, limit)).items {
                let reason = self.read(|tx| dispatcher.wait_of(tx, &card));
                self.reasons.insert(
                    reason
                        .unwrap_or_else(|| panic!("it waits for nothing: {card:#?}"))
                        .code(),
                );
            }
        }
    }

    fn check_the_week(&self) {
        let (cards, books) = (self.cards(&Filter::default()), self.provider.books.lock());
        assert_eq!(cards.iter().filter(|card| card.title != "Daily").count(), CARDS);
        for card in &cards {
            assert_eq!(
                card.attempt.is_none(),
                card.title.starts_with("Unasked") || card.metadata.repeat.is_some(),
                "{card:#?}"
            );
            let due = card.metadata.automation.scheduled_at;
            assert!(card.started_at.is_none_or(|start| Some(start) >= due), "{card:#?}");
        }

        let mut daily: Vec<_> = cards.iter().filter(|card| card.title == "Daily").collect();
        daily.sort_by_key(|card| card.row);
        let berlin = TimeZone::get("Europe/Berlin").unwrap();
        let local = |card: &Card| {
            berlin.to_datetime(Timestamp::from_millisecond(card.metadata.automation.scheduled_at.unwrap()).unwrap())
        };
        assert!(
            daily.len() >= 5
                && daily
                    .iter()
                    .all(|card| local(card).time() == jiff::civil::Time::constant(9, 0, 0, 0))
        );
        assert!(
            daily
                .windows(2)
                .all(|pair| local(pair[0]).date() < local(pair[1]).date())
        );
        assert_eq!(daily.iter().filter(|card| card.metadata.repeat.is_some()).count(), 1);

        let (mut caps, mut rests) = (BTreeMap::new(), 0);
        for logged in self.read(|tx| tx.events_after(0, u32::MAX)) {
            match Announcement::of(&logged.event) {
                Some(Announcement::Rest(_)) => rests += 1,
                Some(cap) => *caps.entry((day::of(logged.event.at), format!("{cap:?}"))).or_insert(0) += 1,
                None => {}
            }
        }
        assert!(!caps.is_empty() && caps.values().all(|told| *told == 1), "{caps:?}");
        assert!(
            (1..books.refusals).contains(&rests),
            "{rests} notices of {} refusals",
            books.refusals
        );

        let waits = [
            "agent_busy",
            "agent_resting",
            "daily_spend",
            "paused",
            "scheduled",
            "waiting_on_parent",
        ];
        assert!(
            waits.iter().all(|wait| self.reasons.contains(wait)),
            "the week was too easy: {:?}",
            self.reasons
        );
        assert!(
            books.interruptions > 0 && self.crashed_cards > 0,
            "the week was too easy"
        );
    }
}
