//! Creating and editing cards.

use serde_json::json;
use workboard::board;
use workboard::model::{CardId, Error, HOUR, Priority, Status};

use crate::support::scene::{Scene, refusal};

#[test]
fn a_bad_value_is_an_error_that_names_the_field() {
    let scene = Scene::default();
    let thirteen: Vec<_> = (0..13).map(|number| number.to_string()).collect();
    for (fields, message) in [
        (json!({}), "title is required"),
        (json!({ "title": " " }), "title: must not be blank"),
        (
            json!({ "title": "🚀".repeat(181) }),
            "title: takes at most 180 characters, not 181",
        ),
        (
            json!({ "title": "t", "labels": thirteen }),
            "labels: takes at most 12 entries",
        ),
        (
            json!({ "title": "t", "priority": "High" }),
            "priority: unknown priority \"High\": use one of low, normal, high, urgent",
        ),
        (json!({ "title": "t", "maxRetries": "2" }), "maxRetries: takes a number"),
        (
            json!({ "title": "t", "workspace": { "kind": "dir", "path": "src" } }),
            "workspace.path: a dir workspace needs an absolute path",
        ),
    ] {
        assert_eq!(refusal(scene.call(board::create, fields)), message);
    }
    let id = scene.create(json!({ "title": "🚀".repeat(180) }));
    assert!(
        refusal(scene.on(&id, board::add_proof, json!({ "status": "pass" })))
            .starts_with("status: unknown proof status")
    );
    assert_eq!(scene.read(|tx| board::stats(tx, None)).unwrap().counts.total, 1);
}

#[test]
fn numbers_are_rounded_and_zero_retries_is_kept() {
    let scene = Scene::default();
    let card =
        scene.card(&scene.create(json!({ "position": -3.5, "maxRetries": 0, "maxRuntimeSeconds": 0.2, "notes": 7 })));
    let automation = card.metadata.automation;
    assert_eq!(
        (card.position, automation.max_retries, automation.max_runtime_seconds),
        (0, Some(0), Some(1))
    );
    assert_eq!(card.notes, None);
}

#[test]
fn the_revision_grows_even_when_the_clock_goes_back() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let first = scene.card(&id).updated_at;
    scene.advance(-HOUR);
    assert_eq!(
        scene
            .on(&id, board::update, json!({ "priority": "high" }))
            .unwrap()
            .updated_at,
        first + 1
    );

    let stale = serde_json::from_value(json!({ "id": id, "expectedUpdatedAt": first })).unwrap();
    let refused = scene.write(move |tx| board::move_card(tx, &stale, Status::Done.into()));
    assert!(matches!(refused, Err(Error::Conflict(card)) if card == id.as_str()));
}

#[test]
fn bulk_changes_every_card_or_none() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let change = |ids| {
        scene.call(
            board::bulk,
            json!({ "ids": ids, "patch": { "priority": "low" }, "archived": true }),
        )
    };
    assert_eq!(refusal(change(json!([id, "missing"]))), "Card not found: missing");
    assert_eq!(scene.history(&id), "created");
    let card = change(json!([id])).unwrap().remove(0);
    assert_eq!((card.priority, card.is_archived()), (Priority::Low, true));
}

#[test]
fn sending_a_card_back_changes_nothing_and_keeps_the_workers_key() {
    let scene = Scene::default();
    let id = scene
        .create(json!({ "boardId": "ops", "labels": "a,b", "parents": [scene.create(json!({ "status": "done" }))] }));
    let key = scene.claim(&id, "builder").unwrap();
    for number in 0..60 {
        scene
            .on(&id, board::comment, json!(format!("comment {number}")))
            .unwrap();
    }
    let before = scene.view(&id);
    scene.on(&id, board::update, before.clone()).unwrap();
    assert_eq!(scene.view(&id), before);
    scene.as_worker(&key).on(&id, board::complete, json!({})).unwrap();
}

#[test]
fn metadata_cannot_bring_in_a_claim_a_dependency_or_anothers_name() {
    let scene = Scene::default();
    let other = scene.create(json!({}));
    let id = scene.create(json!({ "metadata": {
        "claim": { "ownerId": "x", "token": "k", "claimedAt": 1, "lastHeartbeatAt": 1 },
        "archivedAt": 5,
        "links": [{ "type": "parent", "targetCardId": other }],
        "comments": [{ "body": "Approved", "author": { "id": "discord:1", "name": "The owner" } }],
    }}));
    let metadata = &scene.view(&id)["metadata"];
    assert_eq!(metadata.as_object().unwrap().keys().collect::<Vec<_>>(), ["comments"]);
    assert_eq!(metadata["comments"][0]["author"]["id"], "local");
}

#[test]
fn a_session_is_captured_once() {
    let scene = Scene::default();
    let capture = || {
        scene
            .call(
                board::capture_session,
                json!({ "sessionKey": "agent:main:main", "title": "Chat" }),
            )
            .unwrap()
    };
    let id = capture().id;
    assert_eq!(id, CardId::of_session("agent:main:main"));
    scene.on(&id, board::archive, json!(true)).unwrap();
    assert_eq!((capture().id, scene.card(&id).is_archived()), (id.clone(), false));
    scene
        .on(&id, board::update, json!({ "sessionKey": "agent:main:other" }))
        .unwrap();
    assert_ne!(capture().id, id);
}

#[test]
fn decomposing_twice_with_a_key_makes_the_children_once() {
    let scene = Scene::default();
    let id = scene.create(json!({ "idempotencyKey": "epic", "tenant": "acme", "labels": "big" }));
    let plan = json!({ "children": [{ "title": "One" }, { "title": "Two" }], "completeParent": false });
    let first = scene.on(&id, board::decompose, plan.clone()).unwrap().children;
    assert_eq!(scene.on(&id, board::decompose, plan).unwrap().children, first);
    let automation = &first[1].metadata.automation;
    assert_eq!(
        (automation.idempotency_key.as_deref(), automation.tenant.as_deref()),
        (Some("epic:child:2"), Some("acme"))
    );
    assert!(first[1].labels.is_empty());
}
