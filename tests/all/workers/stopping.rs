//! Nothing is left running: not after a stop, a time-out, a change to the card, a shutdown or a crash.

use serde_json::json;
use workboard::auth::{Policy, Scope};
use workboard::model::CardId;
use workboard::store::Store;

use super::*;
use crate::support::agent::is_alive;
use crate::support::gateway::Gateway;

/// Dispatches a card whose worker and its child ignore everything but SIGKILL.
async fn stubborn(wb: &Install) -> (String, Value) {
    let id = wb.scripted(&["stubborn", &wb.gate("never")], &[]);
    assert_eq!(ids(&wb.json(&["dispatch"])["started"]), [&id]);
    let worker = wb.recorded("stubborn", &id).await;
    assert!(is_alive(&worker["pid"]) && is_alive(&worker["child"]));
    (id, worker)
}

fn is_gone(worker: &Value) -> bool {
    !is_alive(&worker["pid"]) && !is_alive(&worker["child"])
}

async fn ends(worker: &Value) {
    eventually("the worker and its child end", || is_gone(worker).then_some(())).await;
}

#[tokio::test]
async fn stop_ends_the_worker_and_its_child_and_is_no_failure() {
    let wb = with_builder("");
    let _server = wb.serve().await;
    let (id, worker) = stubborn(&wb).await;
    wb.chat(&[&format!("stop {id}")]);
    no_workers(&wb).await;

    assert!(is_gone(&worker));
    let card = wb.card(&id);
    assert_eq!(
        (&card["status"], &last_attempt(&card)["status"]),
        (&json!("blocked"), &json!("stopped"))
    );
    assert_holds(&last_attempt(&card)["error"], "Stopped by");
    assert_eq!(
        (&card["metadata"]["claim"], &card["metadata"]["failureCount"]),
        (&Value::Null, &Value::Null)
    );
}

#[tokio::test]
async fn a_worker_ends_when_another_process_moves_archives_or_deletes_its_card() {
    let wb = with_builder("");
    let _server = wb.serve().await;
    for (command, status) in [
        ("move --status blocked", "blocked"),
        ("move --status todo", "todo"),
        ("archive", "blocked"),
    ] {
        let (id, worker) = stubborn(&wb).await;
        wb.chat(&[&format!("{command} {id}")]);
        ends(&worker).await;
        no_workers(&wb).await;
        let card = wb.card(&id);
        assert_eq!(
            (&card["status"], &last_attempt(&card)["status"]),
            (&json!(status), &json!("stopped")),
            "{command}"
        );
    }

    let (id, worker) = stubborn(&wb).await;
    let store = Store::open(&wb.database()).unwrap();
    let target = id.parse::<CardId>().unwrap().into();
    store
        .write(&store.gate(Policy::default()).system(), move |tx| {
            workboard::board::delete(tx, &target)
        })
        .await
        .unwrap();
    ends(&worker).await;
    no_workers(&wb).await;
}

#[tokio::test]
async fn a_client_with_write_scope_starts_a_worker_and_whatever_takes_its_card_ends_it() {
    let gateway = Gateway::on(with_builder("")).await;
    let (wb, rpc) = (&gateway.install, gateway.rpc("write").await);
    for (method, status) in [
        ("cards.block", "blocked"),
        ("cards.complete", "done"),
        ("cards.reclaim", "ready"),
    ] {
        let id = wb.scripted(&["stubborn", &wb.gate("never")], &[]);
        let started = rpc.ok("cards.start", json!({ "id": id, "provider": "builder" })).await;
        assert_eq!(
            (&started["card"]["status"], &started["card"]["runId"]),
            (&json!("running"), &started["runId"])
        );
        let worker = wb.recorded("stubborn", &id).await;
        rpc.ok(method, json!({ "id": id })).await;
        no_workers(wb).await;
        assert!(is_gone(&worker));
        assert_eq!(wb.card(&id)["status"], status);
    }
}

