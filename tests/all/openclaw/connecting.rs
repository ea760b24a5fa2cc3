//! Getting in, and what becomes of an agent that cannot work.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tokio::net::TcpSocket;

use super::rig::{Rig, TOKEN, add_agent, guarded_gateway, ready_card, say, settled};
use crate::support::agent::assert_holds;
use crate::support::gateway::Gateway;
use crate::support::install::Install;
use crate::support::openclaw::{Ending, State};

/// Dispatches two cards. Returns why the first failed, given that the agent is then held and the second is untouched.
async fn held_because(ours: &Gateway) -> String {
    let (first, second) = (ready_card(ours).await, ready_card(ours).await);
    let waiting = ours.install.card(&second);
    let report = ours.rpc("write").await.ok("cards.dispatch", json!({})).await;
    assert_eq!(settled(ours, &first).await["status"], "blocked");
    assert_holds(say(ours, "dispatch").await, "held");
    assert_eq!(ours.install.card(&second), waiting);
    assert!(!ours.server.output().contains(TOKEN));
    report["startFailures"][0]["error"].as_str().unwrap().to_owned()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unpaired_device_is_told_how_to_pair_and_works_once_approved() {
    let claw = guarded_gateway().await;
    claw.with(|state| state.wants_pairing = true);
    let mut rig = Rig::with(claw, "").await;
    assert_holds(held_because(&rig.ours).await, "`openclaw devices approve 5e1f-77`");

    rig.claw.with(|state| state.wants_pairing = false);
    rig.ours.server.terminate().await;
    rig.ours.restart().await;
    rig.say("resume").await;
    rig.say("dispatch").await;
    rig.claw.run(0).await;
    assert_eq!(rig.claw.with(|state| state.devices.len()), 1);
    let key = rig.ours.install.root().join("board.db.device-key");
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_mistake_in_the_set_up_holds_the_agent_and_names_its_fix() {
    type Mistake = fn(&mut State);
    let mistakes: [(Mistake, &str, &str); 5] = [
        (|state| state.token = Some("another".into()), "", "refused the token"),
        (|state| state.grants_scopes = false, "", "did not grant operator.read"),
        (
            |state| state.agents = vec!["work", "home"],
            "",
            "Set `agent_id` to one of: work, home",
        ),
        (|state| state.down = true, "", "No OpenClaw Gateway answers"),
        (|_| {}, "model = 'elsewhere/one'", "Write `model` as provider/model"),
    ];
    for (mistake, settings, fix) in mistakes {
        let claw = guarded_gateway().await;
        claw.with(mistake);
        assert_holds(held_because(&Rig::with(claw, settings).await.ours).await, fix);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_token_or_gateway_holds_the_agent() {
    // Bound and not listening, so that the port is ours and refuses.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    for (scheme, token, fix) in [
        ("ws", TOKEN, "Start it"),
        ("wss", TOKEN, "Start it"),
        ("ws", " ", "(CLAW_TOKEN) is not set"),
    ] {
        let mut install = Install::new();
        add_agent(
            &mut install,
            "main",
            &format!("{scheme}://{}", closed.local_addr().unwrap()),
            "",
        );
        install.set_env("CLAW_TOKEN", token);
        assert_holds(held_because(&Gateway::on(install).await).await, fix);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_provider_that_refuses_the_key_holds_the_agent() {
    let rig = Rig::new().await;
    let (id, run) = rig.dispatch().await;
    let next = ready_card(&rig.ours).await;
    let refusal = "scripted/one request failed (authentication failed, HTTP 401).";
    rig.claw.with(|state| state.end(&run, Ending::Failed(refusal)));
    rig.settled(&id).await;
    assert_holds(rig.say("dispatch").await, "Check the model provider's key");
    assert_eq!(rig.ours.install.card(&next)["status"], "ready");
}

#[test]
fn an_address_that_holds_the_token_is_refused_without_repeating_it() {
    let mut install = Install::new();
    add_agent(&mut install, "main", &format!("ws://127.0.0.1:1/?token={TOKEN}"), "");
    let refusal = install.run(&["list"]).failure();
    assert_holds(&refusal, "agents.main.url");
    assert!(!refusal.contains(TOKEN));
}
