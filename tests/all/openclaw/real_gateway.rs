//! The real OpenClaw Gateway, with a scripted model on loopback. See `docs/testing.md`.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use workboard::auth::Policy;
use workboard::dispatch::{Dispatcher, Settings};
use workboard::model::{BoardId, ClaimKey, SessionState, new_id};
use workboard::protocol::{Connect, Opening};
use workboard::store::Store;

use super::rig::{add_agent, ready_card, say, settled};
use crate::support::agent::{assert_holds, eventually, is_alive, last_attempt};
use crate::support::gateway::{Gateway, secret};
use crate::support::install::Install;
use crate::support::model::{Model, Turn};
use crate::support::process::Process;

/// A test cannot set its own environment, so the token is a value that Cargo has put there.
const TOKEN_ENV: &str = "CARGO_MANIFEST_DIR";
const TOKEN: &str = env!("CARGO_MANIFEST_DIR");

/// As `docs/openclaw.md` sets it up, and with all that would go online switched off.
fn configure(home: &Path, port: u16, model: &Model, ours: &Gateway) {
    let price = json!({ "input": 100, "output": 1000, "cacheRead": 0, "cacheWrite": 0 });
    let models = ["one", "two"].map(|id| json!({ "id": id, "name": id, "cost": price }));
    let address = format!("{}/v1", model.url);
    let provider = json!({ "baseUrl": address, "apiKey": "unused", "api": "openai-completions", "models": models });
    let bearer = json!({ "Authorization": format!("Bearer {}", secret("worker")) });
    let tools = json!({ "transport": "streamable-http", "url": ours.url("/mcp"), "headers": bearer });
    let defaults =
        json!({ "model": { "primary": "scripted/one" }, "heartbeat": { "every": "0m" }, "skipBootstrap": true });
    let config = json!({
        "gateway": { "mode": "local", "bind": "loopback", "port": port, "auth": { "mode": "token", "token": TOKEN } },
        "update": { "checkOnStart": false },
        "telemetry": { "enabled": false },
        "discovery": { "mdns": { "mode": "off" } },
        "logging": { "file": home.join("openclaw.log") },
        "models": { "catalogRefresh": { "enabled": false }, "providers": { "scripted": provider } },
        "agents": { "defaults": defaults },
        "plugins": { "entries": { "workboard": { "enabled": false } } },
        "mcp": { "servers": { "workboard": tools } },
    });
    fs::write(home.join("openclaw.json"), config.to_string()).unwrap();
}

async fn start(home: &Path) -> Process {
    let mut command = Command::new("openclaw");
    command
        .args(["gateway", "run"])
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command.envs(["HOME", "TMPDIR", "OPENCLAW_STATE_DIR"].map(|name| (name, home)));
    let switches = [
        "OPENCLAW_NO_AUTO_UPDATE",
        "DO_NOT_TRACK",
        "OPENCLAW_DISABLE_BONJOUR",
        "OPENCLAW_NO_RESPAWN",
    ];
    command.envs(switches.map(|name| (name, "1")));
    let gateway = Process::spawn(command);
    gateway.printed("[gateway] ready").await;
    gateway
}

/// What a person does in OpenClaw itself.
async fn by_hand(url: &str, method: &str, params: Value) -> Value {
    let connect = Connect::operator(Some(TOKEN), &["operator.read", "operator.write"]);
    let (client, ..) = Opening::open(url).await.unwrap().connect(&connect).await.unwrap();
    client.call(method, &params).await.unwrap()
}

async fn dispatch(ours: &Gateway, model: &Model, turns: &[Turn]) -> String {
    model.follow(turns);
    let id = ready_card(ours).await;
    let report = ours.rpc("write").await.ok("cards.dispatch", json!({})).await;
    assert_eq!(report["started"][0]["cardId"], id, "{report:#}");
    id
}

/// A command that writes its process id to `file`, and lasts as long as that file does.
fn hang(file: &Path) -> Turn {
    Turn::Shell(format!(
        "echo $$ > {0}; while [ -e {0} ]; do sleep 1; done",
        file.display()
    ))
}

async fn hanging(file: &Path) -> Value {
    eventually("the agent runs its command", || {
        fs::read_to_string(file).ok()?.parse().ok()
    })
    .await
}

