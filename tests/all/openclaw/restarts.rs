//! Either side loses the line, restarts or crashes in the middle of a run.

use serde_json::json;

use super::rig::{Rig, guarded_gateway, ready_card};
use crate::support::agent::{assert_holds, attempts, last_attempt};
use crate::support::openclaw::Ending;

#[tokio::test(flavor = "multi_thread")]
async fn a_launch_whose_answer_is_lost_runs_once() {
    let rig = Rig::new().await;
    rig.claw.with(|state| state.cut_after = Some("agent"));
    let (id, run) = rig.dispatch().await;
    rig.claw
        .until("the repeat", |state| state.asked("agent").len() == 2)
        .await;
    rig.claw.with(|state| state.end(&run, Ending::Finished));
    assert_eq!(rig.settled(&id).await["status"], "review");
    assert_eq!(rig.claw.with(|state| state.runs.len()), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_launch_waits_for_a_gateway_that_is_restarting() {
    let rig = Rig::new().await;
    rig.sweep().await;
    rig.claw.with(|state| state.draining = true);
    let restart = async {
        rig.claw
            .until("a refused launch", |state| !state.asked("agent").is_empty())
            .await;
        rig.claw.with(|state| {
            state.crash();
            state.draining = false;
        });
    };
    let ((id, _), ()) = tokio::join!(rig.dispatch(), restart);
    assert_eq!(rig.ours.install.card(&id)["status"], "running");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_ends_while_the_line_is_down_is_found_again() {
    for forgotten in [false, true] {
        let rig = Rig::new().await;
        let (id, run) = rig.dispatch().await;
        rig.claw.with(|state| {
            state.cut_lines();
            state.say(&run, "Finished unheard.", 0.25);
            state.end(&run, Ending::Finished);
            if forgotten {
                state.crash();
            }
        });
        let card = rig.settled(&id).await;
        assert_eq!(
            (&card["status"], &last_attempt(&card)["costUsd"]),
            (&json!("review"), &json!(0.25))
        );
        assert_holds(&card["metadata"]["comments"], "Finished unheard.");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_that_is_shutting_down_still_tells_of_the_end() {
    let rig = Rig::new().await;
    let (id, run) = rig.dispatch().await;
    rig.claw.with(|state| {
        state.draining = true;
        state.end(&run, Ending::Failed("context limit exceeded"));
    });
    assert_holds(
        &last_attempt(&rig.settled(&id).await)["error"],
        "context limit exceeded",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_of_the_gateway_interrupts_the_attempt_and_the_agent_goes_on() {
    let rig = Rig::new().await;
    let (id, _) = rig.dispatch().await;
    rig.claw.with(|state| state.crash());
    let card = rig.settled(&id).await;
    assert_eq!(card["status"], "blocked");
    assert_holds(&last_attempt(&card)["error"], "interrupted");
    rig.sweep().await;
    assert_eq!(rig.ours.install.card(&id), card);
    rig.dispatch().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_outlives_our_shutdown_and_our_crash() {
    let mut rig = Rig::new().await;
    let (id, run) = rig.dispatch().await;
    assert_eq!(rig.ours.server.terminate().await, Some(0));
    rig.ours.restart().await;
    rig.ours.server.kill().await;
    rig.ours.restart().await;
    assert!(rig.claw.with(|state| state.is_going(&run)));

    rig.report(&run, "complete", json!({ "summary": "Fixed" }))
        .await
        .unwrap();
    rig.claw.with(|state| state.end(&run, Ending::Finished));
    assert_eq!(last_attempt(&rig.settled(&id).await)["status"], "succeeded");
    assert_eq!(rig.claw.with(|state| state.asked("agent").len()), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_from_before_our_crash_can_still_be_stopped() {
    let mut rig = Rig::new().await;
    let (id, run) = rig.dispatch().await;
    rig.ours.server.kill().await;
    rig.ours.restart().await;
    rig.say(&format!("stop {id}")).await;
    rig.settled(&id).await;
    assert!(!rig.claw.with(|state| state.is_going(&run)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_launch_that_never_reached_the_gateway_is_closed_after_our_crash() {
    let mut rig = Rig::new().await;
    rig.claw.with(|state| state.draining = true);
    rig.claw.with(|state| state.cut_lines());
    let id = ready_card(&rig.ours).await;
    let rpc = rig.ours.rpc("write").await;
    let _unanswered = rpc
        .client
        .request("workboard.cards.dispatch", &json!({}))
        .await
        .unwrap();
    rig.reaches(&id, "running").await;
    rig.ours.server.kill().await;

    rig.claw.with(|state| state.draining = false);
    rig.ours.restart().await;
    let card = rig.settled(&id).await;
    assert_eq!(card["status"], "blocked");
    assert_eq!(card["metadata"]["automation"]["launch"]["phase"], "failed");
    assert!(rig.claw.with(|state| state.runs.is_empty()));
}

#[tokio::test]
async fn a_run_stopped_while_its_gateway_is_away_keeps_every_other_worker_off_its_card() {
    let mut rig = Rig::with(guarded_gateway().await, "[dispatch]\nstop_grace_seconds = 1").await;
    rig.ours.install.add_agent("local", "");
    let (id, run) = rig.dispatch().await;
    rig.claw.with(|state| {
        state.down = true;
        state.cut_lines();
    });
    rig.say(&format!("stop {id}")).await;
    assert_holds(
        rig.report(&run, "complete", json!({})).await.unwrap_err(),
        "claim key is not valid",
    );

    rig.ours.server.kill().await;
    rig.ours.restart().await;
    rig.say(&format!("edit {id} --agent local")).await;
    assert_holds(
        rig.say(&format!("retry {id}")).await,
        "has not confirmed that it stopped",
    );
    assert_eq!(attempts(&rig.ours.install.card(&id)).len(), 1);

    rig.claw.with(|state| state.down = false);
    rig.claw.until("the abort", |state| !state.is_going(&run)).await;
    let card = rig.ours.install.reaches(&id, "done").await;
    assert_eq!(attempts(&card)[0]["ending"], "stopped");
    assert_eq!(attempts(&card)[1]["agentId"], "local");
}
