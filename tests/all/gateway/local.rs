//! The owner's other processes reaching a running `serve`.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::gateway::{Gateway, secret};
use crate::support::install::Install;

/// A card that the next pass makes ready.
fn due_card(install: &Install) -> String {
    let parent = install.create("Parent", &[]);
    install.chat(&[
        &format!("create Child --after {parent}"),
        &format!("move {parent} --status done"),
    ]);
    install.cards()[0]["id"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn dispatch_finds_the_server_through_a_private_file_that_a_crash_does_not_leave_live() {
    let mut gateway = Gateway::start().await;
    let file = gateway.install.root().join("board.db.gateway");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(
        gateway.install.ok(&["dispatch", "--max-starts", "1"]),
        "dispatch complete: started=0 failures=0\n"
    );

    gateway.server.kill().await;
    // Whatever has the port now would never answer.
    let _successor = std::net::TcpListener::bind(gateway.address);
    due_card(&gateway.install);
    assert_eq!(
        gateway.install.ok(&["dispatch"]),
        "gateway unavailable; data dispatch only: promoted=1 blocked=0\n"
    );
    assert_eq!(gateway.install.json(&["dispatch"])["gatewayUnavailable"], true);

    gateway.install.serve().await.terminate().await;
    assert!(!file.exists());
}

#[tokio::test]
async fn a_named_gateway_is_never_replaced_by_the_local_board() {
    let (mut gateway, mut elsewhere) = (Gateway::start().await, Install::new());
    let (url, waiting) = (gateway.socket_url(), due_card(&gateway.install));
    assert!(
        gateway
            .install
            .run(&["dispatch", "--url", &url])
            .failure()
            .contains("--token")
    );
    assert!(
        gateway
            .install
            .run(&["dispatch", "--token", "wrong"])
            .failure()
            .contains("not valid")
    );
    assert!(
        gateway
            .install
            .run(&["dispatch", "--token", &secret("read")])
            .failure()
            .contains("operator.write")
    );
    assert!(
        gateway
            .install
            .run(&["dispatch", "--url", &format!("{url}/?token=x")])
            .stderr
            .contains("address alone")
    );
    assert_eq!(gateway.install.run(&["dispatch", "--url", "127.0.0.1:1"]).code, Some(2));
    assert_eq!(gateway.install.card(&waiting)["status"], "todo");

    elsewhere.set_env("WORKBOARD_URL", &url);
    elsewhere.set_env("WORKBOARD_TOKEN", &secret("write"));
    assert_eq!(elsewhere.json(&["dispatch", "--board", "other"])["promoted"], json!([]));
    assert_eq!(elsewhere.json(&["dispatch"])["promoted"][0]["id"], waiting);

    gateway.server.terminate().await;
    let _silent = std::net::TcpListener::bind(gateway.address).unwrap();
    assert!(
        elsewhere
            .run(&["dispatch", "--timeout", "50"])
            .failure()
            .contains("did not answer")
    );
    assert!(!elsewhere.database().exists());
}

#[tokio::test]
async fn terminal_chat_hands_the_server_what_only_the_dispatcher_can_do() {
    let gateway = Gateway::start().await;
    let waiting = due_card(&gateway.install);
    let refusal = gateway
        .install
        .run_with_input(&["chat", "--as", "reader"], "dispatch")
        .success();
    assert!(refusal.contains("or a writer"), "{refusal}");
    assert_eq!(gateway.install.card(&waiting)["status"], "todo");

    assert!(gateway.install.chat(&["dispatch"]).contains("Child"));
    let card = gateway.install.card(&waiting);
    assert_eq!(card["status"], "ready");
    assert_eq!(
        card["events"].as_array().unwrap().last().unwrap()["actor"]["id"],
        "client:local"
    );
}

#[tokio::test]
async fn the_cli_the_terminal_and_rpc_all_start_and_stop_the_servers_workers() {
    let install = Install::new();
    // A worker keeps its slot until its process has ended, which may be after its card has moved on.
    install.add_agent("builder", "slots = 3");
    let gateway = Gateway::on(install).await;
    let install = &gateway.install;

    let by_cli = install.scripted(&["complete Done"], &[]);
    assert_eq!(install.ok(&["dispatch"]), "dispatch complete: started=1 failures=0\n");
    install.reaches(&by_cli, "done").await;

    let by_chat = install.scripted(&[&install.gate("never")], &[]);
    install.chat(&[&format!("start {by_chat}")]);
    install.recorded("prompt", &by_chat).await;
    assert_eq!(
        install.card(&by_chat)["status"],
        "running",
        "the worker ended with the terminal"
    );
    install.chat(&[&format!("stop {by_chat}")]);
    assert_eq!(install.card(&by_chat)["status"], "blocked");

    let by_rpc = install.scripted(&["complete Done"], &[]);
    let started = gateway
        .rpc("write")
        .await
        .ok("cards.start", json!({ "id": by_rpc }))
        .await;
    assert_eq!(
        (&started["cardId"], &started["card"]["id"]),
        (&json!(by_rpc), &json!(by_rpc))
    );
    assert_eq!(
        install.reaches(&by_rpc, "done").await["metadata"]["attempts"][0]["runId"],
        started["runId"]
    );
}

#[tokio::test]
async fn the_token_lies_beside_the_real_database_and_not_a_link_to_it() {
    let (mut install, real) = (Install::new(), Install::new());
    real.create("There", &[]);
    let link = install.root().join("link.db");
    std::os::unix::fs::symlink(real.database(), &link).unwrap();
    install.set_env("WORKBOARD_DB", link.to_str().unwrap());
    let _server = install.serve().await;
    assert!(!link.with_added_extension("gateway").exists());
    assert!(real.ok(&["dispatch"]).starts_with("dispatch complete"));
}
