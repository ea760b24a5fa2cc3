//! Frames at and past the limits, clients that stall, and frames at random.

use std::collections::BTreeMap;

use futures_util::SinkExt;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use workboard::model::Status;

use super::wire::{Wire, connect_request, padded, request};
use crate::fuzz;
use crate::support::gateway::{Gateway, secret, tool_call};
use crate::support::process::PATIENCE;

const LARGEST: usize = 2 << 20;

#[tokio::test]
async fn sizes_are_taken_to_the_limit_and_no_further() {
    let gateway = Gateway::start().await;
    let connect = async |bytes| {
        Wire::open(&gateway)
            .await
            .exchange(padded(&connect_request(), bytes))
            .await
    };
    assert_eq!(connect(64 << 10).await.unwrap()["ok"], true);
    assert_eq!(connect((64 << 10) + 1).await, Err(Some(1009)));

    let (mut wire, create) = (
        Wire::connected(&gateway).await,
        request("workboard.cards.create", json!({ "title": "A" })),
    );
    assert_eq!(wire.exchange(padded(&create, LARGEST)).await.unwrap()["ok"], true);
    assert_eq!(wire.exchange(padded(&create, LARGEST + 1)).await, Err(Some(1009)));

    let (tools, create) = (
        gateway.tools(&secret("write")),
        tool_call("create", json!({ "title": "B" })),
    );
    assert_eq!(tools.post(padded(&create, LARGEST)).await.unwrap().status(), 200);
    assert_eq!(tools.post(padded(&create, LARGEST + 1)).await.unwrap().status(), 413);
    assert_eq!(gateway.install.cards().len(), 2);
}

#[tokio::test]
async fn nesting_is_taken_to_the_limit_and_answered_past_it() {
    let gateway = Gateway::start().await;
    let mut wire = Wire::connected(&gateway).await;
    for (levels, ok) in [(32, true), (33, false), (500_000, false)] {
        let nested = "[".repeat(levels - 1) + &"]".repeat(levels - 1);
        let frame = request("workboard.cards.list", json!({ "extra": 0 })).replace(":0", &format!(":{nested}"));
        assert_eq!(wire.exchange(frame).await.unwrap()["ok"], ok, "{levels}");
    }
    let tools = gateway.tools(&secret("write"));
    let nested = "[".repeat(500_000) + &"]".repeat(500_000);
    let call = tool_call("create", json!({ "title": "Deep", "labels": 0 })).replace(":0", &format!(":{nested}"));
    assert!(tools.post(call).await.unwrap().status().is_client_error());
    // The one parameter type that holds itself.
    let fields = (0..15).fold(
        json!({}),
        |inner, _| json!({ "title": "Deep", "metadata": { "automation": inner } }),
    );
    assert_eq!(
        wire.exchange(request("workboard.cards.create", fields)).await.unwrap()["ok"],
        true
    );
}

#[tokio::test]
async fn what_is_no_request_is_answered_if_it_has_an_id_and_closed_on_if_not() {
    let gateway = Gateway::start().await;
    let mut wire = Wire::connected(&gateway).await;
    for frame in [
        r#"{"id":"7"}"#,
        r#"{"type":"res","id":"7","method":"workboard.cards.list"}"#,
    ] {
        let answer = wire.exchange(frame).await.unwrap();
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&json!("7"), &json!("INVALID_REQUEST"))
        );
    }
    assert_eq!(
        wire.exchange(request("workboard.cards.list", json!([]))).await.unwrap()["ok"],
        false
    );
    assert_eq!(wire.exchange("{").await, Err(Some(1008)));
    assert_eq!(
        Wire::connected(&gateway).await.exchange(Message::binary(vec![1])).await,
        Err(Some(1003))
    );
}

#[tokio::test]
async fn clients_that_stall_are_dropped_and_hold_nobody_up() {
    let gateway = Gateway::start().await;
    let rpc = gateway.rpc("write").await;
    for _ in 0..50 {
        rpc.create(json!({ "title": "Long", "notes": "n".repeat(4000) })).await;
    }
    let (mut silent, mut deaf) = (Wire::open(&gateway).await, Wire::connected(&gateway).await);
    let asking_without_reading = async {
        while deaf
            .0
            .send(padded(&request("workboard.cards.list", json!({})), 4096).into())
            .await
            .is_ok()
        {
            assert_eq!(rpc.ok("cards.stats", json!({})).await["total"], 50);
        }
    };
    timeout(PATIENCE, asking_without_reading)
        .await
        .expect("the client that never reads was kept");
    assert_eq!(silent.response().await, Err(Some(1008)));
    rpc.ok("cards.list", json!({})).await;
}

const FIELDS: &str = "title notes status priority labels position agentId sessionKey runId execution metadata parents \
    boardId workspace kind path maxRetries maxRuntimeSeconds scheduledAt startedAt patch ids archived ownerId token \
    ttlSeconds body proof proofId artifacts children summary url type targetCardId parentId childId fileName \
    contentBase64 message limit cursor subscriptionId target cardId automation comments attempts links claim stale \
    failureCount archivedAt orchestration maxStarts force expectedUpdatedAt id";