#[tokio::test]
async fn stop_works_while_the_database_is_locked() {
    let wb = with_builder("");
    let _server = wb.serve().await;
    let (id, worker) = stubborn(&wb).await;
    let lock = rusqlite::Connection::open(wb.database()).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();

    let mut terminal = wb.spawn(&["chat"]);
    terminal.type_line(&format!("stop {id}")).await;
    ends(&worker).await;
    lock.execute_batch("ROLLBACK").unwrap();
    assert_holds(&last_attempt(&wb.reaches(&id, "blocked").await)["error"], "Stopped by");
}

#[tokio::test]
async fn a_worker_past_its_limit_is_refused_and_never_runs_beside_the_next() {
    let wb = Install::new();
    wb.configure("[dispatch]\nstop_grace_seconds = 6");
    wb.add_agent("builder", "slots = 2\nmax_runtime_seconds = 600");
    let (late, never) = (wb.gate("late"), wb.gate("never"));
    let id = wb.scripted(
        &[
            "if again end",
            "stubborn",
            &late,
            "complete Too late.",
            "note report",
            &never,
        ],
        &[],
    );
    update(&wb, &id, Scope::Write, json!({ "maxRuntimeSeconds": 3 })).await;
    let _server = wb.serve().await;
    wb.ok(&["dispatch"]);
    let first = wb.recorded("stubborn", &id).await;

    let file = rusqlite::Connection::open(wb.database()).unwrap();
    let has_key = || file.prepare("SELECT 1 FROM claim_keys").unwrap().exists([]).unwrap();
    eventually("its time is up", || (!has_key()).then_some(())).await;
    wb.open_gate("late");
    assert_holds(&wb.recorded("report", &id).await["out"], "refused");
    assert_holds(
        &last_attempt(&wb.reaches(&id, "blocked").await)["error"],
        "time limit of 3s",
    );

    let mut terminal = wb.spawn(&["chat"]);
    terminal.type_line(&format!("retry {id} again")).await;
    eventually("a second attempt", || {
        (attempts(&wb.card(&id)).len() == 2).then_some(())
    })
    .await;
    assert!(is_gone(&first));
}

#[tokio::test]
async fn a_worker_that_lingers_after_reporting_is_ended_and_its_card_stays_done() {
    let wb = with_builder("");
    let id = wb.scripted(&["stubborn", "complete Fixed.", &wb.gate("never")], &[]);
    let card = run(&wb, &id);
    assert_eq!(
        (&card["status"], &last_attempt(&card)["status"]),
        (&json!("done"), &json!("succeeded"))
    );
    assert!(is_gone(&wb.recorded("stubborn", &id).await));
}

#[tokio::test]
async fn a_child_that_a_finished_worker_left_behind_is_ended() {
    let wb = with_builder("");
    let id = wb.scripted(&["stubborn", "complete Fixed."], &[]);
    run(&wb, &id);
    assert!(is_gone(&wb.recorded("stubborn", &id).await));
}

#[tokio::test]
async fn shutting_down_ends_the_workers_and_says_so_on_their_cards() {
    let wb = with_builder("");
    let mut server = wb.serve().await;
    let (id, worker) = stubborn(&wb).await;
    assert_eq!(server.terminate().await, Some(0));
    assert!(is_gone(&worker));
    assert_holds(&last_attempt(&wb.card(&id))["error"], "shut down");
}

#[tokio::test]
async fn after_a_crash_the_attempt_is_closed_its_work_kept_and_the_agent_free() {
    let wb = with_builder("workspace = 'shop'");
    checkout(&wb.root().join("shop"), &[]);
    let id = wb.scripted(&["run echo half > work.txt", "stubborn", &wb.gate("never")], &[]);
    let mut server = wb.serve().await;
    wb.ok(&["dispatch"]);
    let worker = wb.recorded("stubborn", &id).await;
    assert_holds(
        wb.run(&["serve"]).failure(),
        &format!("workboard serve (pid {})", server.pid()),
    );
    server.kill().await;
    assert!(is_alive(&worker["child"]));

    let next = wb.scripted(&["complete Fixed."], &[]);
    let _server = wb.serve().await;
    let card = wb.reaches(&id, "blocked").await;
    assert!(is_gone(&worker));
    assert_holds(&last_attempt(&card)["error"], "interrupted");
    assert_holds(&last_attempt(&card)["changes"], "1 file changed");
    wb.ok(&["dispatch"]);
    wb.reaches(&next, "done").await;
}
