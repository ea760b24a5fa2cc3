//! Nothing is trimmed, and the event log says what happened.

use serde_json::json;
use workboard::board::{self, MAX_ATTACHMENT_BYTES};
use workboard::model::{Attachment, Comment, Link, List, SECOND};

use crate::support::scene::{Scene, refusal};

#[test]
fn a_view_shows_the_newest_and_says_how_many_more_there_are() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    scene.on(&id, board::add_proof, json!({ "status": "passed" })).unwrap();
    for number in 0..21 {
        scene
            .on(
                &id,
                board::add_attachment,
                json!({ "fileName": format!("{number}"), "contentBase64": "aGk=" }),
            )
            .unwrap();
    }
    for number in 0..55 {
        scene
            .on(&id, board::comment, json!(format!("{number} {}", "ک".repeat(1990))))
            .unwrap();
    }
    let view = scene.view(&id);
    assert_eq!(
        view["omitted"],
        json!({ "attachments": 1, "comments": 5, "events": 28 })
    );
    assert!(
        view["metadata"]["comments"][0]["body"]
            .as_str()
            .unwrap()
            .starts_with("5 ")
    );

    let whole = scene.read(|tx| tx.whole_view(tx.card(&id)?)).unwrap();
    assert_eq!(
        (
            whole.history.comments.len(),
            whole.history.proof.len(),
            whole.events.len()
        ),
        (55, 1, 78)
    );
    assert_eq!(
        scene
            .read(|tx| tx.attachment(&whole.history.attachments[0].id))
            .unwrap()
            .1,
        b"hi"
    );
}

#[test]
fn a_full_list_refuses_one_more() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let card = id.clone();
    let fill = scene.write(move |tx| {
        let link = Link {
            url: Some("https://example.org".parse()?),
            ..Link::default()
        };
        (1..List::Links.limit()).try_for_each(|_| board::link(tx, &card, link.clone()).map(drop))
    });
    fill.unwrap();
    let add = || scene.on(&id, board::link, json!({ "url": "https://example.com" }));
    add().unwrap();
    assert!(refusal(add()).ends_with("is full: a card takes at most 250 links."));
}

#[test]
fn an_attachment_takes_one_byte_to_its_limit() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let add = |size| {
        let content = BASE64_STANDARD.encode(vec![0xFF; size]);
        scene.on(
            &id,
            board::add_attachment,
            json!({ "fileName": "f", "contentBase64": content }),
        )
    };
    for size in [0, MAX_ATTACHMENT_BYTES + 1] {
        let refused = refusal(add(size));
        assert!(refused.starts_with("contentBase64: "), "{refused}");
    }
    let card = add(MAX_ATTACHMENT_BYTES).unwrap();
    let stored = scene
        .read(|tx| tx.attachment(&tx.newest::<Attachment>(&card, 1)?[0].id))
        .unwrap();
    assert_eq!(stored.1, vec![0xFF; MAX_ATTACHMENT_BYTES]);
}

#[test]
fn artifacts_and_attempts_of_different_cards_never_collide() {
    let scene = Scene::default();
    for _ in 0..2 {
        let id = scene.create(json!({ "execution": { "sessionKey": "shared", "status": "running" } }));
        for _ in 0..2 {
            scene
                .on(&id, board::add_artifact, json!({ "id": id, "path": "out.txt" }))
                .unwrap();
        }
        let metadata = &scene.view(&id)["metadata"];
        assert_ne!(metadata["artifacts"][0]["id"], metadata["artifacts"][1]["id"]);
        assert_eq!(metadata["attempts"][0]["id"], "shared");
    }
}

