//! Cards that follow sessions on a Gateway, through its events and through the sweep.

use serde_json::{Value, json};
use workboard::model::{HOUR, MINUTE};

use super::rig::{Rig, guarded_gateway};
use crate::support::agent::{assert_holds, last_attempt};
use crate::support::openclaw::Ending;

const SESSION: &str = "agent:main:main";

async fn linked(rig: &Rig, mut fields: Value) -> String {
    fields["title"] = "Linked".into();
    rig.ours.rpc("write").await.create(fields).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_card_follows_its_session_as_it_runs_whatever_the_gateways_clock_says() {
    for clock_lead in [0, -3 * HOUR] {
        let claw = guarded_gateway().await;
        claw.with(|state| state.clock_lead = clock_lead);
        let rig = Rig::with(claw, "").await;
        let id = linked(&rig, json!({ "sessionKey": SESSION, "status": "ready" })).await;
        rig.sweep().await;
        let run = rig.claw.with(|state| state.chat(SESSION, "Tidy the docs"));
        rig.reaches(&id, "running").await;
        rig.claw.with(|state| state.end(&run, Ending::Failed("rate limited")));
        let card = rig.reaches(&id, "blocked").await;
        assert_eq!(card["metadata"]["attempts"].as_array().unwrap().len(), 1);
        assert_eq!(last_attempt(&card)["error"], "rate limited");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sweep_reads_each_kind_of_session() {
    let rig = Rig::new().await;
    let ago = |minutes: i64| workboard::model::now() - minutes * MINUTE;
    let sessions = [
        (json!({ "status": "running", "updatedAt": ago(31) }), "running", true),
        (json!({ "status": "running", "updatedAt": ago(25) }), "running", false),
        (
            json!({ "status": "running", "updatedAt": ago(600), "hasActiveRun": true }),
            "running",
            false,
        ),
        (json!({ "status": "queued" }), "running", false),
        (json!({ "status": "done", "updatedAt": ago(6000) }), "review", false),
        (json!({ "status": "done", "abortedLastRun": true }), "blocked", false),
        (json!({ "status": "failed" }), "blocked", false),
        (json!({ "status": "killed" }), "blocked", false),
        (json!({ "status": "timeout" }), "blocked", false),
        (json!({}), "todo", false),
    ];
    let mut expected = Vec::new();
    for (index, (session, status, stale)) in sessions.into_iter().enumerate() {
        let key = format!("agent:main:session-{index}");
        rig.claw.with(|state| state.set_session(&key, session.clone()));
        expected.push((linked(&rig, json!({ "sessionKey": key })).await, session, status, stale));
    }
    rig.sweep().await;
    for (id, session, status, stale) in expected {
        let card = rig.ours.install.card(&id);
        assert_eq!(
            (&card["status"], card["metadata"]["stale"].is_object()),
            (&json!(status), stale),
            "{session}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_queued_task_counts_as_running_and_is_found_by_either_id() {
    let rig = Rig::new().await;
    let by_task = linked(&rig, json!({ "taskId": "task-1" })).await;
    let by_run = linked(&rig, json!({ "runId": "run-1" })).await;
    rig.sweep().await;
    for (task, column) in [("queued", "running"), ("completed", "review")] {
        rig.claw
            .with(|state| state.put_task("task-1", json!({ "status": task, "runId": "run-1" })));
        rig.reaches(&by_task, column).await;
        rig.reaches(&by_run, column).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_board_that_the_agent_does_not_serve_learns_nothing_of_its_sessions() {
    let rig = Rig::new().await;
    let id = linked(
        &rig,
        json!({ "sessionKey": SESSION, "taskId": "task-1", "boardId": "payroll" }),
    )
    .await;
    let before = rig.ours.install.card(&id);
    rig.claw.with(|state| {
        state.set_session(SESSION, json!({ "status": "failed" }));
        state.put_task("task-1", json!({ "status": "failed" }));
    });
    rig.sweep().await;
    assert_eq!(rig.ours.install.card(&id), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_card_whose_session_is_missing_keeps_its_link_and_starts_afresh() {
    let rig = Rig::new().await;
    let id = linked(&rig, json!({ "sessionKey": SESSION })).await;
    rig.claw.with(|state| state.chat(SESSION, "Tidy the docs"));
    rig.sweep().await;
    assert_holds(rig.say(&format!("start {id}")).await, "already running");

    rig.claw.with(|state| state.sessions.remove(SESSION));
    rig.sweep().await;
    let card = rig.ours.install.card(&id);
    assert_eq!(
        (&card["status"], &card["sessionKey"]),
        (&json!("running"), &json!(SESSION))
    );
    rig.say(&format!("start {id}")).await;
    assert_eq!(rig.claw.run(1).await.line("Card id: "), id);
}
