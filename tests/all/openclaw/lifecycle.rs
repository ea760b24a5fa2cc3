//! The table by which a card follows its session, and which reports count.

use serde_json::json;
use workboard::board::{self, SessionReport};
use workboard::model::SessionState;
use workboard::model::SessionState::{Active, Failed, Finished, Idle, Missing, Stale};
use workboard::model::{BoardId, CardId, SECOND, Status};
use workboard::store::BulkWriter;

use crate::support::scene::Scene;

const SESSION: &str = "agent:main:main";

/// A report on `SESSION`, newer than all that went before.
fn report(scene: &Scene, state: SessionState, run: Option<&str>) -> SessionReport {
    scene.advance(SECOND);
    let (at, session_key) = (scene.store.now(), Some(SESSION.into()));
    SessionReport {
        state,
        at,
        session_key,
        run_id: run.map(Into::into),
        task_id: None,
        error: None,
    }
}

/// The cards that it changed.
fn hear(scene: &Scene, report: &SessionReport) -> Vec<CardId> {
    let follow = |card: workboard::model::Card| {
        let report = report.clone();
        scene
            .write(move |tx| board::follow_session(tx, &card.id, &report))
            .unwrap()
            .id
    };
    scene
        .read(|tx| board::cards_behind(tx, report))
        .unwrap()
        .into_iter()
        .map(follow)
        .collect()
}

