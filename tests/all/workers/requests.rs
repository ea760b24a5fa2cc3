//! What chat can see of a running worker, and its requests to act. The dispatcher runs in this process.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};
use workboard::actions::{Actions, Effect};
use workboard::auth::{Client, Gate, Grant, Policy, Scope, Sender};
use workboard::dispatch::{AgentChoice, Dispatcher, Lock, PassOptions, PermissionRequest, Reason, Start};
use workboard::gateway::{Server, Services};
use workboard::model::{Access, Error, HOUR, Seen, now};
use workboard::store::Store;

use super::*;
use crate::support::agent::scripted_agent;
use crate::support::process::PATIENCE;

struct Running {
    wb: Install,
    dispatcher: Dispatcher,
    actions: Actions,
    gate: Arc<Gate>,
    /// Added to the wall clock.
    skew: Arc<AtomicI64>,
    _stop: DropGuard,
}

impl Running {
    async fn new(settings: &str, agent: &str) -> Self {
        let (wb, skew, stop) = (Install::new(), Arc::new(AtomicI64::new(0)), CancellationToken::new());
        let added = Arc::clone(&skew);
        let store = Store::open_with_clock(&wb.database(), move || now() + added.load(Ordering::SeqCst)).unwrap();
        let gate = Arc::new(store.gate(Policy::default()));
        let command = json!([scripted_agent(), "--talks", "--record", wb.root().join("agent.jsonl")]);
        let agents = toml::from_str(&format!("[builder]\ncommand = {command}\nisolation = 'none'\n{agent}")).unwrap();
        let dispatcher = Dispatcher::new(
            store.clone(),
            gate.system(),
            toml::from_str(settings).unwrap(),
            agents,
            None,
        );
        let lock = Lock::acquire(&store, "test").unwrap();
        let services = Services::new(store, Arc::clone(&gate), dispatcher.clone());
        let actions = services.actions.clone();
        let server = Server::for_workers(services).await.unwrap();
        tokio::spawn(dispatcher.run(lock, server.mcp_url(), stop.clone()).unwrap());
        tokio::spawn(server.run(stop.clone()));
        Self {
            wb,
            dispatcher,
            actions,
            gate,
            skew,
            _stop: stop.drop_guard(),
        }
    }

    fn grant(&self, scope: Scope) -> Grant {
        self.gate
            .admit(
                &Sender::Client(Client {
                    name: "ada".into(),
                    scopes: vec![scope],
                }),
                Access::Read,
            )
            .unwrap()
    }

    async fn try_start(&self, steps: &[&str]) -> Start {
        let id = self.wb.scripted(steps, &[]).parse().unwrap();
        self.actions
            .start(&self.grant(Scope::Write), &id, AgentChoice::default(), None)
            .await
            .unwrap()
    }

    async fn start(&self, steps: &[&str]) -> String {
        match self.try_start(steps).await {
            Start::Started(started) => started.card_id.to_string(),
            other => panic!("{other:?}"),
        }
    }

    /// Waits as chat does, on the dispatcher's signal.
    async fn until(&self, holds: impl Fn(&Dispatcher, &Grant) -> bool) {
        let (mut activity, grant) = (self.dispatcher.activity(), self.grant(Scope::Read));
        let seen = activity.wait_for(|()| holds(&self.dispatcher, &grant));
        tokio::time::timeout(PATIENCE, seen).await.unwrap().unwrap();
    }

    async fn request(&self) -> PermissionRequest {
        self.until(|dispatcher, grant| !dispatcher.requests(grant).is_empty())
            .await;
        self.dispatcher.requests(&self.grant(Scope::Read)).remove(0)
    }

    /// The option that the worker was given, and its card's log.
    async fn answer(&self, id: &str) -> (Value, String) {
        self.dispatcher.idle().await;
        (
            self.wb.recorded("answer", id).await["out"].take(),
            self.wb.card(id)["metadata"]["workerLogs"].to_string(),
        )
    }
}

const DEPLOY: &[&str] = &["ask make deploy", "note answer", "complete Asked."];

#[tokio::test]
async fn a_listed_command_passes_and_with_nobody_to_ask_any_other_is_denied_and_logged() {
    let running = Running::new("", "allow = ['cargo test']").await;
    let listed = running
        .start(&["ask cargo test", "note answer", "complete Asked."])
        .await;
    assert_eq!(running.answer(&listed).await.0, "allow_once");

    let (option, log) = running.answer(&running.start(DEPLOY).await).await;
    assert_eq!(option, "reject_once");
    assert_holds(log, "nobody to ask: make deploy");
}

