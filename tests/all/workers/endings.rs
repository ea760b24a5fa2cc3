//! Where a card goes when its worker ends, and what the attempt records.

use serde_json::json;

use super::*;

#[test]
fn a_finished_attempt_records_what_it_was_and_what_it_cost() {
    let wb = with_builder("model = 'small'");
    let id = wb.scripted(
        &["step Read main.rs", "complete Fixed.", "say All done", "cost 0.4"],
        &["--agent", "builder"],
    );
    let card = run(&wb, &id);

    assert_eq!(card["status"], "done");
    assert_eq!(
        card["sessionKey"],
        format!("agent:builder:subagent:workboard-default-{id}")
    );
    assert_eq!(card["metadata"]["automation"]["launch"]["phase"], "accepted");
    let attempt = last_attempt(&card);
    let facts = [
        "status",
        "engine",
        "model",
        "agentId",
        "inputTokens",
        "outputTokens",
        "costUsd",
    ];
    assert_eq!(
        json!(facts.map(|name| &attempt[name])),
        json!(["succeeded", "acp", "small", "builder", 900, 100, 0.4])
    );
    for kind in ["dispatch", "claimed", "attempt_started", "released"] {
        assert_eq!(
            card["events"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|event| event["kind"] == kind)
                .count(),
            1,
            "{kind}"
        );
    }
    let log = wb.chat(&[&format!("log {id}")]);
    assert_holds(&log, "> Read main.rs");
    assert_holds(&log, "All done");
}

#[test]
fn a_worker_that_does_not_report_leaves_its_card_in_review_and_marked() {
    let wb = with_builder("");
    let card = run(
        &wb,
        &wb.scripted(&["say Looking", "step Read", "say My last words"], &[]),
    );

    assert_eq!(card["status"], "review");
    assert_eq!(card["metadata"]["workerProtocol"]["state"], "violated");
    assert_eq!(card["metadata"]["claim"], Value::Null);
    assert_eq!(last_attempt(&card)["status"], "stopped");
    assert!(
        card["metadata"]["comments"][0]["body"]
            .as_str()
            .unwrap()
            .ends_with("message:\n\nMy last words")
    );
}

#[test]
fn a_failure_blocks_the_card_with_its_cause_and_frees_the_agent() {
    let wb = with_builder("");
    for (step, cause) in [
        ("exit 3", "exit status: 3. Its last output: giving up"),
        ("fail -32603 The provider is down", "The provider is down"),
        ("end refusal", "refused"),
        ("end max_tokens", "token limit"),
    ] {
        let card = run(&wb, &wb.scripted(&[step], &[]));
        assert_eq!(
            (&card["status"], &card["metadata"]["claim"]),
            (&json!("blocked"), &Value::Null)
        );
        assert_eq!(card["metadata"]["failureCount"], 1);
        assert_holds(&last_attempt(&card)["error"], cause);
    }
}

#[test]
fn a_crash_after_reporting_changes_nothing() {
    let wb = with_builder("");
    let card = run(&wb, &wb.scripted(&["complete Fixed.", "exit 3"], &[]));
    assert_eq!(
        (&card["status"], &last_attempt(&card)["status"]),
        (&json!("done"), &json!("succeeded"))
    );
}

#[test]
fn every_route_to_done_gives_review_where_the_agent_needs_it() {
    let wb = with_builder("require_review = true");
    for step in [
        "complete Fixed.",
        r#"call move {"status":"done"}"#,
        r#"call release {"status":"done"}"#,
    ] {
        let card = run(&wb, &wb.scripted(&[step], &[]));
        assert_eq!(
            (&card["status"], &card["execution"]["status"]),
            (&json!("review"), &json!("review")),
            "{step}"
        );
    }
}

#[tokio::test]
async fn a_question_waits_through_passes_and_a_restart_and_its_answer_arrives_whole() {
    let wb = install("auto = true");
    wb.add_agent("builder", "");
    let id = wb.scripted(
        &["if Europe complete Deployed.", "if Europe end", "block Which region?"],
        &[],
    );
    let mut server = wb.serve().await;
    wb.reaches(&id, "blocked").await;
    wb.chat(&["dispatch"; 100]);
    assert_eq!(server.terminate().await, Some(0));
    let _server = wb.serve().await;
    wb.ok(&["dispatch"]);
    assert_eq!(attempts(&wb.card(&id)).len(), 1);

    wb.chat(&[&format!("retry {id} {} Europe", "because ".repeat(200))]);
    assert_eq!(attempts(&wb.reaches(&id, "done").await).len(), 2);
}

#[tokio::test]
async fn a_failed_launch_leaves_its_cause_everywhere_and_the_next_card_starts() {
    let wb = install("max_starts = 1");
    wb.configure("[agents.broken]\ncommand = ['no-such-agent']");
    wb.add_agent("builder", "");
    let first = wb.scripted(&[], &["--agent", "broken", "--priority", "urgent"]);
    let second = wb.scripted(&["complete Fixed."], &["--agent", "builder"]);
    let _server = wb.serve().await;

    let report = wb.json(&["dispatch"]);
    assert_eq!(
        (ids(&report["startFailures"]), ids(&report["started"])),
        (vec![&*first], vec![&*second])
    );
    assert_eq!(report["count"], 2);
    let card = wb.card(&first);
    assert_eq!(
        (&card["status"], &card["metadata"]["claim"]),
        (&json!("blocked"), &Value::Null)
    );
    assert_eq!(card["execution"]["status"], "blocked");
    assert_eq!(card["metadata"]["automation"]["launch"]["phase"], "failed");
    let places = [
        &report["startFailures"][0]["error"],
        &last_attempt(&card)["error"],
        &card["metadata"]["workerLogs"],
    ];
    places
        .iter()
        .for_each(|place| assert_holds(place, "no-such-agent was not found"));
}

#[test]
fn a_program_that_is_no_agent_is_held_with_what_it_printed() {
    let wb = install("");
    wb.configure("[agents.wrong]\ncommand = ['sh', '-c', 'echo usage: wrong >&2; exit 2']\nisolation = 'none'");
    let said = wb.chat(&["create Anything --run", "status"]);
    assert_holds(&said, "usage: wrong");
    assert_holds(said.to_lowercase(), "held");
}

#[test]
fn a_card_can_be_run_with_another_agent_by_name_in_any_case() {
    let wb = with_builder("");
    wb.add_agent("codex", "");
    let id = wb.scripted(&["complete Fixed."], &["--agent", "builder"]);
    assert_holds(
        wb.chat(&[&format!("start {id} --agent gemini")]),
        "It has: builder, codex.",
    );
    wb.chat(&[&format!("start {id} --agent Codex")]);
    let card = wb.card(&id);
    assert_eq!(
        (&card["agentId"], &last_attempt(&card)["agentId"]),
        (&json!("codex"), &json!("codex"))
    );
}

#[test]
fn a_flood_of_output_is_kept_bounded() {
    let wb = with_builder("");
    let id = wb.scripted(&["flood 8", "say the end", "complete Fixed."], &[]);
    assert_eq!(run(&wb, &id)["status"], "done");
    assert_holds(wb.chat(&[&format!("log {id}")]), "the end");
    assert!(wb.database().metadata().unwrap().len() < 1024 * 1024);
}

#[test]
fn a_worker_may_take_back_its_report_but_not_by_letting_go_of_the_card() {
    let wb = with_builder("");
    for (afterwards, status) in [("block It fails after all.", "blocked"), ("call release {}", "done")] {
        assert_eq!(
            run(&wb, &wb.scripted(&["complete All done.", afterwards], &[]))["status"],
            status
        );
    }
}
