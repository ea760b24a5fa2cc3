//! A card's way from dispatch to each of its endings.

use serde_json::json;

use super::rig::{Rig, TOKEN, add_agent, guarded_gateway, ready_card, say, settled};
use crate::support::agent::{assert_holds, last_attempt};
use crate::support::gateway::Gateway;
use crate::support::install::Install;
use crate::support::openclaw::Ending;

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_completes_its_card_and_the_attempt_is_accounted_for() {
    let rig = Rig::with(guarded_gateway().await, "model = 'scripted/two'\nmcp_server = 'wb'").await;
    let (id, run) = rig.dispatch().await;
    assert_eq!(run.session, format!("agent:main:subagent:workboard-default-{id}"));
    assert_holds(&run.prompt, "wb__workboard_complete");
    // The start of a prompt becomes the task's title, for all to read.
    assert!(run.prompt.find(run.line("Claim key ")) > Some(200));

    rig.claw.with(|state| {
        state.say(
            &run,
            &format!("Looking, with {} and {TOKEN}.", run.line("Claim key ")),
            0.25,
        );
        state.use_tool(&run, "Exec cargo test");
        state.say(&run, "It passes.", 0.125);
        state.use_tool(&run, "Complete");
    });
    rig.report(&run, "complete", json!({ "summary": "Fixed" }))
        .await
        .unwrap();
    rig.claw.with(|state| {
        state.say(&run, "All done.", 0.125);
        state.end(&run, Ending::Finished);
    });

    let card = rig.settled(&id).await;
    assert_eq!(
        (&card["status"], &card["sessionKey"]),
        (&json!("done"), &json!(run.session))
    );
    let attempt = last_attempt(&card);
    let facts = ["status", "engine", "model", "inputTokens", "outputTokens", "costUsd"].map(|fact| &attempt[fact]);
    assert_eq!(
        json!(facts),
        json!(["succeeded", "openclaw", "scripted/two", 300, 30, 0.5])
    );
    let log = rig.say(&format!("log {id}")).await;
    let lines = [
        "Looking, with [redacted] and [redacted].",
        "> Exec cargo test",
        "It passes.",
        "All done.",
    ];
    assert_eq!(lines.map(|line| log.matches(line).count()), [1; 4], "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_that_ends_without_reporting_leaves_its_last_words_for_review() {
    let rig = Rig::new().await;
    let (id, run) = rig.dispatch().await;
    rig.claw.with(|state| {
        state.say(&run, "I have no such tools.", 0.0);
        state.end(&run, Ending::Finished);
    });
    let card = rig.settled(&id).await;
    assert_eq!(card["status"], "review");
    assert_holds(&card["metadata"]["comments"], "I have no such tools.");
    assert_eq!(
        last_attempt(&card).get("costUsd"),
        None,
        "a model with no price is not free"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_ends_badly_blocks_its_card_with_the_cause() {
    let rig = Rig::new().await;
    let endings = [
        (Ending::Failed("provider internal error"), "provider internal error"),
        (Ending::TimedOut, "time limit"),
        (Ending::Aborted, "aborted on the Gateway"),
    ];
    for (ending, cause) in endings {
        let (id, run) = rig.dispatch().await;
        rig.claw.with(|state| state.end(&run, ending));
        let card = rig.settled(&id).await;
        assert_eq!(
            (&card["status"], card["metadata"].get("claim")),
            (&json!("blocked"), None)
        );
        assert_holds(&last_attempt(&card)["error"], cause);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn stop_aborts_the_run_and_a_retry_is_billed_apart() {
    let rig = Rig::new().await;
    let (id, first) = rig.dispatch().await;
    rig.claw.with(|state| state.say(&first, "Starting.", 0.25));
    rig.say(&format!("stop {id}")).await;
    let card = rig.settled(&id).await;
    assert!(!rig.claw.with(|state| state.is_going(&first)));
    assert_eq!(
        (&card["status"], &last_attempt(&card)["costUsd"]),
        (&json!("blocked"), &json!(0.25))
    );

    rig.say(&format!("retry {id} Use the staging database")).await;
    let second = rig.claw.run(1).await;
    assert_eq!(second.session, first.session);
    assert_holds(&second.prompt, "Use the staging database");
    assert_holds(
        rig.report(&first, "complete", json!({})).await.unwrap_err(),
        "claim key is not valid",
    );
    rig.report(&second, "complete", json!({})).await.unwrap();
    rig.claw.with(|state| {
        state.say(&second, "Done.", 0.5);
        state.end(&second, Ending::Finished);
    });
    assert_eq!(last_attempt(&rig.settled(&id).await)["costUsd"], 0.5);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_time_limit_aborts_the_run_and_the_gateway_is_told_it_too() {
    let rig = Rig::with(guarded_gateway().await, "max_runtime_seconds = 2").await;
    let (id, run) = rig.dispatch().await;
    assert_holds(&last_attempt(&rig.settled(&id).await)["error"], "timed out");
    rig.claw.with(|state| {
        assert!(!state.is_going(&run));
        assert_eq!(state.asked("agent")[0]["timeout"], 32);
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_stays_a_question_when_its_session_then_finishes() {
    let rig = Rig::new().await;
    let (id, run) = rig.dispatch().await;
    rig.report(&run, "block", json!({ "reason": "Which database?" }))
        .await
        .unwrap();
    rig.claw.with(|state| state.end(&run, Ending::Finished));
    let blocked = rig.settled(&id).await;
    assert_eq!(last_attempt(&blocked)["status"], "blocked");
    rig.sweep().await;
    assert_eq!(rig.ours.install.card(&id), blocked);
}

#[tokio::test(flavor = "multi_thread")]
async fn workers_spread_over_machines_whose_agents_share_an_id() {
    let (studio, rack, mut install) = (guarded_gateway().await, guarded_gateway().await, Install::new());
    add_agent(&mut install, "studio", &studio.url, "agent_id = 'Main'");
    add_agent(&mut install, "rack", &rack.url, "agent_id = 'main'");
    let ours = Gateway::on(install).await;
    let mut started = Vec::new();
    for (agent, claw) in [("studio", &studio), ("rack", &rack)] {
        let id = ready_card(&ours).await;
        say(&ours, &format!("start {id} --agent {agent}")).await;
        started.push((id, claw, claw.run(0).await));
    }
    for (id, claw, run) in &started {
        assert_eq!(run.session, format!("agent:main:subagent:workboard-default-{id}"));
        claw.with(|state| state.end(run, Ending::Finished));
    }
    for (id, ..) in &started {
        assert_eq!(settled(&ours, id).await["status"], "review");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_with_a_workspace_is_given_its_cards_folder() {
    let folder = tempfile::tempdir().unwrap();
    let rig = Rig::with(
        guarded_gateway().await,
        &format!("workspace = {}", json!(folder.path())),
    )
    .await;
    let id = ready_card(&rig.ours).await;
    assert_holds(
        rig.say(&format!("start {id}")).await,
        "Set agents.defaults.skipBootstrap",
    );
    assert!(rig.claw.with(|state| state.sessions.is_empty()));

    rig.claw.with(|state| state.skips_bootstrap = true);
    rig.say("resume").await;
    rig.dispatch().await;
    let cwd = rig.claw.with(|state| state.asked("sessions.create")[0]["cwd"].clone());
    assert_eq!(cwd, json!(folder.path().canonicalize().unwrap()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comment_during_a_run_gets_a_further_run_in_the_same_session() {
    let rig = Rig::new().await;
    let (id, run) = rig.dispatch().await;
    assert_holds(
        rig.say(&format!("comment {id} Use Postgres")).await,
        "It will get it before it finishes.",
    );
    rig.report(&run, "complete", json!({ "summary": "With MySQL" }))
        .await
        .unwrap();
    rig.claw.with(|state| state.end(&run, Ending::Finished));

    let further = rig.claw.run(1).await;
    assert_eq!(further.session, run.session);
    assert_holds(&further.prompt, "Use Postgres");
    rig.report(&further, "complete", json!({ "summary": "With Postgres" }))
        .await
        .unwrap();
    rig.claw.with(|state| state.end(&further, Ending::Finished));
    assert_eq!(
        rig.reaches(&id, "done").await["metadata"]["automation"]["summary"],
        "With Postgres"
    );
}
