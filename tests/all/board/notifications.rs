//! A subscription's cursor loses nothing.

use serde_json::{Value, json};
use workboard::board;
use workboard::model::input::params;
use workboard::model::{HOUR, Notification, NotificationKind};

use crate::support::scene::Scene;

fn subscriber(scene: &Scene, subscription: Value) -> impl Fn() -> Vec<Notification> {
    let request = json!({ "subscriptionId": scene.call(board::subscribe, subscription).unwrap().id, "limit": 7 });
    let scene = scene.clone();
    move || {
        let next = || {
            let request = params(&request).unwrap();
            Some(
                scene
                    .write(move |tx| board::advance_notifications(tx, &request))
                    .unwrap()
                    .events,
            )
        };
        std::iter::from_fn(next)
            .take_while(|events| !events.is_empty())
            .flatten()
            .collect()
    }
}

#[test]
fn unread_events_survive_a_long_history_and_the_archive() {
    let scene = Scene::default();
    let unread = subscriber(&scene, json!({ "target": "ops" }));
    let id = scene.create(json!({}));
    for number in 0..25 {
        scene
            .on(&id, board::block, json!({ "reason": number.to_string() }))
            .unwrap();
    }
    scene.on(&id, board::archive, json!(true)).unwrap();
    let events = unread();
    assert!(
        events
            .iter()
            .map(|event| event.message.parse::<i32>().unwrap())
            .eq(0..25)
    );
    assert!(events.iter().all(|event| event.card_id.as_ref() == Some(&id)));
    assert!(unread().is_empty());
}

#[test]
fn a_clock_that_jumps_back_hides_nothing() {
    let scene = Scene::default();
    let unread = subscriber(&scene, json!({ "target": "ops" }));
    let first = scene.create(json!({}));
    scene.on(&first, board::complete, json!({})).unwrap();
    assert_eq!(unread().len(), 1);
    scene.delete(&first).unwrap();
    scene.advance(-HOUR);
    scene
        .on(&scene.create(json!({})), board::complete, json!({ "summary": "Later" }))
        .unwrap();
    assert_eq!(unread()[0].message, "Later");
}

#[test]
fn every_route_to_an_outcome_is_heard_of() {
    let scene = Scene::default();
    let unread = subscriber(&scene, json!({ "sessionKey": "mine" }));
    let [id, _] = ["mine", "another"].map(|session| {
        let id = scene.create(json!({ "status": "running", "sessionKey": session }));
        scene
            .on(
                &id,
                board::update,
                json!({ "metadata": { "stale": { "detectedAt": 5, "reason": "Silent" } } }),
            )
            .unwrap();
        scene
            .on(
                &id,
                board::update,
                json!({ "status": "blocked", "execution": { "runId": "r", "status": "blocked" } }),
            )
            .unwrap();
        scene.move_to(&id, "done").unwrap().id
    });
    let events = unread();
    let kinds: Vec<_> = events.iter().map(|event| event.kind).collect();
    assert_eq!(
        kinds,
        [
            NotificationKind::Stale,
            NotificationKind::Failed,
            NotificationKind::Completed
        ]
    );
    assert_eq!(events[0].id, format!("stale:{id}:5"));
}
