//! Claims, slots and recovery.

use serde_json::json;
use workboard::auth::{AgentRules, Policy};
use workboard::board;
use workboard::model::{Error, MINUTE, SECOND, Status};

use crate::support::scene::{Scene, refusal};

fn with_builder(rules: AgentRules) -> Scene {
    Scene::with_policy(Policy {
        agents: [("builder".to_owned(), rules)].into(),
        ..Policy::default()
    })
}

#[test]
fn running_cards_fill_an_agents_slots() {
    let scene = with_builder(AgentRules {
        slots: 2,
        require_review: false,
    });
    let [first, second, third] = [(); 3].map(|()| scene.create(json!({})));
    scene.claim(&first, "builder").unwrap();
    scene.claim(&second, "builder").unwrap();
    assert!(refusal(scene.claim(&third, "builder")).contains("builder is busy"));
    scene.move_to(&first, "review").unwrap();
    scene.claim(&third, "builder").unwrap();
}

#[test]
fn an_agent_can_claim_the_running_card_that_fills_its_slot() {
    let scene = Scene::default();
    scene
        .claim(
            &scene.create(json!({ "status": "running", "agentId": "builder" })),
            "builder",
        )
        .unwrap();
}

#[test]
fn a_done_card_can_be_neither_claimed_nor_unblocked() {
    let scene = Scene::default();
    let id = scene.create(json!({ "status": "done" }));
    assert!(refusal(scene.claim(&id, "builder")).ends_with("it is done."));
    assert!(refusal(scene.unblock(&id)).contains("is done"));
}

#[test]
fn heartbeat_and_release_need_the_key_or_the_owner() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let key = scene.claim(&id, "builder").unwrap();
    for proof in [
        json!({}),
        json!({ "ownerId": "other" }),
        json!({ "ownerId": "builder", "token": "wrong" }),
    ] {
        let heartbeat = scene.on(&id, board::heartbeat, proof.clone());
        for outcome in [heartbeat, scene.on(&id, board::release, proof)] {
            assert!(matches!(outcome, Err(Error::Refused(_))), "{outcome:?}");
        }
    }
    let released = scene.on(&id, board::release, json!({ "token": key.expose() })).unwrap();
    assert_eq!((released.status, released.metadata.claim), (Status::Ready, None));
}

#[test]
fn a_claim_ends_at_its_expiry_unless_a_heartbeat_renews_it() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let key = scene.claim(&id, "builder").unwrap();
    scene.advance(29 * MINUTE);
    scene.as_worker(&key).on(&id, board::heartbeat, json!({})).unwrap();
    scene.advance(30 * MINUTE - 1);
    assert!(scene.pass().blocked.is_empty());
    scene.advance(1);
    assert!(refusal(scene.as_worker(&key).on(&id, board::complete, json!({}))).contains("not valid"));
    let blocked = scene.pass().blocked.remove(0);
    assert_eq!((blocked.metadata.claim, blocked.metadata.failure_count), (None, 1));
}

#[test]
fn a_pass_times_out_a_claimed_run_and_leaves_an_unclaimed_one() {
    let scene = Scene::default();
    let claimed = scene.create(json!({ "maxRuntimeSeconds": 5 }));
    let unclaimed = scene.create(json!({ "maxRuntimeSeconds": 5, "status": "running" }));
    let reviewed = scene.create(json!({ "status": "review" }));
    scene.claim(&claimed, "builder").unwrap();
    scene
        .on(
            &reviewed,
            board::claim,
            json!({ "ownerId": "reviewer", "ttlSeconds": 1 }),
        )
        .unwrap();
    scene.advance(5 * SECOND);
    let pass = scene.pass();
    assert_eq!(
        (&pass.blocked[0].id, &pass.reclaimed[0].id, pass.blocked.len()),
        (&claimed, &reviewed, 1)
    );
    assert_eq!(
        (scene.status(&unclaimed), scene.status(&reviewed)),
        (Status::Running, Status::Review)
    );
}

#[test]
fn moving_a_card_on_ends_its_claim() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let late = scene.as_worker(&scene.claim(&id, "builder").unwrap());
    scene.move_to(&id, "todo").unwrap();
    scene.claim(&id, "builder").unwrap();
    assert!(refusal(late.on(&id, board::complete, json!({}))).contains("claim key is not valid"));
    assert_eq!(scene.status(&id), Status::Running);
}

#[test]
fn the_claim_guard_stops_other_agents_but_not_recovery() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let key = scene.claim(&id, "builder").unwrap();
    let other = scene.as_agent("other", None);
    assert!(refusal(other.on(&id, board::comment, json!("Mine now"))).contains("claimed by builder"));
    scene
        .as_agent("other", Some(&key))
        .on(&id, board::comment, json!("With the key"))
        .unwrap();
    assert_eq!(other.on(&id, board::reclaim, json!({})).unwrap().status, Status::Ready);
    assert!(refusal(other.on(&id, board::complete, json!({}))).contains("not claimed"));

    scene.claim(&id, "builder").unwrap();
    other.on(&id, board::promote, json!({})).unwrap();
    scene.claim(&id, "builder").unwrap();
    other.on(&id, board::reassign, json!({ "agentId": "other" })).unwrap();
}

#[test]
fn reassigning_takes_the_card_from_the_old_agent_and_can_unassign() {
    let scene = Scene::default();
    let id = scene.create(json!({ "agentId": "builder" }));
    scene.claim(&id, "builder").unwrap();
    let card = scene.on(&id, board::reassign, json!({ "agentId": "" })).unwrap();
    assert_eq!(
        (card.agent_id, card.metadata.claim, card.status),
        (None, None, Status::Ready)
    );
}

#[test]
fn failures_add_up_after_a_run_that_succeeded() {
    let scene = Scene::default();
    let id = scene.create(json!({ "execution": { "runId": "r1", "status": "review" } }));
    for failures in 1..=3 {
        assert_eq!(
            scene.on(&id, board::block, json!({})).unwrap().metadata.failure_count,
            failures
        );
        scene.unblock(&id).unwrap();
    }
}

#[test]
fn blocking_a_run_counts_one_failure() {
    let scene = Scene::default();
    let id = scene.create(json!({ "execution": { "runId": "r1", "status": "running" } }));
    assert_eq!(
        scene
            .on(&id, board::block, json!({ "reason": "x".repeat(2000) }))
            .unwrap()
            .metadata
            .failure_count,
        1
    );
    assert_eq!(scene.view(&id)["metadata"]["attempts"][0]["status"], "blocked");
}

#[test]
fn every_route_to_done_gives_review_where_the_agent_needs_it() {
    let scene = with_builder(AgentRules {
        slots: 1,
        require_review: true,
    });
    for route in 0..4 {
        let id = scene.create(json!({}));
        let worker = scene.as_worker(&scene.claim(&id, "builder").unwrap());
        match route {
            0 => worker.on(&id, board::complete, json!({})),
            1 => worker.move_to(&id, "done"),
            2 => worker.on(&id, board::release, json!({ "status": "done" })),
            _ => worker
                .on(&id, board::decompose, json!({ "children": [{ "title": "Part" }] }))
                .map(|split| split.parent),
        }
        .unwrap();
        assert_eq!(
            (scene.status(&id), scene.card(&id).completed_at),
            (Status::Review, None),
            "route {route}"
        );
        assert_eq!(scene.move_to(&id, "done").unwrap().status, Status::Done);
    }
}
