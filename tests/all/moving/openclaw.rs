//! What OpenClaw wrote arrives whole, and is left as it was.

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;
use workboard::board::{self, FeedRequest};
use workboard::model::input::params;
use workboard::model::{ClaimKey, Status};
use workboard::store::{Filter, Order};
use workboard::transfer::{Kind, Skip};

use super::helpers::{assert_holds, brought, files_in, fixture, fixture_json, id, skipped};
use crate::support::install::Install;
use crate::support::scene::{Scene, refusal};

const CLAIMED: &str = "a724febd-8f6a-484e-ae79-dcac2f2105be";

fn find<'a>(list: &'a Value, id: &Value) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|record| record["id"] == *id)
        .unwrap_or_else(|| panic!("{id} is missing"))
}

#[track_caller]
fn assert_has_cards(export: &Value, cards: &Value) {
    assert_eq!(
        export["cards"].as_array().unwrap().len(),
        cards.as_array().unwrap().len()
    );
    for mut card in cards.as_array().unwrap().clone() {
        if let Some(Value::Object(automation)) = card.pointer_mut("/metadata/automation") {
            automation.remove("workspaceAccess");
            if automation.is_empty() {
                card["metadata"].as_object_mut().unwrap().remove("automation");
            }
        }
        if card["metadata"] == json!({}) {
            card["metadata"] = Value::Null;
        }
        assert_holds(
            find(&export["cards"], &card["id"]),
            &card,
            card["title"].as_str().unwrap(),
        );
    }
}

/// A copy of the current database, to be changed.
fn copy() -> (TempDir, PathBuf, Connection) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("work board?#%20.sqlite");
    fs::copy(fixture("workboard.sqlite"), &path).unwrap();
    let connection = Connection::open(&path).unwrap();
    (folder, path, connection)
}

#[test]
fn the_database_arrives_with_every_field() {
    let scene = Scene::default();
    let report = scene.import(&fixture("workboard.sqlite")).unwrap();
    let export = scene.export();
    assert_has_cards(&export, &fixture_json("cards.export.json")["cards"]);
    assert_eq!(
        export["subscriptions"],
        fixture_json("notifications.list.json")["subscriptions"]
    );
    for theirs in fixture_json("attachments.get.json").as_array().unwrap() {
        assert_eq!(
            find(&export["attachments"], &theirs["attachment"]["id"])["contentBase64"],
            theirs["contentBase64"]
        );
    }
    let boards = serde_json::to_value(scene.read(board::list_boards).unwrap()).unwrap();
    assert_eq!(boards, fixture_json("boards.list.json")["boards"]);
    assert_eq!(
        report.skipped.keys().collect::<Vec<_>>(),
        [&Skip::Claim, &Skip::Workspace]
    );
}

#[test]
fn imported_cards_are_listed_in_openclaws_order_and_can_be_searched() {
    let scene = Scene::default();
    scene.import(&fixture("workboard.sqlite")).unwrap();
    let titles = |search: Option<&str>| -> Vec<Value> {
        let filter = Filter {
            include_archived: true,
            search: search.map(str::to_owned),
            ..Filter::default()
        };
        let page = scene
            .read(|tx| tx.summaries(&filter, Order::Columns, None, 100))
            .unwrap();
        page.items.into_iter().map(|card| card.title.into()).collect()
    };
    let theirs = fixture_json("cards.export.json");
    assert_eq!(
        titles(None),
        theirs["cards"]
            .as_array()
            .unwrap()
            .iter()
            .map(|card| card["title"].clone())
            .collect::<Vec<_>>()
    );
    assert_eq!(titles(Some("不稳定")), ["修复不稳定的重连测试"]);
}

#[test]
fn its_export_has_no_bytes_until_the_database_supplies_them() {
    let scene = Scene::default();
    let report = scene.import(&fixture("cards.export.json")).unwrap();
    assert_has_cards(&scene.export(), &fixture_json("cards.export.json")["cards"]);
    assert_eq!(skipped(&report, Skip::NoBytes).len(), 3);

    let report = scene.import(&fixture("workboard.sqlite")).unwrap();
    assert_eq!(
        (brought(&report, Kind::Cards), brought(&report, Kind::Attachments)),
        ([0, 0, 28], [3, 0, 0])
    );
}

