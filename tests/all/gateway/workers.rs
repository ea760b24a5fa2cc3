//! A worker reaches its own card and little else, and its secrets go nowhere.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::gateway::{Gateway, secret};
use crate::support::install::Install;

#[tokio::test]
async fn a_worker_is_confined_whichever_way_it_shows_its_key() {
    for key_is_bearer in [true, false] {
        let gateway = Gateway::start().await;
        let rpc = gateway.rpc("write").await;
        let parent = rpc.create(json!({ "title": "Parent", "status": "done" })).await;
        let own = rpc
            .create(json!({ "title": "Own", "boardId": "shop", "parents": [parent] }))
            .await;
        let other = rpc
            .create(json!({ "title": "Hidden", "boardId": "shop", "idempotencyKey": "k" }))
            .await;
        let file = json!({ "id": other, "fileName": "Hidden", "contentBase64": "aGk=" });
        let file = rpc.ok("cards.attachments.add", file).await["card"]["metadata"]["attachments"][0]["id"].take();
        let key = rpc.claim(&own, "builder").await;
        let tools = gateway.tools(&if key_is_bearer { key.clone() } else { secret("worker") });
        let call = async |tool: &str, mut arguments: Value| {
            if !key_is_bearer {
                arguments["token"] = key.as_str().into();
            }
            tools.call(tool, arguments).await
        };

        let before = rpc.ok("cards.export", json!({})).await["cards"].take();
        let offered = tools.list().await;
        assert!(
            offered
                .iter()
                .all(|tool| tool["inputSchema"]["properties"]["token"].is_null() == key_is_bearer)
        );
        for tool in gateway.tools(&secret("admin")).list().await {
            if offered.iter().all(|own| own["name"] != tool["name"]) {
                let refusal = call(
                    &tool["name"].as_str().unwrap()["workboard_".len()..],
                    json!({ "id": own }),
                )
                .await;
                assert!(refusal.unwrap_err().contains("not for a worker"), "{tool}");
            }
        }
        for (tool, arguments) in [
            ("read", json!({ "id": other })),
            ("runs", json!({ "id": other })),
            ("attachment_read", json!({ "id": file })),
            ("attachment_delete", json!({ "id": own, "attachmentId": file })),
            ("comment", json!({ "id": other, "body": "B" })),
            ("comment", json!({ "id": parent, "body": "B" })),
            ("move", json!({ "id": parent, "status": "todo" })),
            ("create", json!({ "title": "T", "boardId": "payroll" })),
            ("create", json!({ "title": "T", "parents": [other] })),
            (
                "create",
                json!({ "title": "T", "workspace": { "kind": "dir", "path": "/srv" } }),
            ),
            (
                "decompose",
                json!({ "id": own, "children": [{ "title": "T", "boardId": "payroll" }] }),
            ),
        ] {
            let refusal = call(tool, arguments.clone())
                .await
                .expect_err(&format!("{tool} {arguments}"));
            let is_explained = ["not found", "worker", "operator.admin"]
                .iter()
                .any(|it| refusal.contains(it));
            assert!(is_explained && !refusal.contains("Hidden"), "{tool}: {refusal}");
        }
        assert_eq!(rpc.ok("cards.export", json!({})).await["cards"], before);
        let same_key = call("create", json!({ "title": "T", "idempotencyKey": "k" })).await;
        assert!(!format!("{same_key:?}").contains("Hidden"));

        call("read", json!({ "id": parent })).await.unwrap();
        let child = call("create", json!({ "title": "Child" })).await.unwrap()["card"].take();
        assert_eq!(child["metadata"]["automation"]["boardId"], "shop");
        call("read", json!({ "id": child["id"] })).await.unwrap();
        assert_eq!(
            call("complete", json!({ "id": own })).await.unwrap()["card"]["status"],
            "done"
        );
        let late = call("read", json!({ "id": own })).await.unwrap_err();
        assert!(
            late.contains(if key_is_bearer { "401" } else { "claim key is not valid" }),
            "{late}"
        );
    }
}

#[tokio::test]
async fn only_a_key_that_we_made_proves_a_worker() {
    let gateway = Gateway::start().await;
    let rpc = gateway.rpc("write").await;
    let (id, chosen) = (
        rpc.create(json!({ "title": "Chosen key" })).await,
        format!("wbk_{}", "0".repeat(40)),
    );
    rpc.ok("cards.claim", json!({ "id": id, "ownerId": "worker", "token": chosen }))
        .await;
    assert_eq!(
        gateway
            .tools(&chosen)
            .call("read", json!({ "id": id }))
            .await
            .unwrap_err(),
        "401 Unauthorized"
    );
    let shared = gateway.tools(&secret("worker"));
    assert!(
        shared
            .call("read", json!({ "id": id, "token": chosen }))
            .await
            .unwrap_err()
            .contains("not valid")
    );
    assert!(
        shared
            .call("complete", json!({ "id": id }))
            .await
            .unwrap_err()
            .contains("claim key as `token`")
    );
}

#[tokio::test]
async fn neither_a_key_nor_an_agents_secret_is_shown_again() {
    const MODEL_KEY: &str = "sk-model-0123456789";
    let mut install = Install::new();
    install.configure(
        "[agents.builder]\ncommand = [\"true\"]\nruntime = \"acp\"\nisolation = \"none\"\nenv = [\"MODEL_KEY\"]",
    );
    install.set_env("MODEL_KEY", MODEL_KEY);
    install.set_env("RUST_LOG", "trace");
    let mut gateway = Gateway::on(install).await;
    let mut rpc = gateway.rpc("write").await;
    let id = rpc.create(json!({ "title": "Leaky" })).await;
    let key = rpc.claim(&id, "builder").await;
    let (tools, leak) = (gateway.tools(&secret("worker")), format!("{key} and {MODEL_KEY}"));

    let mut shown = Vec::new();
    for (tool, mut arguments) in [
        ("heartbeat", json!({ "note": leak })),
        ("comment", json!({ "body": leak })),
        ("proof", json!({ "command": leak })),
        ("worker_log", json!({ "message": leak })),
        (
            "attachment_add",
            json!({ "fileName": leak, "contentBase64": BASE64_STANDARD.encode(&leak) }),
        ),
        ("read", json!({})),
        ("complete", json!({ "summary": leak, "artifacts": [{ "path": leak }] })),
    ] {
        (arguments["id"], arguments["token"]) = (id.as_str().into(), key.as_str().into());
        shown.push(tools.call(tool, arguments).await.unwrap().to_string());
    }
    let export = rpc.ok("cards.export", json!({})).await;
    let file = rpc
        .ok("cards.attachments.get", json!({ "id": export["attachments"][0]["id"] }))
        .await;
    assert_eq!(
        BASE64_STANDARD.decode(file["contentBase64"].as_str().unwrap()).unwrap(),
        b"[redacted] and [redacted]"
    );
    shown.push(export.to_string());
    shown.push(rpc.ok("notifications.events", json!({})).await.to_string());
    shown.push(
        rpc.call("cards.move", json!({ "id": id, "status": key }))
            .await
            .unwrap_err()
            .message,
    );
    shown.push(rpc.say(&format!("/workboard show {id}")).await);
    gateway.server.terminate().await;
    shown.push(gateway.server.output());
    shown.push(String::from_utf8_lossy(&std::fs::read(gateway.install.database()).unwrap()).into_owned());
    for text in shown {
        assert!(
            ![&key[..30], MODEL_KEY, &secret("worker")]
                .iter()
                .any(|secret| text.contains(secret)),
            "{text}"
        );
    }
}
