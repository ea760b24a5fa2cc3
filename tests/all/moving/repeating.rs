//! An import can be repeated, whatever has happened on either side since.

use serde_json::{Value, json};
use workboard::board;
use workboard::model::Status;
use workboard::store::{Filter, Order};
use workboard::transfer::{ImportOptions, Kind, Skip};

use super::helpers::{brought, card, fixture, id, skipped};
use crate::support::scene::Scene;

fn version(updated_at: i64, title: &str, comments: &[&str]) -> Value {
    let entries = |entry: fn(&str) -> Value| comments.iter().copied().map(entry).collect::<Vec<_>>();
    let fields = json!({
        "title": title, "updatedAt": updated_at,
        "events": entries(|id| json!({ "id": id, "kind": "comment_added", "at": 1 })),
        "metadata": { "comments": entries(|id| json!({ "id": id, "body": id, "createdAt": 1 })) },
    });
    json!({ "cards": [card("a", fields)] })
}

fn comments(scene: &Scene) -> Vec<Value> {
    scene.view(&id("a"))["metadata"]["comments"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["body"].clone())
        .collect()
}

#[test]
fn repeating_changes_nothing_and_pauses_nothing_again() {
    let scene = Scene::default();
    scene.import(&fixture("workboard.sqlite")).unwrap();
    scene.resume("platform");
    let before = scene.export();
    let report = scene.import(&fixture("workboard.sqlite")).unwrap();
    assert_eq!(brought(&report, Kind::Cards), [0, 0, 28]);
    assert!(report.skipped.is_empty() && report.paused.is_empty() && !scene.is_paused("platform"));
    assert_eq!(scene.export(), before);
}

#[test]
fn a_later_version_updates_the_card_and_keeps_the_history_that_it_has_dropped() {
    let scene = Scene::default();
    scene.import_json(&version(2000, "Early", &["one", "two"]));
    let report = scene.import_json(&version(3000, "Later", &["two", "three"]));
    assert_eq!(
        (brought(&report, Kind::Cards), comments(&scene)),
        ([0, 1, 0], vec![json!("one"), json!("two"), json!("three")])
    );
    assert_eq!(scene.card(&id("a")).tally.events, 3);
    let found = |word: &str| {
        let filter = Filter {
            search: Some(word.into()),
            ..Filter::default()
        };
        scene
            .read(|tx| tx.summaries(&filter, Order::Columns, None, 9))
            .unwrap()
            .items
            .len()
    };
    assert_eq!((found("later"), found("early")), (1, 0));

    let report = scene.import_json(&version(2000, "Early", &["one", "two"]));
    assert_eq!(
        (skipped(&report, Skip::ChangedHere), scene.card(&id("a")).title),
        (vec!["card a: Early"], "Later".into())
    );
}

#[test]
fn work_done_here_is_never_overwritten_whatever_the_clocks_say() {
    let scene = Scene::default();
    scene.import_json(&version(2000, "Early", &["one"]));
    scene.move_to(&id("a"), "done").unwrap();
    let report = scene.import_json(&version(9_000_000_000_000, "Later", &["one", "two"]));
    assert_eq!(skipped(&report, Skip::ChangedHere), ["card a: Later"]);
    assert_eq!(
        (scene.status(&id("a")), comments(&scene)),
        (Status::Done, vec![json!("one")])
    );
}

#[test]
fn work_can_go_to_another_machine_and_come_back() {
    let (home, away) = (Scene::default(), Scene::default());
    let card = home.create(json!({}));
    away.import_json(&home.export());
    away.on(&card, board::comment, json!("From away")).unwrap();
    assert_eq!(brought(&home.import_json(&away.export()), Kind::Cards), [0, 1, 0]);
    assert_eq!(home.export(), away.export());
}

#[test]
fn a_deleted_card_stays_deleted_unless_it_is_asked_for() {
    let scene = Scene::default();
    let source = version(2000, "Early", &[]);
    scene.import_json(&source);
    scene.delete(&id("a")).unwrap();
    assert_eq!(
        skipped(&scene.import_json(&source), Skip::DeletedHere),
        ["card a: Early"]
    );
    assert_eq!(scene.export()["cards"], json!([]));

    scene
        .import_bytes(
            source.to_string(),
            ImportOptions {
                restore_deleted: true,
                ..ImportOptions::default()
            },
        )
        .unwrap();
    let filter = Filter {
        search: Some("early".into()),
        ..Filter::default()
    };
    assert_eq!(
        scene
            .read(|tx| tx.summaries(&filter, Order::Columns, None, 9))
            .unwrap()
            .items
            .len(),
        1
    );
}

#[test]
fn newer_boards_cursors_and_bindings_here_are_kept() {
    let source = |time: i64, board: &str| {
        json!({
            "cards": [],
            "boards": [{ "id": "shop", "name": board, "updatedAt": time }],
            "subscriptions": [{ "id": "s", "target": "t", "lastEventAt": time, "createdAt": 1, "updatedAt": 1 }],
            "bindings": [{ "channel": "discord:1", "boardId": board, "boundAt": time }],
        })
    };
    let scene = Scene::default();
    assert_eq!(scene.import_json(&source(9, "new")).bindings.len(), 1);
    let before = scene.export();
    let report = scene.import_json(&source(5, "old"));
    assert_eq!(
        skipped(&report, Skip::ChangedHere),
        ["board shop", "subscription s", "binding of discord:1"]
    );
    assert_eq!(scene.export(), before);
}

#[test]
fn finished_and_archived_cards_pause_nothing() {
    let scene = Scene::default();
    let cards = [
        card("a", json!({ "status": "done" })),
        card("b", json!({ "status": "ready", "metadata": { "archivedAt": 1 } })),
    ];
    assert!(scene.import_json(&json!({ "cards": cards })).paused.is_empty() && !scene.is_paused("default"));
}

#[test]
fn of_two_cards_with_one_id_the_first_wins_every_time() {
    let scene = Scene::default();
    let source = json!({ "cards": [card("a", json!({})), card("a", json!({ "title": "Twin", "updatedAt": 3000 }))] });
    for _ in 0..2 {
        assert_eq!(skipped(&scene.import_json(&source), Skip::Repeated), ["card a: Twin"]);
        assert_eq!(scene.card(&id("a")).title, "Card a");
    }
}
