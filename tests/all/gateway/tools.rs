//! The tools as an agent with a name of its own uses them.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::gateway::{Gateway, mcp_request, secret, tool_call, tool_outcome};
use crate::support::install::Install;
use crate::support::process::Process;

/// `workboard mcp`, past its handshake.
async fn stdio(install: &Install, agent: &str) -> Process {
    let mut process = install.spawn(&["mcp", "--agent", agent]);
    let client = json!({ "name": "tests", "version": "1" });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    process.type_line(&mcp_request("initialize", hello)).await;
    process.printed("serverInfo").await;
    process
        .type_line(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)
        .await;
    process
}

#[tokio::test]
async fn all_tools_are_described_in_a_way_that_every_provider_takes() {
    let gateway = Gateway::start().await;
    let tools = gateway.tools(&secret("write")).list().await;
    assert_eq!(tools.len(), 35);
    for tool in &tools {
        let schema = tool["inputSchema"].to_string();
        for unwanted in ["$ref", "anyOf", "oneOf", "null", "\"type\":["] {
            assert!(!schema.contains(unwanted), "{unwanted} in {tool}");
        }
        assert_eq!(tool["inputSchema"]["additionalProperties"], false);
        assert_eq!(tool["annotations"]["openWorldHint"], false);
    }
    let complete = tools.iter().find(|tool| tool["name"] == "workboard_complete").unwrap();
    assert_eq!(complete["annotations"]["destructiveHint"], false);
    assert_eq!(complete["_meta"]["anthropic/alwaysLoad"], true);

    let reader = gateway.tools(&secret("read"));
    let offered = reader.list().await;
    assert_eq!(offered.len(), 8);
    for tool in tools.iter().filter(|tool| !offered.contains(tool)) {
        let name = &tool["name"].as_str().unwrap()["workboard_".len()..];
        assert!(
            reader
                .call(name, json!({}))
                .await
                .unwrap_err()
                .contains("operator.write"),
            "{name}"
        );
    }
    assert!(
        reader
            .call("list", json!({ "refreshDiagnostics": true }))
            .await
            .unwrap_err()
            .contains("operator.write")
    );
}

#[tokio::test]
async fn a_field_that_a_tool_does_not_offer_is_refused_at_any_depth() {
    let gateway = Gateway::start().await;
    let (tools, id) = (gateway.tools(&secret("write")), gateway.install.create("Plan", &[]));
    for (tool, arguments, problem) in [
        (
            "create",
            json!({ "title": "A", "metadata": {} }),
            "unknown field \"metadata\"",
        ),
        ("create", json!({}), "title is required"),
        (
            "claim",
            json!({ "id": id, "ownerId": "other" }),
            "unknown field \"ownerId\"",
        ),
        ("move", json!({ "id": id }), "status is required"),
        (
            "decompose",
            json!({ "id": id, "children": [{ "title": "A", "runId": "r" }] }),
            "children[0]: unknown field",
        ),
    ] {
        let refusal = tools.call(tool, arguments).await.unwrap_err();
        assert!(refusal.starts_with(problem), "{refusal}");
    }
    assert_eq!(gateway.install.cards().len(), 1);
}

#[tokio::test]
async fn a_claimed_card_is_its_owners_or_its_keys() {
    let gateway = Gateway::start().await;
    let (owner, other) = (gateway.tools(&secret("write")), gateway.tools(&secret("admin")));
    let id = gateway.install.create("Mine", &[]);
    let claimed = owner.call("claim", json!({ "id": id })).await.unwrap();
    assert_eq!(claimed["card"]["metadata"]["claim"]["ownerId"], "write");
    owner.call("heartbeat", json!({ "id": id })).await.unwrap();
    assert!(
        other
            .call("comment", json!({ "id": id, "body": "B" }))
            .await
            .unwrap_err()
            .contains("claimed by write")
    );
    assert!(
        other
            .call("complete", json!({ "id": id, "token": "***" }))
            .await
            .unwrap_err()
            .contains("masked")
    );

    let proof = other
        .call(
            "proof",
            json!({ "id": id, "artifactPath": "out.txt", "token": claimed["token"] }),
        )
        .await
        .unwrap();
    assert_eq!(proof["proofId"], proof["card"]["metadata"]["proof"][0]["id"]);
    assert_eq!(proof["card"]["metadata"]["artifacts"][0]["path"], "out.txt");
    assert_eq!(
        other.call("reclaim", json!({ "id": id })).await.unwrap()["card"]["status"],
        "ready"
    );
}

