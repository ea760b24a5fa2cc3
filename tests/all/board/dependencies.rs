//! Parents, schedules, and what a pass makes of them.

use serde_json::json;
use workboard::board::{self, MAX_DEPENDENCIES};
use workboard::model::{HOUR, Status};

use crate::support::scene::{Scene, refusal};

#[test]
fn a_child_follows_its_parent_both_ways_and_a_demotion_is_not_a_promotion() {
    let scene = Scene::default();
    let parent = scene.create(json!({}));
    let child = scene.create(json!({ "parents": [parent] }));
    assert!(refusal(scene.move_to(&child, "ready")).ends_with("cannot be ready until its parent card is done."));
    scene.move_to(&parent, "done").unwrap();
    assert_eq!(scene.status(&child), Status::Todo);
    assert_eq!(scene.pass().promoted[0].id, child);
    scene.move_to(&parent, "todo").unwrap();
    assert!(scene.pass().promoted.is_empty());
    assert_eq!(scene.status(&child), Status::Todo);
}

#[test]
fn a_forced_promotion_holds_until_the_work_is_done() {
    let scene = Scene::default();
    let child = scene.create(json!({ "parents": [scene.create(json!({}))] }));
    scene.on(&child, board::promote, json!({ "force": true })).unwrap();
    scene.pass();
    let worker = scene.as_worker(&scene.claim(&child, "builder").unwrap());
    assert_eq!(
        worker.on(&child, board::complete, json!({})).unwrap().status,
        Status::Done
    );
}

#[test]
fn a_manual_move_ends_a_forced_promotion() {
    let scene = Scene::default();
    let child = scene.create(json!({ "parents": [scene.create(json!({}))] }));
    scene.on(&child, board::promote, json!({ "force": true })).unwrap();
    scene.move_to(&child, "triage").unwrap();
    scene.pass();
    assert_eq!(scene.status(&child), Status::Todo);
}

#[test]
fn a_card_parked_in_the_backlog_stays_there() {
    let scene = Scene::default();
    let child = scene.create(json!({ "parents": [scene.create(json!({ "status": "done" }))] }));
    scene.move_to(&child, "backlog").unwrap();
    assert!(scene.pass().promoted.is_empty());
    scene.move_to(&child, "todo").unwrap();
    assert_eq!(scene.pass().promoted[0].id, child);
}

#[test]
fn deleting_the_only_parent_frees_the_child() {
    let scene = Scene::default();
    let parent = scene.create(json!({}));
    let child = scene.create(json!({ "parents": [parent] }));
    assert_eq!(scene.delete(&parent).unwrap().reference_updates[0].id, child);
    assert!(scene.view(&child)["metadata"]["links"].is_null());
    assert_eq!(scene.pass().promoted[0].id, child);
}

#[test]
fn a_schedule_wakes_the_pass_and_survives_a_clock_that_jumps_back() {
    let scene = Scene::default();
    let due = scene.store.now() + HOUR;
    let id = scene.create(json!({ "scheduledAt": due }));
    let next_pass = || scene.read(|tx| board::next_pass_at(tx, None)).unwrap();
    assert_eq!(next_pass(), Some(due));
    scene.advance(2 * HOUR);
    scene.on(&id, board::comment, json!("Due by now")).unwrap();
    scene.advance(-2 * HOUR);
    assert!(scene.pass().promoted.is_empty());
    assert_eq!(next_pass(), Some(due));
    scene.advance(HOUR);
    assert_eq!(scene.pass().promoted[0].id, id);
    assert_eq!(next_pass(), None);
}

#[test]
fn a_card_takes_only_so_many_dependencies() {
    let scene = Scene::default();
    let parent = scene.create(json!({}));
    for _ in 0..MAX_DEPENDENCIES {
        scene.create(json!({ "parents": [parent] }));
    }
    assert!(refusal(scene.link(&parent, &scene.create(json!({})))).contains("at most 50"));
}

#[test]
fn a_blocking_link_must_point_at_a_card() {
    let scene = Scene::default();
    let link = json!({ "type": "blocked_by", "targetCardId": "missing" });
    assert_eq!(
        refusal(scene.on(&scene.create(json!({})), board::link, link)),
        "Card not found: missing"
    );
}
