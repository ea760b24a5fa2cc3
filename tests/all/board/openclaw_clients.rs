//! Edge cases in which a client written for OpenClaw must get the answer that OpenClaw 2026.9.6 gives.

use serde_json::{Value, json};
use workboard::board::{self, Target};
use workboard::model::input::params;
use workboard::model::{CardId, HOUR, Status};

use crate::support::scene::{Scene, refusal};

fn metadata(scene: &Scene, id: &CardId) -> Value {
    scene.view(id)["metadata"].take()
}

#[test]
fn a_new_parent_is_logged_before_the_move_that_it_causes() {
    let scene = Scene::default();
    let parent = scene.create(json!({ "status": "done" }));
    assert_eq!(
        scene.history(&scene.create(json!({ "parents": [parent] }))),
        "created link_added moved"
    );
}

#[test]
fn a_new_run_id_is_logged_as_a_change_of_execution() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    scene.on(&id, board::update, json!({ "runId": "run-2" })).unwrap();
    assert_eq!(scene.history(&id), "created execution_updated");
}

#[test]
fn an_optional_id_or_key_that_is_not_a_string_is_not_given() {
    let scene = Scene::default();
    let id = scene.create(json!({ "createdByCardId": 5 }));
    scene
        .on(&id, board::claim, json!({ "ownerId": "ava", "token": 5 }))
        .unwrap();
    scene
        .on(&id, board::heartbeat, json!({ "ownerId": "ava", "token": 5 }))
        .unwrap();
    assert!(refusal(scene.on(&id, board::release, json!({ "token": 5 }))).contains("pass its claim key"));
}

#[test]
fn a_time_of_zero_is_no_time() {
    let scene = Scene::default();
    let id = scene.create(json!({ "status": "scheduled", "scheduledAt": 0, "startedAt": 0 }));
    assert_eq!(scene.card(&id).started_at, None);
    assert!(scene.pass().promoted.is_empty());
}

#[test]
fn only_an_exact_zero_forbids_retries() {
    let scene = Scene::default();
    for (given, stored) in [(-1.0, 1), (0.0, 0), (0.5, 1), (2.9, 2)] {
        let card = scene.card(&scene.create(json!({ "maxRetries": given })));
        assert_eq!(card.metadata.automation.max_retries, Some(stored), "{given}");
    }
}

#[test]
fn a_null_revision_does_not_switch_the_check_off() {
    let target = params::<Target>(&json!({ "id": "a", "expectedUpdatedAt": null }));
    assert_eq!(refusal(target), "expectedUpdatedAt: takes a number");
}

#[test]
fn a_new_card_loses_its_running_execution_only_to_a_hold() {
    let scene = Scene::default();
    let (parent, later) = (scene.create(json!({})), scene.store.now() + HOUR);
    let running = json!({ "runId": "run-1", "status": "running" });
    let blocked = scene.create(json!({ "status": "blocked", "scheduledAt": later, "execution": running }));
    assert!(scene.view(&blocked)["execution"]["status"] == "running");
    let held = scene.create(json!({ "status": "running", "parents": [parent], "execution": running }));
    assert!(scene.view(&held)["execution"].is_null());
    let begun = json!({ "title": "t", "parents": [parent], "execution": running });
    assert!(refusal(scene.call(board::create, begun)).contains("work on it has begun"));
}

#[test]
fn the_times_of_an_execution_reach_its_attempt() {
    let scene = Scene::default();
    let id = scene.create(json!({ "execution": { "runId": "r", "status": "running", "startedAt": 5 } }));
    assert_eq!(scene.view(&id)["execution"]["updatedAt"], 5);
    scene
        .on(
            &id,
            board::update,
            json!({ "execution": { "runId": "r", "status": "done", "updatedAt": 9 } }),
        )
        .unwrap();
    assert_eq!(metadata(&scene, &id)["attempts"][0]["endedAt"], 9);
}

