//! Scopes, results, events and chat over RPC.

use futures_util::future::join_all;
use serde_json::{Value, json};
use workboard::auth::Policy;
use workboard::board;
use workboard::model::Status;
use workboard::protocol::ClientError;
use workboard::protocol::Connect;
use workboard::store::{Store, WriteTx};

use super::wire::{Wire, connect_request};
use crate::support::gateway::{Gateway, Rpc, secret};

const READS: [&str; 10] = [
    "cards.list",
    "cards.export",
    "cards.stats",
    "cards.runs",
    "cards.diagnostics",
    "cards.attachments.list",
    "cards.attachments.get",
    "boards.list",
    "notifications.list",
    "notifications.events",
];

async fn missing_scope(rpc: &Rpc, method: &str) -> Option<String> {
    let failure = rpc
        .call(method, json!({}))
        .await
        .err()
        .filter(|failure| failure.code == "FORBIDDEN")?;
    Some(failure.detail("missingScope").unwrap().to_owned())
}

#[tokio::test]
async fn every_method_needs_its_scope() {
    let gateway = Gateway::start().await;
    let hello = Wire::open(&gateway).await.exchange(connect_request()).await.unwrap();
    let offered = hello["payload"]["features"]["methods"].as_array().unwrap();
    let methods: Vec<_> = offered
        .iter()
        .filter_map(|name| name.as_str()?.strip_prefix("workboard."))
        .collect();
    assert_eq!(methods.len(), 50);

    let (worker, reader, writer) = (
        gateway.rpc("worker").await,
        gateway.rpc("read").await,
        gateway.rpc("write").await,
    );
    for method in methods {
        let needs = if READS.contains(&method) {
            "operator.read"
        } else {
            "operator.write"
        };
        assert_eq!(missing_scope(&worker, method).await.as_deref(), Some(needs), "{method}");
        assert_eq!(
            missing_scope(&reader, method).await.is_some(),
            needs == "operator.write",
            "{method}"
        );
        assert_eq!(missing_scope(&writer, method).await, None, "{method}");
    }
    assert_eq!(
        missing_scope(&writer, "nothing").await.as_deref(),
        Some("operator.admin")
    );
    let unknown = gateway.rpc("admin").await.call("nothing", json!({})).await.unwrap_err();
    assert_eq!(
        (&*unknown.code, &*unknown.message),
        ("INVALID_REQUEST", "unknown method: workboard.nothing")
    );
}

#[tokio::test]
async fn a_client_gets_the_scopes_it_asks_for_that_its_token_allows() {
    let gateway = Gateway::start().await;
    let asking = async |token, scopes: &[&str]| gateway.connect(&Connect::operator(Some(&secret(token)), scopes)).await;
    let greedy = asking("write", &["operator.admin", "operator.pairing", "operator.write"])
        .await
        .unwrap();
    assert_eq!(greedy.hello.scopes, ["operator.write"]);
    let modest = asking("admin", &["operator.read"]).await.unwrap();
    assert!(missing_scope(&modest, "cards.create").await.is_some());
    assert!(
        missing_scope(&asking("admin", &[]).await.unwrap(), "cards.list")
            .await
            .is_some()
    );
}

#[tokio::test]
async fn a_stale_revision_is_a_conflict_that_holds_the_card() {
    let gateway = Gateway::start().await;
    let rpc = gateway.rpc("write").await;
    let id = rpc.create(json!({ "title": "First" })).await;
    let stale = json!({ "id": id, "expectedUpdatedAt": 1, "title": "Second" });
    let conflict = rpc.call("cards.update", stale).await.unwrap_err();
    assert_eq!(conflict.code, "workboard_conflict");
    assert_eq!(conflict.details.unwrap()["card"]["title"], "First");
    let wrong = rpc
        .call("cards.update", json!({ "id": id, "patch": { "priority": "hihg" } }))
        .await
        .unwrap_err();
    assert!(
        wrong.message.starts_with("patch: priority: unknown priority"),
        "{wrong}"
    );
}

#[tokio::test]
async fn overlapping_writes_keep_their_order_and_pages_reach_each_card_once() {
    let gateway = Gateway::start().await;
    let rpc = gateway.rpc("write").await;
    let ids = join_all((0..25).map(|number| rpc.create(json!({ "title": format!("Card {number}") })))).await;
    let (mut paged, mut cursor) = (Vec::new(), Value::Null);
    for _ in 0..3 {
        let page = rpc.ok("cards.list", json!({ "limit": 10, "cursor": cursor })).await;
        assert_eq!(page["total"], 25);
        paged.extend(
            page["cards"]
                .as_array()
                .unwrap()
                .iter()
                .map(|card| card["id"].as_str().unwrap().to_owned()),
        );
        cursor = page["nextCursor"].clone();
    }
    assert_eq!((paged, cursor), (ids, Value::Null));
    assert!(
        rpc.call("cards.list", json!({ "cursor": "junk" }))
            .await
            .unwrap_err()
            .message
            .starts_with("cursor:")
    );
}

