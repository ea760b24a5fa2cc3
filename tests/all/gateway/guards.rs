//! Who gets through the door, and how many.

use reqwest::StatusCode;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::connect_async;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use workboard::protocol::{ClientError, Connect};

use super::wire::{Wire, request};
use crate::support::gateway::{Gateway, http, secret};
use crate::support::install::Install;
use crate::support::process::PATIENCE;

async fn with_settings(settings: &str) -> Gateway {
    let install = Install::new();
    install.configure(&format!("[gateway]\nlisten = \"127.0.0.1:0\"\n{settings}"));
    Gateway::on(install).await
}

async fn status(gateway: &Gateway, path: &str, headers: &[(&str, &str)]) -> StatusCode {
    let request = headers
        .iter()
        .fold(http().get(gateway.url(path)), |request, (name, value)| {
            request.header(*name, *value)
        });
    request.send().await.unwrap().status()
}

async fn refusal(gateway: &Gateway, connect: &Connect) -> String {
    let Err(ClientError::Refused(failure)) = gateway.connect(connect).await else {
        panic!("it was not refused")
    };
    failure.detail("code").unwrap().to_owned()
}

#[tokio::test]
async fn only_the_health_check_needs_no_token() {
    let gateway = Gateway::start().await;
    assert_eq!(status(&gateway, "/healthz", &[]).await, 200);
    assert_eq!(status(&gateway, "/metrics", &[]).await, 401);
    assert_eq!(status(&gateway, "/mcp", &[]).await, 401);
    assert_eq!(
        status(
            &gateway,
            "/metrics",
            &[("authorization", &format!("Bearer {}", secret("worker")))]
        )
        .await,
        403
    );
    assert_eq!(
        refusal(&gateway, &Connect::operator(None, &[])).await,
        "AUTH_TOKEN_MISSING"
    );
    let older = Connect {
        min_protocol: 3,
        max_protocol: 3,
        ..Connect::operator(Some(&secret("read")), &[])
    };
    assert_eq!(refusal(&gateway, &older).await, "PROTOCOL_MISMATCH");

    let mut early = Wire::open(&gateway).await;
    assert_eq!(
        early
            .exchange(request("workboard.cards.list", json!({})))
            .await
            .unwrap()["ok"],
        false
    );
    assert_eq!(early.response().await, Err(Some(1008)));
}

#[tokio::test]
async fn wrong_tokens_are_limited_and_a_right_one_never_is() {
    let gateway = Gateway::start().await;
    let wrong = Connect::operator(Some("not-the-token"), &["operator.read"]);
    let mut answered = 0;
    while refusal(&gateway, &wrong).await == "AUTH_TOKEN_MISMATCH" {
        answered += 1;
        assert!(answered < 20, "the limit never came");
    }
    assert!(answered >= 10);
    // One attempt comes back every six seconds, so on a slow machine either request could get it.
    let guess = async || status(&gateway, "/mcp", &[("authorization", "Bearer not-the-token")]).await;
    assert!([guess().await, guess().await].contains(&StatusCode::TOO_MANY_REQUESTS));

    gateway.rpc("read").await.ok("cards.list", json!({})).await;
    gateway.tools(&secret("read")).call("list", json!({})).await.unwrap();
    assert!(!gateway.server.output().contains("not-the-token"));
}

#[tokio::test]
async fn other_sites_are_refused_by_host_and_by_origin() {
    let gateway = with_settings("hosts = [\"Board.example\"]").await;
    let port = gateway.address.port();
    for host in [&format!("localhost:{port}"), "LOCALHOST", "[::1]:1", "board.example"] {
        assert_eq!(status(&gateway, "/healthz", &[("host", host)]).await, 200, "{host}");
    }
    for host in [
        "other.example",
        "localhost.other.example",
        "127.0.0.1.other.example",
        "192.0.2.1",
    ] {
        assert_eq!(status(&gateway, "/healthz", &[("host", host)]).await, 403, "{host}");
    }
    let own = gateway.url("");
    let foreign = [
        "https://other.example",
        "null",
        "http://127.0.0.1:1",
        "http://board.example:8080",
        "",
    ];
    let origins = [
        (&*own, true),
        ("https://board.example", true),
        ("https://board.example:8443", true),
    ]
    .into_iter()
    .chain(foreign.map(|origin| (origin, false)));
    for (origin, accepted) in origins {
        assert_eq!(
            status(&gateway, "/mcp", &[("origin", origin)]).await,
            if accepted { 401 } else { 403 },
            "{origin}"
        );
        let mut upgrade = gateway.socket_url().into_client_request().unwrap();
        upgrade.headers_mut().insert("origin", origin.parse().unwrap());
        assert_eq!(connect_async(upgrade).await.is_ok(), accepted, "{origin}");
    }
}

