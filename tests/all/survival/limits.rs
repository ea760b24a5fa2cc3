//! Input far past each limit, to a process that may not use as much memory as the input has bytes.
//!
//! Where the input has no end, a refusal shows that it was not read to one. The edges of the limits are tested with
//! the parts that have them.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::agent::eventually;
use crate::support::gateway::{Gateway, mcp_request, secret, tool_call};
use crate::support::install::Install;
use crate::support::process::PATIENCE;

const MEMORY: u64 = 96 << 20;
const TOO_MUCH: u64 = MEMORY + (8 << 20);

fn capped() -> Install {
    let mut install = Install::new();
    install.run_under(&["prlimit", &format!("--data={MEMORY}"), "--core=0"]);
    // Stacks count, and there would be one for each core.
    install.set_env("TOKIO_WORKER_THREADS", "2");
    install
}

/// The exit status and all that is printed by a command that is given `before`, too much of `filler`, and `after`.
fn overfeed(install: &Install, args: &[&str], before: &str, filler: u8, after: &str) -> (Option<i32>, String) {
    let mut command = install.command(args);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = Read::chain(before.as_bytes(), io::repeat(filler).take(TOO_MUCH)).chain(after.as_bytes());
    // It may refuse without reading it all.
    _ = io::copy(&mut input, &mut child.stdin.take().unwrap());
    let output = child.wait_with_output().unwrap();
    (
        output.status.code(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[track_caller]
fn assert_brief(refusal: &str, words: &str) {
    assert!(
        refusal.contains(words) && refusal.len() < 1000,
        "no brief {words:?} in: {refusal:.1000}"
    );
}

#[test]
fn a_piped_message() {
    let install = capped();
    let (code, said) = overfeed(&install, &["chat"], "create ", b'a', "\ncreate Next\n");
    assert_eq!(code, Some(0), "{said}");
    assert_brief(&said, "over 64 KiB");
    assert_eq!(
        install.cards().iter().map(|card| &card["title"]).collect::<Vec<_>>(),
        ["Next"]
    );
}

#[test]
fn a_config_file() {
    let install = capped();
    assert_brief(
        &install.run(&["list", "--config", "/dev/zero"]).failure(),
        "at most 1 MiB",
    );
    for nested in ["a = ".to_owned() + &"[".repeat(200_000), "a.".repeat(100_000) + "a = 1"] {
        fs::write(install.config(), nested).unwrap();
        assert_brief(&install.run(&["list"]).failure(), "config.toml, line 1");
    }
}

#[test]
fn arguments() {
    // Linux passes no longer argument.
    let (install, long, many) = (
        capped(),
        "a".repeat(130_000),
        Vec::from_iter((0..20_000).map(|n| n.to_string())),
    );
    let cases: [(&[&str], _); 7] = [
        (&["create", &long], "title"),
        (&["create", "A", "--notes", &long], "notes"),
        (&["create", "A", "--labels", &many.join(",")], "labels"),
        (&["create", "A", "--agent", &long], "agent"),
        (&["create", "A", "--status", &long], "status"),
        (&["list", "--board", &long], "board"),
        (&["show", &long], "card"),
    ];
    for (args, field) in cases {
        let refused = install.run(args);
        assert!(matches!(refused.code, Some(1 | 2)), "{field}: {:?}", refused.code);
        // For bad usage, the parser repeats the argument.
        assert_brief(
            &refused
                .stderr
                .to_lowercase()
                .replace(if refused.code == Some(2) { &long } else { "\0" }, ""),
            field,
        );
    }
    assert_eq!(install.cards(), [Value::Null; 0]);
}

#[test]
fn an_import() {
    let install = capped();
    assert_brief(&install.run(&["import", "/dev/zero"]).failure(), "neither");
    let (code, said) = overfeed(
        &install,
        &["import", "-"],
        r#"{"cards":[{"title":"A","metadata":"#,
        b'[',
        "",
    );
    assert_eq!(code, Some(1), "{said}");
    assert_brief(&said, "recursion limit");
    assert_eq!(install.cards(), [Value::Null; 0]);
}

#[test]
fn a_line_to_the_tools_on_standard_input() {
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let (code, said) = overfeed(
        &capped(),
        &["mcp"],
        &(mcp_request("initialize", hello) + "\n"),
        b'a',
        "\n",
    );
    assert!(code.is_some() && said.contains("serverInfo"), "{code:?}: {said}");
}

/// The first line of the answer to `head` and filler without end, if it arrives before the connection is reset.
async fn status_for_endless(gateway: &Gateway, head: &str) -> Option<String> {
    let (mut reading, mut writing) = TcpStream::connect(gateway.address).await.unwrap().into_split();
    let mut input = AsyncReadExt::chain(head.as_bytes(), tokio::io::repeat(b'a').take(TOO_MUCH));
    let mut answer = [0; 12];
    let exchange = async {
        tokio::join!(
            tokio::io::copy(&mut input, &mut writing),
            reading.read_exact(&mut answer)
        )
    };
    let (sent, read) = timeout(PATIENCE, exchange).await.unwrap();
    let cut = sent.expect_err(head).kind();
    assert!(
        matches!(cut, ErrorKind::BrokenPipe | ErrorKind::ConnectionReset),
        "{cut}: {head}"
    );
    _ = writing.shutdown().await;
    read.ok().map(|_| String::from_utf8_lossy(&answer[9..]).into_owned())
}

#[tokio::test]
async fn requests_without_end() {
    let gateway = Gateway::on(capped()).await;
    let post = |path: &str, kind: &str, token: &str| {
        format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\nAuthorization: Bearer {token}\r\n\
             Content-Type: application/{kind}\r\nContent-Length: {}\r\n\r\n",
            1_u64 << 40
        )
    };
    let cases = [
        (post("/mcp", "json", &secret("write")), "413"),
        (post("/mcp", "json", "wrong"), "401"),
        (post("/workboard/sign-in", "x-www-form-urlencoded", ""), "413"),
        (
            "GET /workboard HTTP/1.1\r\nHost: localhost\r\nCookie: ".to_owned(),
            "431",
        ),
        ("GET /workboard?search=".to_owned(), "431"),
    ];
    for (head, status) in cases {
        assert_eq!(
            status_for_endless(&gateway, &head).await.as_deref().unwrap_or(status),
            status,
            "{head}"
        );
    }
    gateway
        .rpc("write")
        .await
        .create(json!({ "title": "Still here" }))
        .await;
}

#[tokio::test]
async fn fields_as_long_as_a_request_may_be() {
    let gateway = Gateway::on(capped()).await;
    let (rpc, tools) = (gateway.rpc("write").await, gateway.tools(&secret("write")));
    let id = rpc.create(json!({ "title": "Subject" })).await;
    let (long, many) = (
        json!("é".repeat(500_000)),
        Value::from_iter((0..10_000).map(|n| n.to_string())),
    );
    let cases = [
        ("cards.create", "title", &long),
        ("cards.create", "notes", &long),
        ("cards.create", "agentId", &long),
        ("cards.create", "status", &long),
        ("cards.create", "boardId", &long),
        ("cards.create", "position", &long),
        ("cards.create", "labels", &many),
        ("cards.create", "parents", &many),
        ("cards.bulk", "ids", &many),
        ("cards.comment", "body", &long),
        ("cards.comment", "id", &long),
        ("cards.complete", "summary", &long),
        (
            "cards.complete",
            "artifacts",
            &Value::from_iter(vec![json!({ "path": "a" }); 5000]),
        ),
        (
            "cards.decompose",
            "children",
            &Value::from_iter(vec![json!({ "title": "a" }); 5000]),
        ),
        ("cards.attachments.add", "contentBase64", &json!("AAAA".repeat(250_000))),
        ("cards.list", "cursor", &long),
    ];
    for (method, field, value) in cases {
        let mut params = json!({ "id": id, "title": "A", "body": "B", "fileName": "a", "archived": true });
        params[field] = value.clone();
        assert_brief(&rpc.call(method, params).await.expect_err(field).message, field);
    }
    assert_brief(
        &tools.call("create", json!({ "title": long })).await.unwrap_err(),
        "title",
    );
    assert_eq!(gateway.install.cards().len(), 1);
    assert_eq!(gateway.install.card(&id)["events"].as_array().unwrap().len(), 1);
}

/// Parsed, each of these values takes a hundred times the room that it took as text.
#[tokio::test]
async fn requests_of_many_small_values() {
    let gateway = Gateway::on(capped()).await;
    let rpc = gateway.rpc("read").await;
    let crowd = serde_json::value::RawValue::from_string(format!(r#"{{"a":[{}0]}}"#, r#"{"":0},"#.repeat(290_000)));
    let crowd = crowd.unwrap();
    assert_brief(
        &rpc.client
            .call("workboard.cards.list", &crowd)
            .await
            .unwrap_err()
            .to_string(),
        "values",
    );
    let call = tool_call("list", json!(0)).replace(":0", &format!(":{crowd}"));
    assert_eq!(gateway.tools(&secret("read")).post(call).await.unwrap().status(), 413);
    rpc.ok("cards.list", json!({})).await;
}

#[tokio::test]
async fn workers_that_flood_their_output() {
    let install = capped();
    install.configure("[dispatch]\nstop_grace_seconds = 1");
    install.add_agent("builder", "");
    let gateway = Gateway::on(install).await;
    let (install, rpc) = (&gateway.install, gateway.rpc("write").await);
    let into = |stream: u8, source: &str| format!("run {source} > /proc/$PPID/fd/{stream}");
    let hang = install.gate("never");
    let update = r#"{"jsonrpc":"2.0","method":"session/update","params":{}}"#;
    let cases = [
        (into(2, &format!("head -c {TOO_MUCH} /dev/zero")), "done", "Finished."),
        (into(1, &format!("yes '{update}' | head -n 50000")), "done", "Finished."),
        (into(1, "cat /dev/zero"), "blocked", "more than 16 MiB"),
        (into(1, "yes '{}'"), "blocked", "does not read its input"),
    ];
    for (flood, status, words) in cases {
        let card = install.scripted(
            &[&flood, if status == "done" { "complete Finished." } else { &hang }],
            &[],
        );
        let started = rpc.client.call("workboard.cards.start", &json!({ "id": card })).await;
        assert!(started.is_ok(), "{flood}: {started:?}\n{}", gateway.server.output());
        let ended = eventually(&flood, || {
            assert!(!gateway.server.output().contains("memory allocation"), "{flood}");
            Some(install.card(&card)).filter(|card| card["status"] != "running")
        });
        let card = ended.await;
        assert!(
            card["status"] == status && card.to_string().contains(words),
            "{flood}: {card}"
        );
    }
}