#[test]
fn the_legacy_layout_arrives_as_openclaw_itself_migrates_it() {
    for name in ["legacy-28", "legacy-all"] {
        let scene = Scene::default();
        let report = scene.import(&fixture(&format!("{name}.sqlite"))).unwrap();
        let (export, expected) = (scene.export(), fixture_json(&format!("{name}.expected.json")));
        assert_has_cards(&export, &expected["export"]["cards"]);
        assert!(!export.to_string().contains("another plugin"));
        if name == "legacy-all" {
            assert_eq!(
                skipped(&report, Skip::Unreadable),
                ["workboard.cards row malformed: its version is 2, not 1"]
            );
            assert_eq!(skipped(&report, Skip::Unattached), ["attachment orphan"]);
            assert_eq!(
                export["attachments"][0]["contentBase64"],
                "2b7bjNmI2LPYqiDZgtiv24zZhduM"
            );
            assert_eq!(
                (&export["boards"][0]["id"], &export["subscriptions"][0]["target"]),
                (&json!("attic"), &json!("room-1"))
            );
        }
    }
}

#[test]
fn a_state_folder_yields_every_board_in_it_but_not_expired_rows_or_migrated_copies() {
    let folder = TempDir::new().unwrap();
    assert!(refusal(Scene::default().import(folder.path())).contains("plugins/workboard/workboard.sqlite"));
    for (from, to) in [
        ("workboard.sqlite", "plugins/workboard/workboard.sqlite"),
        ("legacy-28.sqlite", "state/openclaw.sqlite"),
        ("legacy-all.sqlite", "plugin-state/state.sqlite.migrated"),
    ] {
        let to = folder.path().join(to);
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(fixture(from), to).unwrap();
    }
    let expire = "UPDATE plugin_state_entries SET expires_at = 1 WHERE value_json LIKE '%Archived idea%'";
    Connection::open(folder.path().join("state/openclaw.sqlite"))
        .unwrap()
        .execute_batch(expire)
        .unwrap();

    let report = Scene::default().import(folder.path()).unwrap();
    assert_eq!(
        (brought(&report, Kind::Cards), skipped(&report, Skip::Expired).len()),
        ([28 + 6, 0, 0], 1)
    );
}

#[test]
fn an_older_schema_and_stray_rows_cost_only_what_is_missing() {
    let (_folder, path, openclaw) = copy();
    let older = "PRAGMA foreign_keys = OFF;
                 DROP TABLE workboard_schema_migrations;
                 DROP TABLE workboard_worker_protocol;
                 DROP INDEX workboard_card_events_card_idx;
                 ALTER TABLE workboard_boards DROP COLUMN automation_job_id;
                 ALTER TABLE workboard_cards DROP COLUMN lifecycle_status_source_updated_at;
                 CREATE TABLE workboard_novelties (x); INSERT INTO workboard_novelties VALUES (1);
                 INSERT INTO workboard_card_comments VALUES ('c', 'gone', 0, 'Lost', 1, NULL);
                 INSERT INTO workboard_attachment_blobs VALUES ('gone', x'00');
                 UPDATE workboard_cards SET automation_json = '{\"boardId\": ', position = 2.5 WHERE id LIKE 'a724febd%'";
    openclaw.execute_batch(older).unwrap();

    let scene = Scene::default();
    let report = scene.import(&path).unwrap();
    assert_eq!(brought(&report, Kind::Cards), [28, 0, 0]);
    assert_eq!(
        skipped(&report, Skip::Unknown),
        ["rows of the table workboard_novelties: 1"]
    );
    assert_eq!(skipped(&report, Skip::Unattached).len(), 2);
    assert!(skipped(&report, Skip::BadValue)[0].contains("automation"));
    let card = scene.card(&id(CLAIMED));
    assert_eq!(
        (card.board.as_str(), card.position, card.tally.events),
        ("docs-fa", 2, 8)
    );
}

#[test]
fn a_database_in_wal_mode_is_read_running_copied_or_stopped_and_is_left_alone() {
    let (folder, path, openclaw) = copy();
    let rename = "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;
                  UPDATE workboard_cards SET title = 'Only in the log' WHERE id LIKE 'a724febd%';
                  BEGIN; UPDATE workboard_cards SET title = 'Never committed'";
    openclaw.execute_batch(rename).unwrap();
    // In another process, since locks are held by process.
    let import = |path: &PathBuf| {
        let install = Install::new();
        install.ok(&["import", path.to_str().unwrap()]);
        assert_eq!(install.card(CLAIMED)["title"], "Only in the log");
    };
    let import_untouched = |folder: &TempDir, path: &PathBuf| {
        let before = files_in(folder.path());
        import(path);
        assert!(files_in(folder.path()) == before, "the source changed");
    };
    import(&path);
    // Reading the files drops this process's locks, so from here on it is as if OpenClaw had crashed.
    import_untouched(&folder, &path);

    let elsewhere = TempDir::new().unwrap();
    fs::copy(&path, elsewhere.path().join("copy")).unwrap();
    fs::copy(format!("{}-wal", path.display()), elsewhere.path().join("copy-wal")).unwrap();
    import_untouched(&elsewhere, &elsewhere.path().join("copy"));

    drop(openclaw);
    assert_eq!(files_in(folder.path()).len(), 1);
    import_untouched(&folder, &path);
}