#[tokio::test]
async fn only_an_admin_allows_and_only_once_and_the_wait_is_not_run_time() {
    let running = Running::new("", "max_runtime_seconds = 3").await;
    let _attending = running.dispatcher.attend();
    let id = running.start(DEPLOY).await;
    let request = running.request().await;
    assert_eq!(
        (request.what.as_str(), request.card.as_str()),
        ("make deploy", id.as_str())
    );

    let decide = |grant, allow| running.dispatcher.decide(&grant, &request.id, allow);
    assert!(matches!(
        decide(running.grant(Scope::Write), true),
        Err(Error::Denied { .. })
    ));
    assert!(matches!(
        decide(running.grant(Scope::Read), false),
        Err(Error::Denied { .. })
    ));
    assert!(matches!(
        decide(running.gate.system_on("other".parse().unwrap()), true),
        Err(Error::Refused(_))
    ));
    // Once a worker that started later has run into the same limit, this one would have too.
    let later = Running::new("stop_grace_seconds = 1", "max_runtime_seconds = 3").await;
    later.start(&[&later.wb.gate("never")]).await;
    later.dispatcher.idle().await;
    decide(running.grant(Scope::Admin), true).unwrap();
    assert!(matches!(
        decide(running.grant(Scope::Admin), true),
        Err(Error::Refused(_))
    ));

    let (option, log) = running.answer(&id).await;
    assert_eq!(
        (option, running.wb.card(&id)["status"].take()),
        (json!("allow_once"), json!("done"))
    );
    assert_holds(log, "Allowed by ada: make deploy");
}

#[tokio::test]
async fn a_request_that_gets_no_answer_or_cannot_be_shown_whole_is_denied() {
    let running = Running::new("permission_timeout_seconds = 1", "").await;
    let _attending = running.dispatcher.attend();
    let long = format!("ask {}", "x".repeat(1501));
    for (step, why) in [
        ("ask make deploy", "nobody answered in time"),
        (&long, "too long to show whole"),
    ] {
        let (option, log) = running
            .answer(&running.start(&[step, "note answer", "complete Asked."]).await)
            .await;
        assert_eq!(option, "reject_once");
        assert_holds(log, why);
    }
}

#[tokio::test]
async fn an_agent_that_ends_its_turn_when_denied_is_asked_to_go_on() {
    let running = Running::new("", "").await;
    let id = running.start(&["ask make deploy", "end cancelled"]).await;
    running.dispatcher.idle().await;
    let card = running.wb.card(&id);
    assert_eq!(
        (&card["status"], &last_attempt(&card)["outputTokens"]),
        (&json!("done"), &json!(200))
    );
}

#[tokio::test]
async fn stopping_a_worker_withdraws_its_request() {
    let running = Running::new("stop_grace_seconds = 1", "").await;
    let _attending = running.dispatcher.attend();
    let id = running.start(&["ask make deploy", "note answer"]).await;
    let (request, admin) = (running.request().await, running.grant(Scope::Admin));
    let stop = |attempt| {
        running.actions.stop(
            &admin,
            &request.card,
            Some(Seen {
                attempt,
                since: None,
                commit: None,
            }),
        )
    };
    assert!(matches!(stop(0).await, Err(Error::MovedOn { .. })));
    stop(1).await.unwrap();
    assert!(matches!(
        running.dispatcher.decide(&admin, &request.id, true),
        Err(Error::Refused(_))
    ));
    assert_eq!(running.answer(&id).await.0, "cancelled");
}

#[tokio::test]
async fn progress_shows_while_a_worker_runs_and_only_on_its_board() {
    let running = Running::new("", "").await;
    let steps = [
        "say Looking at it.",
        "step cargo test",
        "cost 0.25",
        &running.wb.gate("go"),
        "complete Fixed.",
    ];
    let (id, reader) = (running.start(&steps).await, running.grant(Scope::Read));
    running
        .until(|dispatcher, grant| dispatcher.running(grant)[0].cost_usd == Some(0.25))
        .await;

    let worker = running.dispatcher.running(&reader).remove(0);
    assert_eq!(
        (worker.steps, &*worker.last_step, &*worker.last_message),
        (1, "cargo test", "Looking at it.")
    );
    let log = running
        .actions
        .transcript(&running.grant(Scope::Write), &id.parse().unwrap(), None)
        .unwrap()
        .unwrap();
    assert_eq!(log.text, "Looking at it.\n> cargo test");
    assert_eq!(
        running
            .dispatcher
            .running(&running.gate.system_on("other".parse().unwrap())),
        []
    );

    // The cost counts while the run lasts, and is not counted again when it ends.
    let spent = || running.dispatcher.status(&reader).unwrap().spent_today_usd;
    eventually("the cost is booked", spent).await;
    running.wb.open_gate("go");
    running.dispatcher.idle().await;
    assert_eq!(spent(), Some(0.25));
}

