//! Our export holds everything but secrets, and gives the same board again.

use serde_json::{Value, json};
use workboard::board;
use workboard::model::PlatformId::Discord;
use workboard::model::{Error, HOUR, PersonId};
use workboard::store::OpenAttempt;
use workboard::transfer::Skip;

use super::helpers::fixture;
use crate::support::install::Install;
use crate::support::scene::Scene;

/// A board with something in every list of an export.
pub fn busy_board() -> Scene {
    let scene = Scene::default();
    scene.import(&fixture("workboard.sqlite")).unwrap();
    let workspace = json!({ "kind": "dir", "path": "/srv/shop" });
    scene
        .call(
            board::upsert_board,
            json!({ "id": "shop", "name": "Shop", "defaultWorkspace": workspace }),
        )
        .unwrap();
    let parent =
        scene.create(json!({ "title": "請求書の合計", "boardId": "shop", "labels": "a, b", "agentId": "builder" }));
    scene.create(json!({ "boardId": "shop", "parents": [parent], "scheduledAt": scene.store.now() + HOUR }));
    scene.delete(&scene.create(json!({}))).unwrap();
    for number in 0..60 {
        scene
            .on(&parent, board::comment, json!(format!("Remark {number}")))
            .unwrap();
    }
    scene.claim(&parent, "builder").unwrap();
    scene
        .block_on(
            scene
                .store
                .set_following(&scene.grant, parent.clone(), PersonId::new(Discord, 7), true),
        )
        .unwrap();
    scene.in_channel_of("shop");
    let finish = move |tx: &workboard::store::WriteTx| {
        let card = tx.card(&parent)?;
        let (run_id, session_key, agent) = ("run-1".to_owned(), "session".to_owned(), "builder".to_owned());
        let run = OpenAttempt {
            card: parent,
            id: run_id,
            session_key,
            board: card.board.clone(),
            agent,
            started_at: 1,
            fills_slot: true,
        };
        tx.add_open_attempt(&run, "2027-01-15")?;
        tx.book_cost(&card.id, "2027-01-15", 0.4)?;
        tx.remove_open_attempt(&card.id, "2027-01-15", true)?;
        tx.save_transcript(&card, "run-1", "I looked.\nI fixed it.")?;
        tx.save_diffs(&card, "run-1", Some("-old\n+new"), Some("+new"))?;
        tx.set_paused(&card.board, true)
    };
    scene.write(finish).unwrap();
    scene
}

#[test]
fn an_export_imported_into_an_empty_file_exports_the_same() {
    let first = busy_board().export();
    for (name, list) in first.as_object().unwrap() {
        assert_ne!(*list, json!([]), "the test has no {name}");
    }
    let text = first.to_string();
    assert!(text.contains("Remark 0") && !text.contains("wbk_") && !text.contains("orkspaceAccess"));

    let second = Scene::default();
    let report = second.import_json(&first);
    assert_eq!(second.export(), first);
    assert_eq!(
        report.skipped.keys().collect::<Vec<_>>(),
        [&Skip::Claim, &Skip::Workspace]
    );
    assert_eq!(report.bindings.len(), 1);
    assert!(
        second
            .read(|tx| Ok(tx.bindings()?[0].after_event == tx.last_event()?))
            .unwrap()
    );
}

#[test]
fn the_order_of_the_keys_does_not_matter() {
    let first = busy_board().export();
    let reversed: Value = first.as_object().unwrap().clone().into_iter().rev().collect();
    let mut sorted = first.clone();
    sorted.sort_all_objects();
    for document in [reversed, sorted] {
        let second = Scene::default();
        second.import_json(&document);
        assert_eq!(second.export(), first);
    }
}

#[test]
fn repeating_undoes_neither_a_resume_nor_an_unfollow() {
    let scene = busy_board();
    let export = scene.export();
    let card = export["followers"][0]["cardId"].as_str().unwrap().parse().unwrap();
    scene
        .block_on(
            scene
                .store
                .set_following(&scene.grant, card, PersonId::new(Discord, 7), false),
        )
        .unwrap();
    scene.resume("shop");
    scene.import_json(&export);
    assert!(!scene.is_paused("shop") && scene.export()["followers"] == json!([]));
}

#[test]
fn only_an_owner_of_every_board_may_move_them() {
    let scene = Scene::default();
    for other in [
        scene.as_client(workboard::auth::Scope::Admin),
        scene.in_channel_of("shop"),
    ] {
        let imported = other.import(&fixture("workboard.sqlite"));
        assert!(matches!(imported, Err(Error::Denied { .. })), "{imported:?}");
        let exported = workboard::transfer::export(
            &other.store,
            &other.grant,
            Vec::new(),
            &indicatif::ProgressBar::hidden(),
        );
        let refused = exported.unwrap_err().to_string();
        assert!(
            refused.contains("Only an owner") || refused.contains("from a channel"),
            "{refused}"
        );
    }
    assert_eq!(scene.export()["cards"], json!([]));
}

#[test]
fn an_export_can_be_piped_into_an_import() {
    let (from, to) = (Install::new(), Install::new());
    let card = from.create("Travels by pipe", &[]);
    let exported = from.run(&["export"]);
    assert_eq!(exported.stderr, "", "a progress bar is for terminals");
    to.run_with_input(&["import", "-"], exported.success()).success();
    assert_eq!(to.card(&card), from.card(&card));
}