#[test]
fn subscriptions_go_on_from_their_cursors() {
    let scene = Scene::default();
    scene.import(&fixture("workboard.sqlite")).unwrap();
    let unread = |subscription: &str| {
        let request: FeedRequest = params(&json!({ "subscriptionId": subscription })).unwrap();
        scene
            .read(|tx| board::notification_events(tx, &request))
            .unwrap()
            .events
    };
    let after_cursor = unread("d970e904-cb9b-47ae-a95e-9fa116e70851");
    assert!(!after_cursor.is_empty() && after_cursor.iter().all(|event| event.created_at > 1_789_977_695_686));
    assert_eq!(
        unread("8862bd6a-4a70-4190-81f5-200952ef8b6e")[0].id,
        "stale:787bf9ac-fb50-4483-bf2e-bb0ae3dc6f20:1790072238891"
    );
}

#[test]
fn imported_keys_and_rights_grant_nothing() {
    let (_folder, _, openclaw) = copy();
    let sql = "SELECT claim_json ->> 'token' FROM workboard_cards WHERE id = ?";
    let token: String = openclaw.query_row(sql, [CLAIMED], |row| row.get(0)).unwrap();
    let scene = Scene::default();
    scene.import(&fixture("workboard.sqlite")).unwrap();

    let card = scene.card(&id(CLAIMED));
    assert!(
        !scene
            .read(|tx| tx.key_proves_claim(&card, &token.parse::<ClaimKey>()?.hash()))
            .unwrap()
    );
    assert_eq!(card.metadata.automation.workspace_access, None);
    assert!(!scene.export().to_string().contains(&token));
}

#[test]
fn nothing_moves_by_itself_until_the_board_is_resumed() {
    let scene = Scene::default();
    let report = scene.import(&fixture("workboard.sqlite")).unwrap();
    assert_eq!(
        report.paused.iter().map(|board| board.as_str()).collect::<Vec<_>>(),
        ["default", "docs-fa", "platform"]
    );
    assert!(
        scene
            .read(|tx| tx.events_after(0, 10_000))
            .unwrap()
            .iter()
            .all(|event| event.imported)
    );

    let mut unasked = scene.clone();
    unasked.grant = scene.gate.system();
    assert_eq!(unasked.read(|tx| board::next_pass_at(tx, None)).unwrap(), None);
    assert!(unasked.pass().blocked.is_empty());
    scene.resume("platform");
    assert_eq!(unasked.pass().blocked.len(), 1, "its claim expired long ago");
    assert_eq!(
        scene.status(&id("a964c7ec-eb6b-47e1-a636-2b90dae0501f")),
        Status::Blocked
    );
}

#[test]
fn the_command_says_what_it_did_and_a_dry_run_says_the_same() {
    let install = Install::new();
    fs::copy(fixture("legacy-all.sqlite"), install.root().join("state.sqlite")).unwrap();
    let rehearsed = install.json(&["import", "state.sqlite", "--dry-run"]);
    assert_eq!(
        (&rehearsed["brought"]["cards"]["added"], install.cards().len()),
        (&json!(8), 0)
    );
    insta::assert_snapshot!(install.ok(&["import", "state.sqlite"]), @r"
    Imported state.sqlite
      cards          8 added
      boards         1 added
      attachments    1 added
      subscriptions  1 added

    Skipped, because they cannot be read (1):
      workboard.cards row malformed: its version is 2, not 1

    Skipped, because they belong to no card (1):
      attachment orphan

    Claims whose keys do not work here (1):
      card 3f5ac9b4-741a-4afd-8c3f-66ee81282c0a: claimed by ava

    These boards are paused, so that no card starts just by arriving: attic, default
    Look each over, then type `resume --board attic` in `workboard chat`.
    ");
}