#[tokio::test]
async fn at_the_limit_on_connections_strangers_make_way_and_clients_do_not() {
    let gateway = with_settings("max_connections = 2").await;
    let first = gateway.rpc("read").await;
    let mut stranger = Wire::open(&gateway).await;
    let second = Wire::connected(&gateway).await;
    assert_eq!(stranger.response().await, Err(None));

    let (mut third, mut answer) = (TcpStream::connect(gateway.address).await.unwrap(), String::new());
    timeout(PATIENCE, third.read_to_string(&mut answer))
        .await
        .unwrap()
        .unwrap();
    assert!(
        answer.starts_with("HTTP/1.1 503") && answer.contains("max_connections"),
        "{answer}"
    );
    first.ok("cards.list", json!({})).await;

    drop(second);
    let seated = async {
        while gateway
            .connect(&Connect::operator(Some(&secret("read")), &[]))
            .await
            .is_err()
        {}
    };
    timeout(PATIENCE, seated).await.expect("the seat was never freed");
}

#[tokio::test]
async fn a_worker_reports_while_clients_hold_every_connection() {
    let install = Install::new();
    install.add_agent("builder", "");
    install.configure("[gateway]\nlisten = '127.0.0.1:0'\nmax_connections = 1");
    let gateway = Gateway::on(install).await;
    let card = gateway.install.scripted(&["complete Reported."], &[]);
    let mut only = gateway.rpc("write").await;
    only.say(&format!("/workboard start {card}")).await;
    gateway.install.reaches(&card, "done").await;
}

#[tokio::test]
async fn metrics_count_cards_and_requests_by_outcome() {
    let gateway = Gateway::start().await;
    let mut rpc = gateway.rpc("write").await;
    rpc.create(json!({ "title": "Counted", "boardId": "shop" })).await;
    let untitled = rpc.call("cards.create", json!({})).await.unwrap_err();
    assert!(untitled.message.contains("title"), "{untitled}");
    rpc.say("/workboard list").await;
    let missing = gateway
        .tools(&secret("read"))
        .call("read", json!({ "id": "none" }))
        .await;
    assert_eq!(missing.unwrap_err(), "Card not found: none");
    let response = http()
        .get(gateway.url("/metrics"))
        .bearer_auth(secret("read"))
        .send()
        .await
        .unwrap();
    let metrics = response.text().await.unwrap();
    for line in [
        r#"workboard_cards{board="shop",status="todo"} 1"#,
        "workboard_workers_running 0",
        r#"workboard_requests_total{surface="rpc",name="workboard.cards.create",outcome="done"} 1"#,
        r#"workboard_requests_total{surface="rpc",name="workboard.cards.create",outcome="invalid"} 1"#,
        r#"workboard_requests_total{surface="chat",name="list",outcome="done"} 1"#,
        r#"workboard_requests_total{surface="mcp",name="workboard_read",outcome="not_found"} 1"#,
        r#"workboard_request_seconds_bucket{surface="rpc",le="+Inf"} 2"#,
    ] {
        assert!(
            metrics.lines().any(|printed| printed == line),
            "no {line} in\n{metrics}"
        );
    }
}

#[tokio::test]
async fn a_port_that_is_taken_is_an_error_that_names_the_setting() {
    let (taken, install) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Install::new());
    install.configure(&format!("[gateway]\nlisten = \"{}\"", taken.local_addr().unwrap()));
    assert!(install.run(&["serve"]).failure().contains("`listen` under [gateway]"));
}
