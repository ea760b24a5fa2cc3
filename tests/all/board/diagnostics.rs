//! The seven findings.

use serde_json::json;
use workboard::board::{self, Diagnosis};
use workboard::model::{HOUR, MINUTE};

use crate::support::scene::Scene;

fn kinds(diagnosis: &Diagnosis) -> Vec<&'static str> {
    diagnosis
        .diagnostics
        .iter()
        .flat_map(|card| &card.diagnostics)
        .map(|finding| finding.kind.as_str())
        .collect()
}

fn found(scene: &Scene) -> Vec<&'static str> {
    kinds(&scene.read(|tx| board::diagnose(tx, None)).unwrap())
}

#[test]
fn findings_arise_with_time_and_a_refresh_does_not_hide_them() {
    let scene = Scene::default();
    scene.create(json!({ "agentId": "builder" }));
    scene.create(json!({ "status": "running" }));
    scene.create(json!({ "status": "blocked" }));
    scene.advance(20 * MINUTE);
    assert!(found(&scene).is_empty());
    scene.advance(1);
    assert_eq!(found(&scene), ["running_without_heartbeat"]);
    scene.advance(24 * HOUR);

    let all = ["stranded_ready", "running_without_heartbeat", "blocked_too_long"];
    let refresh = || scene.write(|tx| board::refresh_diagnostics(tx, None)).unwrap();
    let first_seen = scene.store.now();
    assert_eq!(kinds(&refresh()), all);
    scene.advance(MINUTE);
    assert_eq!(found(&scene), all);
    let again = &refresh().diagnostics[0].diagnostics[0];
    assert_eq!((again.first_seen_at, again.count), (first_seen, 2));
}

#[test]
fn failed_proof_is_no_proof() {
    let scene = Scene::default();
    let id = scene.create(json!({ "status": "done" }));
    scene.on(&id, board::add_proof, json!({ "status": "failed" })).unwrap();
    assert_eq!(found(&scene), ["missing_proof"]);
    scene.on(&id, board::add_proof, json!({ "status": "passed" })).unwrap();
    assert!(found(&scene).is_empty());
}

#[test]
fn an_archived_card_has_only_one_kind_of_finding_and_it_is_never_stored() {
    let scene = Scene::default();
    let id = scene.create(json!({ "status": "running", "sessionKey": "s", "metadata": { "failureCount": 2 } }));
    assert_eq!(found(&scene), ["repeated_failures", "orphaned_session"]);
    scene.on(&id, board::archive, json!(true)).unwrap();
    assert_eq!(found(&scene), ["archived_but_active"]);
    scene.write(|tx| board::refresh_diagnostics(tx, None)).unwrap();
    assert!(scene.card(&id).metadata.diagnostics.is_empty());
}
