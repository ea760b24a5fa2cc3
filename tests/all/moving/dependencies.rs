//! Imported `parent` links hold cards back as our own do.

use serde_json::{Value, json};
use workboard::model::Status;
use workboard::transfer::Skip;

use super::helpers::{card, id, skipped};
use crate::support::scene::Scene;

fn waiting(name: &str, parents: &[&str]) -> Value {
    let link = |parent| json!({ "id": parent, "type": "parent", "targetCardId": parent, "createdAt": 1 });
    card(
        name,
        json!({ "metadata": { "links": parents.iter().map(link).collect::<Vec<_>>() } }),
    )
}

/// Parents, open parents and children.
fn ties(scene: &Scene, name: &str) -> [u32; 3] {
    let tally = scene.card(&id(name)).tally;
    [tally.parents, tally.open_parents, tally.children]
}

#[test]
fn a_child_waits_for_parents_that_come_later_in_the_source() {
    let scene = Scene::default();
    let cards = [
        waiting("child", &["open", "done"]),
        card("open", json!({})),
        card("done", json!({ "status": "done" })),
    ];
    assert!(scene.import_json(&json!({ "cards": cards })).skipped.is_empty());
    assert_eq!((ties(&scene, "child"), ties(&scene, "open")), ([2, 1, 0], [0, 0, 1]));
    assert_eq!(scene.card(&id("child")).updated_at, 2000);

    assert!(scene.pass().promoted.is_empty());
    scene.move_to(&id("open"), "done").unwrap();
    scene.pass();
    assert_eq!(scene.status(&id("child")), Status::Ready);
}

#[test]
fn a_missing_parent_is_reported_and_is_tied_when_it_arrives() {
    let scene = Scene::default();
    let report = scene.import_json(&json!({ "cards": [waiting("child", &["late", "child"])] }));
    assert_eq!(
        skipped(&report, Skip::NoParent),
        ["card child waits for late", "card child waits for child"]
    );
    scene.resume("default");
    assert!(scene.pass().promoted.is_empty());

    let late = card(
        "late",
        json!({ "status": "done", "metadata": { "automation": { "boardId": "other" } } }),
    );
    scene.import_json(&json!({ "cards": [late] }));
    assert_eq!(ties(&scene, "child"), [1, 0, 0]);
    assert!(scene.is_paused("default"), "the child can start now");
}

#[test]
fn a_cycle_is_cut_in_one_place() {
    let scene = Scene::default();
    let cards = [
        waiting("below", &["a"]),
        waiting("a", &["b"]),
        waiting("b", &["c"]),
        waiting("c", &["a", "top"]),
        card("top", json!({})),
    ];
    let report = scene.import_json(&json!({ "cards": cards }));
    assert_eq!(skipped(&report, Skip::Cycle), ["card c waits for a"]);
    assert_eq!(
        ["below", "a", "b", "c"].map(|name| ties(&scene, name)),
        [[1, 1, 0], [1, 1, 1], [1, 1, 1], [1, 1, 1]]
    );
}

#[test]
fn a_dependency_that_the_source_has_dropped_goes() {
    let scene = Scene::default();
    scene.import_json(&json!({ "cards": [card("parent", json!({})), waiting("child", &["parent"])] }));
    scene.import_json(&json!({ "cards": [card("child", json!({ "updatedAt": 3000 }))] }));
    assert_eq!((ties(&scene, "child"), ties(&scene, "parent")), ([0; 3], [0; 3]));
}
