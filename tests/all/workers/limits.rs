//! How much runs: slots, the overall limit, daily caps, pauses and held agents.

use serde_json::json;

use super::*;

fn in_column(wb: &Install, status: &str) -> usize {
    wb.cards().iter().filter(|card| card["status"] == status).count()
}

#[tokio::test]
async fn ten_dispatches_at_once_run_three_of_forty_and_finishing_one_admits_one() {
    let wb = install("max_running = 3");
    wb.add_agent("builder", "slots = 10");
    let urgent = wb.scripted(&[&wb.gate("first"), "complete Fixed."], &["--priority", "urgent"]);
    wb.chat(&[format!("create Wait --status ready --notes {}", wb.gate("never")).as_str(); 39]);
    let mut server = wb.serve().await;

    let reports = std::thread::scope(|scope| {
        [(); 10]
            .map(|()| scope.spawn(|| wb.json(&["dispatch"])))
            .map(|racer| racer.join().unwrap())
    });
    let started: Vec<_> = reports.iter().flat_map(|report| ids(&report["started"])).collect();
    assert!(started.len() == 3 && started.contains(&&*urgent), "{started:?}");
    assert_eq!((in_column(&wb, "running"), in_column(&wb, "ready")), (3, 37));

    wb.open_gate("first");
    wb.reaches(&urgent, "done").await;
    let report = wb.json(&["dispatch"]);
    assert_eq!(ids(&report["started"]).len(), 1);
    assert_eq!(
        (&report["skipped"][0]["reason"], &report["skipped"][0]["count"]),
        (&json!("max_running"), &json!(36))
    );
    assert_eq!(server.terminate().await, Some(0));
}

#[tokio::test]
async fn auto_starts_a_child_when_its_parent_finishes_and_a_card_when_its_time_comes() {
    let wb = install("auto = true");
    wb.add_agent("builder", "");
    let parent = wb.scripted(&[&wb.gate("go"), "complete The schema is in place."], &[]);
    let _server = wb.serve().await;
    wb.chat(&[&format!("create Child --after {parent}")]);
    let child = wb.cards().into_iter().find(|card| card["title"] == "Child").unwrap()["id"].take();
    let child = child.as_str().unwrap();
    wb.reaches(&parent, "running").await;
    assert_eq!(wb.card(child)["status"], "todo");
    wb.open_gate("go");
    assert_holds(&wb.recorded("prompt", child).await["prompt"], "The schema is in place.");
    no_workers(&wb).await;

    let later = wb.create("Later", &[]);
    let soon = json!({ "status": "scheduled", "scheduledAt": workboard::model::now() + 1500 });
    update(&wb, &later, workboard::auth::Scope::Write, soon).await;
    wb.reaches(&later, "done").await;
}

#[test]
fn the_spending_cap_holds_the_fourth_run_and_an_unreported_cost_is_unknown() {
    let wb = install("auto = true\ndaily_spend_usd = 1.0");
    wb.add_agent("builder", "");
    let free = wb.scripted(&["complete Fixed."], &[]);
    wb.chat(&["dispatch"]);
    assert_eq!(last_attempt(&wb.card(&free))["costUsd"], Value::Null);
    assert_holds(wb.chat(&["status"]), "unknown");

    let cards = [(); 4].map(|()| wb.scripted(&["complete Fixed.", "cost 0.4"], &[]));
    wb.chat(&["dispatch"]);
    assert_eq!(
        json!(cards.map(|id| wb.card(&id)["status"].take())),
        json!(["done", "done", "done", "ready"])
    );
    let said = wb.chat(&["dispatch", "status"]);
    assert_holds(&said, "The daily spending cap of $1.00 is reached.");
    assert_holds(&said, "$1.20");
}

#[test]
fn the_cap_on_starts_holds_for_start_too_and_lasts_over_restarts() {
    let wb = install("daily_starts = 1");
    wb.add_agent("builder", "");
    wb.chat(&["create First --run"]);
    assert_holds(
        wb.chat(&["create Second --run"]),
        "The daily cap of 1 starts is reached.",
    );
    assert_eq!((in_column(&wb, "done"), in_column(&wb, "ready")), (1, 1));
}

#[tokio::test]
async fn an_agent_that_cannot_sign_in_is_held_after_one_card_until_resume() {
    let wb = install("");
    wb.add_agent_with(
        "builder",
        &["--needs", wb.root().join("key").to_str().unwrap()],
        "slots = 3",
    );
    let cards = [(); 3].map(|()| wb.scripted(&["complete Fixed."], &[]));
    let untouched = [wb.card(&cards[1]), wb.card(&cards[2])];
    let mut server = wb.serve().await;

    let report = wb.json(&["dispatch"]);
    assert_eq!(ids(&report["startFailures"]), [&cards[0]]);
    assert_eq!(
        (&report["skipped"][0]["reason"], &report["skipped"][0]["count"]),
        (&json!("agent_held"), &json!(2))
    );
    assert_holds(&report["skipped"][0]["message"], "could not sign in");
    wb.open_gate("key");
    server.terminate().await;
    wb.chat(&["dispatch"]);
    assert_eq!([wb.card(&cards[1]), wb.card(&cards[2])], untouched);

    wb.chat(&["resume", "dispatch"]);
    assert_eq!(in_column(&wb, "done"), 2);
}

#[tokio::test]
async fn when_the_balance_runs_out_one_card_says_so_and_the_others_go_back() {
    let wb = with_builder("slots = 2");
    let cards = [(); 2].map(|()| wb.scripted(&[&wb.gate("empty"), "fail -32003 Quota exceeded"], &[]));
    let _server = wb.serve().await;
    assert_eq!(ids(&wb.json(&["dispatch"])["started"]), cards);
    wb.open_gate("empty");
    no_workers(&wb).await;
    assert_eq!((in_column(&wb, "blocked"), in_column(&wb, "ready")), (1, 1));
    assert_holds(wb.chat(&["status"]), "balance or quota is used up");
}

#[test]
fn a_missing_key_holds_the_agent_and_names_the_variable() {
    let wb = with_builder("env = ['MODEL_KEY']");
    assert_holds(
        wb.chat(&["create Anything --run"]),
        "MODEL_KEY is in the agent's `env` but is not set",
    );
    assert!(wb.records("prompt").is_empty());
}

#[tokio::test]
async fn pause_stops_nothing_refuses_new_starts_and_lasts_over_restarts() {
    let wb = with_builder("slots = 2");
    let running = wb.scripted(&[&wb.gate("go"), "complete Fixed."], &[]);
    let mut server = wb.serve().await;
    wb.chat(&["dispatch", "pause"]);
    wb.open_gate("go");
    wb.reaches(&running, "done").await;
    server.terminate().await;

    assert_holds(wb.chat(&["create Next --run", "dispatch"]), "Board default is paused.");
    assert_eq!(in_column(&wb, "ready"), 1);
    wb.chat(&["resume", "dispatch"]);
    assert_eq!(in_column(&wb, "done"), 2);
}
