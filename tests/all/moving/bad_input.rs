//! What is wrong with a source is named, and costs no more than it must.

use std::fs;

use serde_json::{Value, json};
use workboard::transfer::{ImportOptions, Kind, Skip};

use super::helpers::{brought, card, fixture, id, skipped};
use crate::support::install::Install;
use crate::support::scene::{Scene, refusal};

fn cards(cards: &[Value]) -> Value {
    json!({ "cards": cards })
}

#[test]
fn a_bad_file_is_named_with_its_cause_and_changes_nothing() {
    let (export, database) = (
        fs::read(fixture("cards.export.json")).unwrap(),
        fs::read(fixture("workboard.sqlite")).unwrap(),
    );
    let late = |fields| {
        cards(&[card("good", json!({})), card("bad", fields)])
            .to_string()
            .into_bytes()
    };
    let utf16: Vec<u8> = "\u{feff}{\"cards\":[]}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let cases: [(&[u8], &str); 13] = [
        (&export[..40_000], "cut short at line 1"),
        (&database[..100_000], "damaged or cut short"),
        (b"", "it is empty"),
        (b"title,status\nFix it,todo", "neither an SQLite database nor an export"),
        (&utf16, "UTF-8"),
        (b"{}", "no \"cards\" list"),
        (b"{\"cards\": 3}", "\"cards\" to be a list at line 1"),
        (b"{\"cards\": []} {", "trailing characters at line 1"),
        (
            b"{\"workboardExport\": 99, \"cards\": []}",
            "a newer workboard wrote it",
        ),
        (
            &late(json!({ "status": "doing" })),
            "cards[1] (id bad): status: unknown status \"doing\"",
        ),
        (
            &late(json!({ "title": " " })),
            "cards[1] (id bad): title: must not be blank",
        ),
        (
            &late(json!({ "id": "x".repeat(121) })),
            "id: takes at most 120 characters",
        ),
        (
            &late(json!({ "metadata": { "automation": { "boardId": "pay roll" } } })),
            "is not a board name",
        ),
    ];
    let scene = Scene::default();
    let empty = scene.export();
    for (bytes, cause) in cases {
        let message = refusal(scene.import_bytes(bytes, ImportOptions::default()));
        assert!(message.contains("source.json") && message.contains(cause), "{message}");
        assert!(scene.export() == empty && !scene.is_paused("default"), "{cause}");
    }
}

#[test]
fn our_own_database_is_not_a_source() {
    let (scene, other) = (Scene::default(), Install::new());
    other.create("A card", &[]);
    assert!(refusal(scene.import(scene.store.path())).contains("the board's own database"));
    assert!(refusal(scene.import(&other.database())).contains("workboard --db FILE export"));
}

#[test]
fn an_unreadable_card_can_be_skipped_on_request() {
    let source = cards(&[
        card("bad", json!({ "priority": "asap" })),
        json!(7),
        card("good", json!({})),
        card("good", json!({})),
    ]);
    let options = ImportOptions {
        skip_invalid: true,
        ..ImportOptions::default()
    };
    let report = Scene::default().import_bytes(source.to_string(), options).unwrap();
    assert_eq!(
        (brought(&report, Kind::Cards), skipped(&report, Skip::Unreadable).len()),
        ([1, 0, 0], 2)
    );
    assert_eq!(skipped(&report, Skip::Repeated), ["card good: Card good"]);
}

#[test]
fn json_as_people_save_it_reads_like_clean_json() {
    let link = |target: Value| json!([{ "id": "l", "type": "relates_to", "createdAt": 5, "targetCardId": target }]);
    let clean = Scene::default();
    clean.import_json(&cards(&[card(
        "12",
        json!({ "title": "2027", "metadata": { "links": link(json!("13")) } }),
    )]));

    let fields = json!({
        "id": 12, "title": 2027, "status": " ToDo", "priority": "NORMAL", "position": 1000.0, "createdAt": "1000",
        "notes": "", "labels": null, "events": null, "startedAt": "", "metadata": { "links": link(json!(13)), "claim": null },
    });
    let saved = format!("\u{feff}{:#}\n", cards(&[card("12", fields)])).replace('\n', "\r\n");
    let scene = Scene::default();
    assert!(
        scene
            .import_bytes(saved, ImportOptions::default())
            .unwrap()
            .skipped
            .is_empty()
    );
    assert_eq!(scene.export(), clean.export());
}