fn random_value(random: &mut fastrand::Rng, ids: &[String], depth: u32) -> Value {
    let words = [
        "",
        " ",
        "ready",
        "running",
        "done",
        "dir",
        "/",
        "aGk=",
        "\0",
        "👩‍👩‍👧",
        "n0.0.0.0",
        "%'\"--",
    ];
    match random.u8(..if depth == 0 { 8 } else { 11 }) {
        0 => json!(random.choice([None, Some(true), Some(false)])),
        1 => json!(random.choice([0, 1, -1, i64::MAX, i64::MIN, i64::from(u32::MAX)])),
        2 => json!(random.choice([0.5, -1e308, 1e308])),
        3 => json!("字".repeat(random.usize(..300))),
        4 | 5 => json!(random.choice(ids)),
        6 | 7 => json!(random.choice(words)),
        8 => (0..random.u8(..3))
            .map(|_| random_value(random, ids, depth - 1))
            .collect(),
        _ => random_object(random, ids, depth - 1),
    }
}

fn random_object(random: &mut fastrand::Rng, ids: &[String], depth: u32) -> Value {
    let fields: Vec<_> = FIELDS.split_whitespace().collect();
    (0..random.u8(..8))
        .map(|_| (*random.choice(&fields).unwrap(), random_value(random, ids, depth)))
        .collect()
}

/// Parameters that `method` may well take.
fn likely_params(method: &str, random: &mut fastrand::Rng, ids: &[String], extras: &Value) -> Value {
    let (id, other) = (random.choice(ids), random.choice(ids));
    let id = match method.trim_start_matches("workboard.") {
        "cards.attachments.get" => extras["attachment"].clone(),
        "cards.attachments.delete" | "cards.heartbeat" => extras["card"].clone(),
        "notifications.delete" => extras["subscription"].clone(),
        _ => json!(id),
    };
    json!({
        "id": id, "title": "T", "ownerId": random.choice(["ada", "bo", "cy"]), "body": "B", "message": "/workboard list",
        "status": method.ends_with("move").then(|| random.choice(Status::NAMES)), "patch": { "priority": "high" },
        "ids": [other], "parentId": other, "childId": id, "targetCardId": other, "children": [{ "title": "C" }],
        "fileName": "a.txt", "contentBase64": "aGk=", "path": "a", "label": "L", "sessionKey": other, "target": "t",
        "attachmentId": extras["attachment"], "subscriptionId": extras["subscription"],
    })
}

/// Sends frames to a new server, and counts how many of each method succeed.
async fn send_random_frames(seed: u64, succeeded: &mut BTreeMap<String, u32>) {
    let (gateway, mut random) = (Gateway::start().await, fastrand::Rng::with_seed(seed));
    let mut wire = Wire::open(&gateway).await;
    let hello = wire.exchange(connect_request()).await.unwrap();
    let methods = hello["payload"]["features"]["methods"].as_array().unwrap();
    let rpc = gateway.rpc("write").await;
    let (mut ids, mut extras) = (Vec::new(), Value::Null);
    for round in 0..2500 {
        if round % 50 == 0 {
            ids.truncate(3);
            ids.insert(0, rpc.create(json!({ "title": "Subject" })).await);
            // For `heartbeat`. It is refused while ada has another card.
            _ = rpc.call("cards.claim", json!({ "id": ids[0], "ownerId": "ada" })).await;
            let file = json!({ "id": ids[0], "fileName": "a.txt", "contentBase64": "aGk=" });
            let attachment = &rpc.ok("cards.attachments.add", file).await["card"]["metadata"]["attachments"][0];
            let subscription = &rpc.ok("notifications.subscribe", json!({ "target": "t" })).await["subscription"];
            extras = json!({ "card": ids[0], "attachment": attachment["id"], "subscription": subscription["id"] });
        }
        let method = random.choice(methods).unwrap().as_str().unwrap();
        let mut params = likely_params(method, &mut random, &ids, &extras);
        params
            .as_object_mut()
            .unwrap()
            .append(random_object(&mut random, &ids, 3).as_object_mut().unwrap());
        let mut frame = request(method, params).into_bytes();
        let garbled = random.u8(..20) == 0;
        if garbled {
            let at = random.usize(..frame.len());
            frame[at] = random.u8(..128);
        }
        let frame = String::from_utf8_lossy(&frame).into_owned();
        match wire.exchange(frame.clone()).await {
            Ok(answer) => *succeeded.entry(method.to_owned()).or_default() += u32::from(answer["ok"] == true),
            Err(code) => {
                assert!(garbled && code == Some(1008), "closed with {code:?} on {frame}");
                wire = Wire::connected(&gateway).await;
            }
        }
    }
    rpc.ok("cards.export", json!({})).await;
    let log = gateway.server.output();
    assert!(
        !log.contains("panicked") && !log.contains("ERROR"),
        "seed {seed}: {log}"
    );
}

#[tokio::test]
async fn no_frame_makes_the_server_fail() {
    let mut succeeded = BTreeMap::new();
    for seed in fuzz::seeds(1) {
        send_random_frames(seed, &mut succeeded).await;
    }
    println!("{succeeded:?}");
    // One needs an agent. A short run may miss a few more.
    succeeded.retain(|method, count| *count == 0 && method != "workboard.cards.start");
    assert!(
        succeeded.len() <= if fuzz::rounds(1) < 10 { 2 } else { 0 },
        "never carried out: {succeeded:?}"
    );
}