#[test]
fn a_violation_is_announced_under_the_run_that_it_names() {
    let scene = Scene::default();
    let id = scene.create(json!({ "sessionKey": "own", "runId": "run-1" }));
    scene
        .on(&id, board::protocol_violation, json!({ "runId": "run-2" }))
        .unwrap();
    let notification = &metadata(&scene, &id)["notifications"][0];
    assert_eq!(
        (&notification["sessionKey"], &notification["runId"]),
        (&json!("own"), &json!("run-2"))
    );
}

#[test]
fn a_proof_given_beside_its_id_needs_a_status() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    scene.on(&id, board::add_proof, json!({ "status": "passed" })).unwrap();
    let proof_id = metadata(&scene, &id)["proof"][0]["id"].take();
    let vague = scene.on(&id, board::complete, json!({ "proofId": proof_id, "proof": {} }));
    assert!(refusal(vague).contains("already passed"));
    scene.on(&id, board::complete, json!({ "proofId": proof_id })).unwrap();
}

#[test]
fn linking_again_is_refused_once_work_has_begun() {
    let scene = Scene::default();
    let parent = scene.create(json!({ "status": "done" }));
    let child = scene.create(json!({ "parents": [parent] }));
    scene.link(&parent, &child).unwrap();
    scene.claim(&child, "ava").unwrap();
    assert!(refusal(scene.link(&parent, &child)).contains("work on it has begun"));
}

#[test]
fn reclaim_checks_the_holds_on_a_card_that_it_would_not_move() {
    let scene = Scene::default();
    let parent = scene.create(json!({ "status": "done" }));
    let child = scene.create(json!({ "parents": [parent] }));
    scene.move_to(&parent, "todo").unwrap();
    assert!(refusal(scene.on(&child, board::reclaim, json!({}))).contains("cannot be ready"));
    assert_eq!(
        scene
            .on(&child, board::reclaim, json!({ "status": "todo" }))
            .unwrap()
            .status,
        Status::Todo
    );
}

#[test]
fn a_reassignment_that_keeps_the_failures_keeps_their_finding() {
    let scene = Scene::default();
    let id = scene.create(json!({ "metadata": { "failureCount": 2 } }));
    scene
        .write(|tx| board::refresh_diagnostics(tx, None).map(drop))
        .unwrap();
    let findings = |change| {
        scene
            .on(&id, board::reassign, change)
            .unwrap()
            .metadata
            .diagnostics
            .len()
    };
    assert_eq!(
        (findings(json!({ "resetFailures": false })), findings(json!({}))),
        (1, 0)
    );
}

#[test]
fn specify_keeps_its_summary_when_it_replaces_the_comments() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    scene
        .on(
            &id,
            board::specify,
            json!({ "summary": "Scoped.", "metadata": { "comments": [] } }),
        )
        .unwrap();
    assert_eq!(metadata(&scene, &id)["comments"][0]["body"], "Scoped.");
}

#[test]
fn decompose_adopts_the_card_that_has_a_childs_key() {
    let scene = Scene::default();
    let (parent, earlier) = (scene.create(json!({})), scene.create(json!({ "idempotencyKey": "k" })));
    let plan = json!({ "children": [{ "title": "t", "idempotencyKey": "k" }] });
    let child = scene.on(&parent, board::decompose, plan).unwrap().children.remove(0);
    assert_eq!((child.id, child.tally.parents), (earlier, 1));
}

#[test]
fn capturing_a_session_never_returns_another_card() {
    let scene = Scene::default();
    scene.create(json!({ "idempotencyKey": "k" }));
    let capture = json!({ "sessionKey": "agent:main:main", "title": "t", "idempotencyKey": "k" });
    assert!(refusal(scene.call(board::capture_session, capture)).starts_with("idempotencyKey: "));
}

#[test]
fn event_kinds_may_be_one_string() {
    let scene = Scene::default();
    let request = json!({ "target": "t", "eventKinds": "failed, stale,failed" });
    assert_eq!(
        json!(scene.call(board::subscribe, request).unwrap().event_kinds),
        json!(["failed", "stale"])
    );
}