#[tokio::test]
async fn the_daily_caps_begin_again_the_next_day() {
    let running = Running::new("daily_spend_usd = 0.4", "").await;
    running.start(&["cost 0.4", "complete Fixed."]).await;
    running.dispatcher.idle().await;
    assert!(matches!(
        running.try_start(&[]).await,
        Start::Queued(Reason::DailySpend(_))
    ));
    running.skew.store(25 * HOUR, Ordering::SeqCst);
    running.dispatcher.idle().await;
    assert_eq!(running.wb.records("prompt").len(), 2);
}

#[tokio::test]
async fn a_live_worker_keeps_its_claim_when_the_clock_leaps_past_its_expiry() {
    let running = Running::new("", "").await;
    let id = running.start(&[&running.wb.gate("go"), "complete Fixed."]).await;
    running.wb.recorded("prompt", &id).await;
    running.skew.store(2 * HOUR, Ordering::SeqCst);
    let report = running
        .dispatcher
        .pass(&running.grant(Scope::Write), PassOptions::default())
        .await
        .unwrap();
    assert_eq!(report.count, 0);

    running.skew.store(4 * HOUR, Ordering::SeqCst);
    let expiry = || running.wb.card(&id)["metadata"]["claim"]["expiresAt"].as_i64();
    eventually("the claim is renewed unasked", || {
        expiry().filter(|expiry| *expiry > now() + 4 * HOUR)
    })
    .await;
    running.wb.open_gate("go");
    running.wb.reaches(&id, "done").await;
}

#[tokio::test]
async fn a_check_starts_the_agent_and_gives_it_no_work() {
    let running = Running::new("", "").await;
    assert!(running.dispatcher.check_agents().await.unwrap()[0].outcome.is_ok());
    assert!(running.wb.records("prompt").is_empty());

    let broken = Running::new("", "workspace = '/nonexistent'").await;
    assert_holds(
        broken
            .dispatcher
            .check_agents()
            .await
            .unwrap()
            .remove(0)
            .outcome
            .unwrap_err(),
        "no folder",
    );
}

#[tokio::test]
async fn a_comment_is_held_until_the_workers_request_is_answered() {
    let running = Running::new("", "").await;
    let (_attending, admin) = (running.dispatcher.attend(), running.grant(Scope::Admin));
    let id = running.start(&["ask make deploy", "listen", "complete Heard."]).await;
    let request = running.request().await;
    let said = running
        .actions
        .say(&admin, &request.card, "Staging first", Vec::new())
        .await
        .unwrap();
    assert!(matches!(said.effect, Effect::Waiting), "{said:?}");

    running.actions.decide(&admin, &request.id, true).unwrap();
    assert_holds(&running.wb.recorded("steered", &id).await["prompt"], "Staging first");
    assert_eq!(endings(&running.wb.reaches(&id, "done").await), ["completed"]);
}

#[tokio::test]
async fn words_to_a_card_start_an_attempt_only_if_they_answer_its_question() {
    let running = Running::new("", "").await;
    let id = running
        .start(&["if Europe complete Deployed.", "if Europe end", "block Which region?"])
        .await;
    let say = async |scope, words| {
        running.dispatcher.idle().await;
        let (grant, card) = (running.grant(scope), id.parse().unwrap());
        running
            .actions
            .say(&grant, &card, words, Vec::new())
            .await
            .map(|said| said.effect)
    };
    assert!(matches!(say(Scope::Read, "Asia").await, Err(Error::Denied { .. })));
    assert!(matches!(
        say(Scope::Write, "Europe").await,
        Ok(Effect::Answered(Start::Started(_)))
    ));
    running.dispatcher.idle().await;
    running.wb.chat(&[&format!("move {id} review")]);
    assert!(matches!(say(Scope::Write, "Thanks").await, Ok(Effect::OffersChanges)));
    running.wb.chat(&[&format!("move {id} blocked")]);
    assert!(matches!(say(Scope::Write, "Hm").await, Ok(Effect::OffersRetry)));
    running.wb.chat(&[&format!("move {id} done")]);
    assert!(matches!(say(Scope::Write, "Good").await, Ok(Effect::Noted)));
    assert_eq!(endings(&running.wb.card(&id)), ["asked", "completed"]);
}