#[test]
fn values_at_the_limits_arrive_whole_and_those_past_them_are_reported() {
    let source = |name: &str, extra: usize| {
        let labels: Vec<_> = (0..12 + extra).map(|number| format!("{number:界>40}")).collect();
        let comment = json!({ "id": "c", "body": "🚀".repeat(2000 + extra), "createdAt": 1 });
        let fields = json!({
            "title": "請".repeat(180 + extra), "notes": "n".repeat(4000 + extra), "labels": labels,
            "agentId": "a".repeat(5000), "metadata": { "comments": [comment] },
        });
        card(name, fields)
    };
    let scene = Scene::default();
    assert!(scene.import_json(&cards(&[source("at", 0)])).skipped.is_empty());
    super::helpers::assert_holds(&scene.view(&id("at")), &source("at", 0), "at");

    let report = scene.import_json(&cards(&[source("past", 1)]));
    let adjusted = skipped(&report, Skip::Adjusted);
    assert_eq!(
        adjusted[0],
        "cards[0] (id past): comments[0]: body was cut from 2001 characters to 2000"
    );
    let past = scene.card(&id("past"));
    let notes = past.notes.unwrap();
    assert_eq!(
        (adjusted.len(), past.title.chars().count(), past.labels.len()),
        (3, 180, 12)
    );
    assert!(notes.starts_with(&"請".repeat(181)) && notes.contains("界12") && notes.ends_with(&"n".repeat(4001)));
}

#[test]
fn a_bad_part_costs_only_itself() {
    let artifact = |label| json!({ "id": "same", "label": label, "createdAt": 1 });
    let fields = json!({
        "completedAt": -5,
        "events": [{ "id": "1", "kind": "teleported", "at": 1 }, { "id": "2", "kind": "created", "at": 1 }],
        "metadata": {
            "templateId": "novel", "failureCount": 2, "claim": { "ownerId": "x" }, "proof": "yes",
            "artifacts": [artifact("one"), artifact("two"), artifact("three")],
        },
    });
    let scene = Scene::default();
    let report = scene.import_json(&cards(&[card("a", fields)]));
    assert_eq!(
        (
            skipped(&report, Skip::BadValue).len(),
            skipped(&report, Skip::Adjusted).len()
        ),
        (4, 3),
        "{report:#?}"
    );
    let metadata = &scene.view(&id("a"))["metadata"];
    let ids: Vec<_> = metadata["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|artifact| &artifact["id"])
        .collect();
    assert_eq!(ids, ["same", "same-2", "same-3"]);
    assert_eq!(
        (scene.history(&id("a")).as_str(), &metadata["failureCount"]),
        ("created", &json!(2))
    );
}

#[test]
fn half_an_emoji_does_not_cost_the_file() {
    let scene = Scene::default();
    let source = cards(&[card("a", json!({ "title": "Cut HALF…" }))])
        .to_string()
        .replace("HALF", r"\ud83d");
    scene.import_bytes(source, ImportOptions::default()).unwrap();
    assert_eq!(scene.card(&id("a")).title, "Cut \u{fffd}…");
}

#[test]
fn a_sources_text_cannot_steer_the_terminal() {
    let install = Install::new();
    let hostile = card("\u{1b}[2J", json!({ "status": "\u{1b}]0;owned\u{7}" }));
    fs::write(install.root().join("in.json"), cards(&[hostile]).to_string()).unwrap();
    let said = install.run(&["import", "in.json"]).failure() + &install.ok(&["import", "in.json", "--skip-invalid"]);
    assert!(
        said.contains("owned") && !said.contains(['\u{1b}', '\u{7}']),
        "{said:?}"
    );
}

#[test]
fn what_a_later_openclaw_adds_is_reported_and_so_are_times_in_seconds() {
    let metadata = json!({ "automation": { "budget": 1 }, "comments": [{ "id": "c", "body": "Hi", "mood": 1 }] });
    let source = card(
        "a",
        json!({ "colour": "red", "createdAt": 1_790_000_000, "metadata": metadata }),
    );
    let report = Scene::default().import_json(&json!({ "cards": [source], "sprints": [] }));
    let keys: Vec<_> = skipped(&report, Skip::Unknown)
        .iter()
        .map(|item| item.split('"').nth(1).unwrap())
        .collect();
    assert_eq!(keys, ["colour", "mood", "budget", "sprints"]);
    assert!(skipped(&report, Skip::Doubtful)[0].contains("looks like seconds"));
}

#[test]
fn a_value_that_rpc_would_ignore_is_reported() {
    let scene = Scene::default();
    let metadata = json!({
        "proof": [{ "id": "p", "status": "passed", "createdAt": 1, "note": { "text": "Keep me" }, "label": 7 }],
        "links": [{ "id": "l", "createdAt": 1, "url": "https://example.com", "title": ["A title"] }],
        "automation": { "workspace": { "kind": "scratch", "branch": true } },
    });
    let report = scene.import_json(&cards(&[card("odd", json!({ "metadata": metadata }))]));
    assert_eq!(
        skipped(&report, Skip::BadValue),
        [
            r#"cards[0] (id odd): links[0]: title: should be text, but is ["A title"]"#,
            r#"cards[0] (id odd): proof[0]: note: should be text, but is {"text":"Keep me"}"#,
            "cards[0] (id odd): automation.workspace.branch: should be text, but is true",
        ]
    );
    assert_eq!(scene.export()["cards"][0]["metadata"]["proof"][0]["label"], "7");

    let lenient = json!({ "label": "Tests", "note": { "text": "Ignored" } });
    scene.on(&id("odd"), workboard::board::add_proof, lenient).unwrap();
    assert_eq!(scene.export()["cards"][0]["metadata"]["proof"][1]["note"], Value::Null);
}
