//! The owner's other processes reaching a running `serve`.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::gateway::{Gateway, secret};
use crate::support::install::Install;

/// A card that the next pass makes ready.
fn due_card(install: &Install) -> String {
    let parent = install.create("Parent", &[]);
    install.chat(&[&format!("create Child --after {parent}"), &format!("move {parent} --status done")]);
    install.cards()[0]["id"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn dispatch_finds_the_server_through_a_private_file_that_a_crash_does_not_leave_live() {
    let mut gateway = Gateway::start().await;
    let file = gateway.install.root().join("board.db.gateway");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(gateway.install.ok(&["dispatch", "--max-starts", "1"]), "dispatch complete: started=0 failures=0\n");

    gateway.server.kill().await;
    // Whatever has the port now would never answer.
    let _successor = std::net::TcpListener::bind(gateway.address);
    due_card(&gateway.install);
    assert_eq!(gateway.install.ok(&["dispatch"]), "gateway unavailable; data dispatch only: promoted=1 blocked=0\n");
    assert_eq!(gateway.install.json(&["dispatch"])["gatewayUnavailable"], true);

    gateway.install.serve().await.terminate().await;
    assert!(!file.exists());
}

#[tokio::test]
async fn a_named_gateway_is_never_replaced_by_the_local_board() {
    let (mut gateway, mut elsewhere) = (Gateway::start().await, Install::new());
    let (url, waiting) = (gateway.socket_url(), due_card(&gateway.install));
    assert!(gateway.install.run(&["dispatch", "--url", &url]).failure().contains("--token"));
    assert!(gateway.install.run(&["dispatch", "--token", "wrong"]).failure().contains("not valid"));
    assert!(gateway.install.run(&["dispatch", "--token", &secret("read")]).failure().contains("operator.write"));
    assert_eq!(gateway.install.run(&["dispatch", "--url", "127.0.0.1:1"]).code, Some(2));
    assert_eq!(gateway.install.card(&waiting)["status"], "todo");

    elsewhere.set_env("WORKBOARD_URL", &url);
    elsewhere.set_env("WORKBOARD_TOKEN", &secret("write"));
    assert_eq!(elsewhere.json(&["dispatch", "--board", "other"])["promoted"], json!([]));
    assert_eq!(elsewhere.json(&["dispatch"])["promoted"][0]["id"], waiting);

    gateway.server.terminate().await;
    let _silent = std::net::TcpListener::bind(gateway.address).unwrap();
    assert!(elsewhere.run(&["dispatch", "--timeout", "50"]).failure().contains("did not answer"));
    assert!(!elsewhere.database().exists());
}

#[tokio::test]
async fn terminal_chat_hands_the_server_what_only_the_dispatcher_can_do() {
    let gateway = Gateway::start().await;
    let waiting = due_card(&gateway.install);
    let refusal = gateway.install.run_with_input(&["chat", "--as", "reader"], "dispatch").success();
    assert!(refusal.contains("operator.write"), "{refusal}");
    assert_eq!(gateway.install.card(&waiting)["status"], "todo");

    assert!(gateway.install.chat(&["dispatch"]).contains("Child"));
    let card = gateway.install.card(&waiting);
    assert_eq!(card["status"], "ready");
    assert_eq!(card["events"].as_array().unwrap().last().unwrap()["actor"]["id"], "client:local");
}