/// One test, since a Gateway takes a gigabyte and many seconds to start.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs openclaw on PATH"]
async fn openclaw_finishes_stops_crashes_is_followed_and_is_held_without_credit() {
    let (mut install, model) = (Install::new(), Model::start().await);
    let (home, shop) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (home, shop, url) = (home.path(), shop.path(), format!("ws://127.0.0.1:{port}"));
    add_agent(
        &mut install,
        "main",
        &url,
        &format!("model = 'scripted/two'\nworkspace = {}", json!(shop)),
    );
    install.set_env("CLAW_TOKEN", TOKEN);
    let ours = Gateway::on(install).await;
    configure(home, port, &model, &ours);
    let mut gateway = start(home).await;

    finishes_a_card(&ours, &model, &url).await;
    assert_eq!(fs::read_to_string(shop.join("work.txt")).unwrap(), "done\n");
    assert_eq!(shop.read_dir().unwrap().count(), 1, "the Gateway left files of its own");

    let id = dispatch(
        &ours,
        &model,
        &[hang(&shop.join("first")), Turn::Complete("Second try".into())],
    )
    .await;
    let command = hanging(&shop.join("first")).await;
    say(&ours, &format!("stop {id}")).await;
    assert_eq!(last_attempt(&settled(&ours, &id).await)["status"], "stopped");
    eventually("the command ends", || (!is_alive(&command)).then_some(())).await;
    say(&ours, &format!("retry {id}")).await;
    assert_eq!(settled(&ours, &id).await["status"], "done");

    let id = dispatch(&ours, &model, &[hang(&shop.join("second"))]).await;
    hanging(&shop.join("second")).await;
    gateway.kill().await;
    fs::remove_file(shop.join("second")).unwrap();
    let mut gateway = start(home).await;
    assert_holds(&last_attempt(&settled(&ours, &id).await)["error"], "interrupted");

    follows_manual_work(&ours, &url).await;

    let id = dispatch(&ours, &model, &[Turn::NoCredit]).await;
    assert_holds(&last_attempt(&settled(&ours, &id).await)["error"], "Add credit");
    gateway.terminate().await;
}

async fn finishes_a_card(ours: &Gateway, model: &Model, url: &str) {
    let id = dispatch(
        ours,
        model,
        &[
            Turn::Shell("echo done > work.txt".into()),
            Turn::Complete("Fixed".into()),
        ],
    )
    .await;
    let card = settled(ours, &id).await;
    let log = say(ours, &format!("log {id}")).await;
    assert_eq!(
        json!([card["status"], card["metadata"]["automation"]["summary"]]),
        json!(["done", "Fixed"]),
        "{log}"
    );
    assert_eq!(
        (log.matches("> Exec").count(), log.matches("That is all.").count()),
        (1, 1),
        "{log}"
    );
    let attempt = last_attempt(&card);
    let facts = ["model", "inputTokens", "outputTokens"].map(|fact| &attempt[fact]);
    assert_eq!(json!(facts), json!(["scripted/two", 1500, 60]));
    assert!((attempt["costUsd"].as_f64().unwrap() - 0.21).abs() < 1e-6, "{attempt}");

    // The model is fed this copy after a provider's error, so the key must have come through whole.
    let stored = by_hand(url, "chat.history", json!({ "sessionKey": card["sessionKey"] }))
        .await
        .to_string();
    let key = stored.split("Claim key ").nth(1).unwrap().split('\\').next().unwrap();
    assert!(ClaimKey::resembles(key), "{key}");
}

async fn follows_manual_work(ours: &Gateway, url: &str) {
    let store = Store::open(&ours.install.database()).unwrap();
    let grant = store.gate(Policy::default()).system();
    let agents = json!({ "main": { "runtime": "openclaw", "url": url, "token_env": TOKEN_ENV } });
    let agents = serde_json::from_value(agents).unwrap();
    let dispatcher = Dispatcher::new(store, grant.clone(), Settings::default(), agents, None);
    let sessions = dispatcher.sessions();
    let write_in = |key: &str| {
        by_hand(
            url,
            "chat.send",
            json!({ "sessionKey": key, "message": "Tidy the docs", "idempotencyKey": new_id() }),
        )
    };

    let id = ours.install.create("By hand", &[]);
    let card = sessions.open(&grant, &id.parse().unwrap(), "main").await.unwrap();
    assert_eq!(sessions.state(&grant, &card).await.unwrap().state, SessionState::Idle);
    write_in(card.session().unwrap()).await;
    ours.install.reaches(&id, "review").await;
    assert!(
        sessions
            .list(&grant, "main")
            .await
            .unwrap()
            .iter()
            .any(|listed| listed.title == "By hand")
    );

    let run = write_in("agent:main:main").await;
    by_hand(url, "agent.wait", json!({ "runId": run["runId"], "timeoutMs": 30_000 })).await;
    let card = sessions
        .capture(&grant, "main", "agent:main:main", BoardId::default())
        .await
        .unwrap();
    assert_eq!(
        card.notes.unwrap(),
        "Last prompt:\nTidy the docs\n\nLatest reply:\nThat is all."
    );
    // A card in review holds up its agent's next dispatch.
    for id in [id.as_str(), card.id.as_str()] {
        ours.install.ok(&["move", id, "--status", "done"]);
    }
}