fn attempts(scene: &Scene, id: &CardId) -> String {
    let view = scene.view(id);
    let attempts = view["metadata"]["attempts"].as_array().unwrap().iter();
    let words = attempts.map(|attempt| format!("{}={}", attempt["id"], attempt["status"]).replace('"', ""));
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_state_moves_a_card_only_from_its_own_columns() {
    let table = [
        (Stale, Some("running"), "running", "backlog todo ready"),
        (Active, Some("running"), "running", "backlog todo ready"),
        (Failed, Some("blocked"), "blocked", "todo ready running"),
        (Finished, Some("review"), "review", "todo ready running"),
        (Idle, Some("idle"), "", ""),
        (Missing, None, "", ""),
    ];
    for (state, execution, column, from) in table {
        let scene = Scene::default();
        let card_in = |status| (status, scene.create(json!({ "sessionKey": SESSION, "status": status })));
        let cards: Vec<_> = Status::NAMES.iter().copied().map(card_in).collect();
        let said = report(&scene, state, None);
        hear(&scene, &said);
        for (status, id) in cards {
            let card = scene.card(&id);
            assert_eq!(
                card.status.as_str(),
                if from.contains(status) { column } else { status },
                "{state} {status}"
            );
            assert_eq!(
                scene.view(&card.id)["execution"]["status"].as_str(),
                execution,
                "{state} {status}"
            );
            assert_eq!(card.metadata.stale.is_some(), state == Stale);
        }
        assert_eq!(hear(&scene, &said), [], "a repeated {state} changes nothing");
    }
}

#[test]
fn a_manual_move_wins_until_the_session_next_changes() {
    let scene = Scene::default();
    let id = scene.create(json!({ "sessionKey": SESSION }));
    let finished = report(&scene, Finished, None);
    hear(&scene, &finished);
    scene.advance(SECOND);
    scene.move_to(&id, "todo").unwrap();
    assert_eq!(hear(&scene, &finished), []);
    hear(&scene, &report(&scene, Active, None));
    assert_eq!(scene.status(&id), Status::Running);
}

#[test]
fn a_late_report_does_not_bring_a_run_back() {
    let scene = Scene::default();
    let id = scene.create(json!({ "sessionKey": SESSION }));
    let began = report(&scene, Active, None);
    hear(&scene, &report(&scene, Failed, Some("a")));
    assert_eq!(hear(&scene, &began), []);
    assert_eq!(hear(&scene, &report(&scene, Active, Some("a"))), []);
    assert_eq!(scene.card(&id).metadata.failure_count, 1);
}

#[test]
fn each_run_is_one_attempt_even_if_its_end_was_missed() {
    let scene = Scene::default();
    let id = scene.create(json!({ "sessionKey": SESSION }));
    for (state, run) in [
        (Active, Some("a")),
        (Active, Some("b")),
        (Stale, None),
        (Finished, Some("b")),
        (Failed, Some("c")),
    ] {
        hear(&scene, &report(&scene, state, run));
    }
    assert_eq!(attempts(&scene, &id), "a=stopped b=succeeded c=blocked");
    assert_eq!(scene.status(&id), Status::Review);
}

#[test]
fn a_card_that_names_a_run_or_a_task_waits_for_that_one() {
    for link in ["runId", "taskId"] {
        let scene = Scene::default();
        let id = scene.create(json!({ "sessionKey": SESSION, link: "ours" }));
        let of_task = |state, name: &str| SessionReport {
            task_id: Some(name.into()),
            ..report(&scene, state, Some(name))
        };
        assert_eq!(hear(&scene, &of_task(Active, "other")), []);
        hear(&scene, &of_task(Finished, "ours"));
        hear(&scene, &of_task(Active, "next"));
        assert_eq!(attempts(&scene, &id), "ours=succeeded next=running");
    }
}

#[test]
fn a_dispatch_key_finds_its_card_with_or_without_the_link() {
    let scene = Scene::default();
    for link in [None, Some("subagent:workboard-default-{id}"), Some("agent:main:other")] {
        let id = scene.create(json!({}));
        let key = link.map(|key| key.replace("{id}", id.as_str()));
        scene.on(&id, board::update, json!({ "sessionKey": key })).unwrap();
        let session_key = Some(format!("agent:main:subagent:workboard-default-{id}"));
        hear(
            &scene,
            &SessionReport {
                session_key: session_key.clone(),
                ..report(&scene, Active, None)
            },
        );
        assert_eq!(
            scene.card(&id).session_key == session_key,
            link != Some("agent:main:other")
        );
    }
}

#[test]
fn stale_is_announced_once_and_cleared_by_any_sign_of_life() {
    let scene = Scene::default();
    let id = scene.create(json!({ "sessionKey": SESSION }));
    hear(&scene, &report(&scene, Stale, None));
    hear(&scene, &report(&scene, Stale, None));
    assert_eq!(
        scene.view(&id)["metadata"]["notifications"].as_array().unwrap().len(),
        1
    );
    hear(&scene, &report(&scene, Active, None));
    assert_eq!(scene.card(&id).metadata.stale, None);
}

#[test]
fn a_failed_session_drops_the_claim_and_tells_subscribers_why() {
    let scene = Scene::default();
    let id = scene.create(json!({ "sessionKey": SESSION }));
    scene.claim(&id, "main").unwrap();
    hear(
        &scene,
        &SessionReport {
            error: Some("no credit".into()),
            ..report(&scene, Failed, None)
        },
    );
    assert_eq!(scene.card(&id).metadata.claim, None);
    assert_eq!(
        scene.view(&id)["metadata"]["notifications"][0]["message"],
        "The linked session failed: no credit"
    );
}

#[test]
fn neither_an_archived_card_nor_one_that_waits_for_a_parent_is_moved() {
    let scene = Scene::default();
    let archived = scene.create(json!({ "sessionKey": SESSION }));
    scene.on(&archived, board::archive, json!(true)).unwrap();
    let child = scene.create(json!({ "sessionKey": SESSION, "parents": [scene.create(json!({}))] }));
    assert_eq!(
        hear(&scene, &report(&scene, Finished, None)),
        std::slice::from_ref(&child)
    );
    assert_eq!(scene.status(&child), Status::Todo);
}

#[test]
fn an_imported_board_hears_nothing_until_it_is_resumed() {
    let scene = Scene::default();
    let id = scene.create(json!({ "sessionKey": SESSION }));
    scene
        .write(|tx| BulkWriter::begin(tx)?.hold(&BoardId::default()))
        .unwrap();
    let failed = report(&scene, Failed, None);
    assert_eq!(hear(&scene, &failed), []);
    scene.write(|tx| tx.set_paused(&BoardId::default(), false)).unwrap();
    assert_eq!(hear(&scene, &failed), [id]);
}