#[test]
fn each_thing_that_changed_is_an_event_with_its_actor() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let builder = scene.as_agent("builder", None);
    builder.claim(&id, "ignored").unwrap();
    builder
        .on(
            &id,
            board::update,
            json!({ "execution": { "runId": "r1", "status": "running" } }),
        )
        .unwrap();
    builder
        .on(&id, board::complete, json!({ "summary": "Shipped" }))
        .unwrap();
    assert_eq!(
        scene.history(&id),
        "created moved claimed attempt_started moved released attempt_updated comment_added"
    );
    let finished = &scene.view(&id)["events"][4];
    assert_eq!(
        [&finished["actor"]["id"], &finished["detail"], &finished["runId"]],
        ["agent:builder", "Shipped", "r1"]
    );
}

#[test]
fn a_write_that_changes_nothing_leaves_no_trace() {
    let scene = Scene::default();
    let id = scene.create(json!({ "title": "Same" }));
    let before = scene.view(&id);
    scene.advance(SECOND);
    scene
        .on(&id, board::update, json!({ "title": "Same", "status": "todo" }))
        .unwrap();
    scene.on(&id, board::archive, json!(false)).unwrap();
    assert_eq!(scene.view(&id), before);
}

#[test]
fn plain_heartbeats_are_one_event() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    scene.claim(&id, "builder").unwrap();
    for _ in 0..60 {
        scene.advance(SECOND);
        scene
            .on(&id, board::heartbeat, json!({ "ownerId": "builder" }))
            .unwrap();
    }
    assert_eq!(scene.history(&id), "created moved claimed heartbeat");
    assert_eq!(scene.view(&id)["events"][3]["at"], scene.store.now());
}

#[test]
fn a_key_that_a_worker_repeats_is_never_stored() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let key = scene.claim(&id, "builder").unwrap();
    let said = format!("My key is {}.", key.expose());
    let worker = scene.as_worker(&key);
    worker.on(&id, board::comment, json!(said)).unwrap();
    let file = json!({ "fileName": "log", "contentBase64": BASE64_STANDARD.encode(&said) });
    let card = worker.on(&id, board::add_attachment, file).unwrap();
    assert_eq!(
        scene.read(|tx| tx.newest::<Comment>(&card, 1)).unwrap()[0]
            .body
            .as_str(),
        "My key is [redacted]."
    );
    let stored = scene
        .read(|tx| tx.attachment(&tx.newest::<Attachment>(&card, 1)?[0].id))
        .unwrap();
    assert_eq!(stored.1, b"My key is [redacted].");
}

#[test]
fn the_worker_context_is_bounded_but_cuts_no_comment() {
    let scene = Scene::default();
    scene
        .call(
            board::upsert_board,
            json!({ "orchestration": { "orchestratorProfile": "planner" } }),
        )
        .unwrap();
    let parent = scene.create(json!({ "title": "Design it" }));
    scene
        .on(&parent, board::complete, json!({ "summary": "Use two tables" }))
        .unwrap();
    let id = scene.create(json!({ "parents": [parent], "notes": "In full" }));
    for number in 0..52 {
        scene
            .on(
                &id,
                board::comment,
                json!(format!("early-{number} {} END", "x".repeat(1900))),
            )
            .unwrap();
    }
    scene.advance(SECOND);
    scene
        .on(
            &id,
            board::update,
            json!({ "execution": { "runId": "r1", "status": "blocked" } }),
        )
        .unwrap();
    let card = scene
        .on(
            &id,
            board::comment,
            json!(format!("{}\n## Notes\nWHOLE", "y".repeat(1900))),
        )
        .unwrap();

    let context = scene.read(|tx| board::worker_context(tx, &card)).unwrap();
    for part in [
        "## Notes\nIn full",
        "early-19 ",
        "(19 older comments are left out.)",
        "\n  WHOLE",
        "Design it: Use two tables",
        "Orchestrator profile: planner",
    ] {
        assert!(context.contains(part), "{part}");
    }
    assert!(!context.contains("early-18") && !context.contains("## Proof"));
    assert_eq!(context.matches("x END").count(), 33);
    assert_eq!(context.matches("\n## Notes").count(), 1);
}
