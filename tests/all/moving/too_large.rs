//! A record is held in memory whole, so one that is over the limit is refused, whatever the source.

use std::fs;

use rusqlite::Connection;
use serde_json::json;
use workboard::model::Result;
use workboard::store::RecordLimit;
use workboard::transfer::{ImportOptions, Kind, Report};

use super::helpers::{brought, card, fixture};
use crate::support::install::Install;
use crate::support::scene::{Scene, refusal};

const MIB: usize = 1 << 20;

fn limit_of(mib: u16) -> ImportOptions {
    ImportOptions {
        record_limit: RecordLimit { mib },
        ..ImportOptions::default()
    }
}

/// A card whose JSON is `bytes` long. Its notes would end the record if they were not in a string.
fn card_of_size(id: &str, bytes: usize) -> String {
    let with_notes = |padding| card(id, json!({ "notes": "\"}],\\".to_owned() + &"x".repeat(padding) })).to_string();
    with_notes(bytes - with_notes(0).len())
}

#[track_caller]
fn assert_refused(scene: &Scene, outcome: Result<Report>, place: &str) {
    let message = refusal(outcome);
    assert!(
        message.contains("over the limit of 1 MiB") && message.contains(place),
        "{message}"
    );
    assert_eq!(scene.export()["cards"], json!([]));
}

#[test]
fn each_record_of_an_export_may_reach_the_limit_but_not_pass_it() {
    let scene = Scene::default();
    let export = |second| {
        format!(
            r#"{{"cards":[{},{}]}}"#,
            card_of_size("a", MIB),
            card_of_size("b", second)
        )
    };
    assert_refused(&scene, scene.import_bytes(export(MIB + 1), limit_of(1)), "cards[1]");
    let report = scene.import_bytes(export(MIB), limit_of(1)).unwrap();
    assert_eq!(brought(&report, Kind::Cards), [2, 0, 0]);
}

#[test]
fn a_flood_of_tiny_values_counts_for_more_than_its_bytes() {
    let scene = Scene::default();
    let export = json!({ "cards": [card("a", json!({ "events": vec![0; 70_000] }))] });
    assert_refused(&scene, scene.import_bytes(export.to_string(), limit_of(1)), "cards[0]");
}

#[test]
fn openclaws_databases_have_the_same_limit() {
    let long = "printf('%.*c', 1100000, 'x')";
    let many_comments = "
        WITH RECURSIVE n (i) AS (SELECT 1000 UNION SELECT i + 1 FROM n WHERE i < 1600)
        INSERT INTO workboard_card_comments (id, card_id, ordinal, body, created_at)
        SELECT 'c' || i, (SELECT min(id) FROM workboard_cards), i, printf('%.*c', 2000, 'x'), 1 FROM n";
    let one_card = "rowid = (SELECT min(rowid) FROM plugin_state_entries WHERE namespace = 'workboard.cards')";
    let with_notes = format!("json_set(value_json, '$.card.notes', {long})");
    let cases = [
        (
            "workboard.sqlite",
            format!("UPDATE workboard_cards SET notes = {long} WHERE rowid = 2"),
            "workboard_cards",
        ),
        ("workboard.sqlite", many_comments.to_owned(), "workboard_card_comments"),
        (
            "workboard.sqlite",
            "UPDATE workboard_attachment_blobs SET content = zeroblob(1100000)".to_owned(),
            "workboard_attachment_blobs",
        ),
        (
            "legacy-28.sqlite",
            format!("UPDATE plugin_state_entries SET value_json = {with_notes} WHERE {one_card}"),
            "plugin_state_entries",
        ),
    ];
    for (source, growth, table) in cases {
        let scene = Scene::default();
        let path = scene.store.path().with_file_name(source);
        fs::copy(fixture(source), &path).unwrap();
        assert!(Connection::open(&path).unwrap().execute(&growth, []).unwrap() > 0);
        assert_refused(&scene, scene.import_with(&path, limit_of(1)), table);
        scene.import_with(&path, limit_of(2)).unwrap();
    }
}

#[test]
fn the_command_line_sets_the_limit() {
    let install = Install::new();
    let export = format!(r#"{{"cards":[{}]}}"#, card_of_size("a", MIB + 1));
    fs::write(install.root().join("in.json"), export).unwrap();
    let refused = install.run(&["import", "in.json", "--max-record-mib", "1"]);
    assert!(
        refused
            .failure()
            .contains("over the limit of 1 MiB (--max-record-mib raises it)")
    );
    install.ok(&["import", "in.json"]);
}