#[tokio::test]
async fn the_whole_list_follows_every_kind_of_change() {
    let gateway = Gateway::start().await;
    let rpc = gateway.rpc("write").await;
    let id = rpc
        .create(json!({ "title": "Done without proof", "status": "done" }))
        .await;
    let other = rpc.create(json!({ "title": "Other" })).await;
    let mut before = Value::Null;
    let mut agrees_with_a_page = async |after: &str| {
        let whole = rpc.ok("cards.list", json!({})).await["cards"].take();
        assert_eq!(
            whole,
            rpc.ok("cards.list", json!({ "limit": 10 })).await["cards"],
            "after {after}"
        );
        assert_ne!(whole, std::mem::replace(&mut before, whole.clone()), "after {after}");
    };
    agrees_with_a_page("nothing").await;
    for (method, params) in [
        ("cards.comment", json!({ "id": id, "body": "Hello" })),
        ("cards.diagnostics.refresh", json!({})),
        ("cards.diagnostics.refresh", json!({})),
        ("cards.claim", json!({ "id": other, "ownerId": "ada" })),
        ("cards.heartbeat", json!({ "id": other, "ownerId": "ada" })),
        ("cards.heartbeat", json!({ "id": other, "ownerId": "ada" })),
        ("cards.link", json!({ "id": id, "targetCardId": other })),
        ("cards.delete", json!({ "id": other })),
        ("cards.create", json!({ "title": "In the deleted card's row" })),
    ] {
        rpc.ok(method, params).await;
        agrees_with_a_page(method).await;
    }
    gateway.install.ok(&["move", &id, "--status", "review"]);
    agrees_with_a_page("another process's move").await;

    rpc.ok("cards.move", json!({ "id": id, "position": 0 })).await;
    let dropped = rpc
        .create(json!({ "title": "Dropped above it" }))
        .await
        .parse()
        .unwrap();
    agrees_with_a_page("a move to the top").await;
    let store = Store::open(&gateway.install.database()).unwrap();
    let place = move |tx: &WriteTx| board::place(tx, &dropped, Status::Review, None);
    store
        .write(&store.gate(Policy::default()).system(), place)
        .await
        .unwrap();
    agrees_with_a_page("a shift to make room").await;
}

#[tokio::test]
async fn readers_hear_of_changes_by_any_process_and_of_the_shutdown() {
    let mut gateway = Gateway::start().await;
    let (mut reader, mut unscoped) = (gateway.rpc("read").await, gateway.rpc("worker").await);
    gateway.rpc("write").await.create(json!({ "title": "By RPC" })).await;
    let first = reader.event("plugin.workboard.changed").await;
    gateway.install.create("By the CLI", &[]);
    let second = reader.event("plugin.workboard.changed").await;
    assert_eq!(first["epoch"], second["epoch"]);
    assert!(second["revision"].as_u64() > first["revision"].as_u64());

    assert_eq!(gateway.server.terminate().await, Some(0));
    reader.event("shutdown").await;
    while let Some(event) = unscoped.events.recv().await {
        assert_ne!(event.event, "plugin.workboard.changed");
    }
}

#[tokio::test]
async fn chat_runs_under_the_clients_scopes_and_once_for_each_key() {
    let gateway = Gateway::start().await;
    let created = gateway
        .rpc("write")
        .await
        .say_with_key("/workboard create Once", "same")
        .await;
    assert_eq!(
        gateway
            .rpc("write")
            .await
            .say_with_key("/workboard create Once", "same")
            .await,
        created
    );

    let mut reader = gateway.rpc("read").await;
    assert!(reader.say("/workboard list").await.contains("Once"));
    assert!(
        reader
            .say_with_key("/workboard create Once", "same")
            .await
            .contains("operator.write")
    );
    assert!(reader.say("/workboard dispatch").await.contains("operator.write"));
    let unscoped = gateway.rpc("worker").await;
    for (rpc, message, code) in [
        (&reader, "hello", "INVALID_REQUEST"),
        (&unscoped, "/workboard list", "FORBIDDEN"),
    ] {
        let outcome = rpc.client.call("chat.send", &json!({ "message": message })).await;
        assert!(
            matches!(&outcome, Err(ClientError::Refused(failure)) if failure.code == code),
            "{outcome:?}"
        );
    }
    assert_eq!(gateway.install.cards().len(), 1);
}