#[tokio::test]
async fn the_list_is_brief_filtered_and_says_what_it_leaves_out() {
    let gateway = Gateway::start().await;
    let tools = gateway.tools(&secret("write"));
    let create = async |fields| tools.call("create", fields).await.unwrap()["card"]["id"].take();
    let parent = create(json!({ "title": "Parent", "agentId": "ada", "tenant": "eu" })).await;
    let child = create(json!({ "title": "Child", "agentId": "ada", "parents": [parent] })).await;

    let first = tools
        .call("list", json!({ "agentId": "ada", "limit": 1 }))
        .await
        .unwrap();
    assert_eq!(
        (&first["total"], &first["cards"][0]["children"]),
        (&json!(2), &json!([child]))
    );
    let second = tools
        .call("list", json!({ "agentId": "ada", "cursor": first["nextCursor"] }))
        .await
        .unwrap();
    assert_eq!(
        (&second["nextCursor"], &second["cards"][0]["parents"]),
        (&Value::Null, &json!([parent]))
    );
    assert_eq!(tools.call("list", json!({ "tenant": "eu" })).await.unwrap()["total"], 1);
}

#[tokio::test]
async fn stdio_needs_no_server_and_ends_with_its_input() {
    let install = Install::new();
    let id = install.create("Alone", &[]);
    let mut agent = stdio(&install, "ada").await;
    agent.type_line(&tool_call("claim", json!({ "id": id }))).await;
    assert_eq!(agent.exit().await, Some(0));
    assert!(
        agent.output().lines().all(|line| line.starts_with(r#"{"jsonrpc""#)),
        "{}",
        agent.output()
    );
    assert_eq!(install.card(&id)["metadata"]["claim"]["ownerId"], "ada");
    assert_eq!(install.ok(&["mcp"]), "");
}

#[tokio::test]
async fn of_a_hundred_racing_claims_from_five_processes_one_wins() {
    let gateway = Gateway::start().await;
    let id = gateway.install.create("Contested", &[]);
    let agents = join_all(["a", "b", "c", "d"].map(|name| stdio(&gateway.install, name))).await;
    let rpc = gateway.rpc("write").await;

    let by_rpc = (0..20).map(|number| rpc.call("cards.claim", json!({ "id": id, "ownerId": format!("r{number}") })));
    let by_stdio = agents.into_iter().map(async |mut agent| {
        let call = |number| tool_call("claim", json!({ "id": id })).replace("\"id\":1,", &format!("\"id\":{number},"));
        agent.type_line(&(2..22).map(call).collect::<Vec<_>>().join("\n")).await;
        agent.printed("\"id\":21,").await;
        agent.exit().await;
        agent
            .output()
            .lines()
            .skip(1)
            .map(|line| tool_outcome(&serde_json::from_str(line).unwrap()))
            .collect::<Vec<_>>()
    });
    let (by_rpc, by_stdio) = tokio::join!(join_all(by_rpc), join_all(by_stdio));
    let by_rpc = by_rpc
        .into_iter()
        .map(|outcome| outcome.map_err(|failure| failure.message));
    let (won, lost): (Vec<_>, Vec<_>) = by_rpc.chain(by_stdio.into_iter().flatten()).partition(Result::is_ok);
    assert_eq!((won.len(), lost.len()), (1, 99));
    assert!(
        lost.iter()
            .all(|outcome| outcome.as_ref().unwrap_err().contains("has it")),
        "{lost:?}"
    );
    assert_eq!(
        gateway.install.card(&id)["metadata"]["claim"],
        won[0].as_ref().unwrap()["card"]["metadata"]["claim"]
    );
}
