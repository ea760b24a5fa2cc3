//! A comment reaches a running worker. Here `serve` supervises it, and another process writes the comment.

use super::*;
use crate::support::process::Process;

async fn started(wb: &Install, steps: &[&str]) -> (String, Process) {
    let (id, server) = (wb.scripted(steps, &[]), wb.serve().await);
    wb.chat(&[&format!("start {id}")]);
    wb.recorded("prompt", &id).await;
    (id, server)
}

#[tokio::test]
async fn a_writers_comment_and_its_file_go_into_the_turn_and_a_readers_does_not() {
    let wb = with_talker("");
    screenshot(&wb);
    let (id, _server) = started(
        &wb,
        &["call comment {\"body\": \"My own note\"}", "listen", "complete Heard."],
    )
    .await;
    wb.run_with_input(&["chat", "--role", "reader"], format!("comment {id} Use Oracle"));
    let answer = wb.chat(&[&format!("comment {id} Use Postgres --file shot.png")]);

    assert_holds(answer, "The agent has it now.");
    assert_eq!(endings(&wb.reaches(&id, "done").await), ["completed"]);
    let steered = wb.recorded("steered", &id).await;
    let text = steered["prompt"].as_str().unwrap();
    assert_holds(text, &format!("\nCard id: {id}\n"));
    assert_holds(text, "Use Postgres");
    assert!(!text.contains("Oracle") && !text.contains("My own note"), "{text}");
    assert_eq!(steered["images"][0], "image/png");
    let path = text
        .split_whitespace()
        .find(|word| word.ends_with("/shot.png"))
        .unwrap();
    assert!(path.starts_with('/'), "{text}");
    assert_eq!(wb.records("prompt").len(), 1);
}

#[tokio::test]
async fn an_agent_that_cannot_be_steered_or_is_too_late_gets_a_further_prompt() {
    for wb in [with_builder(""), with_talker("")] {
        let gate = wb.gate("go");
        let steps = [
            "if Postgres complete With Postgres.",
            "if Postgres end",
            &gate,
            "complete With MySQL.",
        ];
        let (id, _server) = started(&wb, &steps).await;
        assert_holds(
            wb.chat(&[&format!("comment {id} Use Postgres")]),
            "It will get it before it finishes.",
        );
        wb.open_gate("go");

        let card = wb.reaches(&id, "done").await;
        assert_eq!(card["metadata"]["automation"]["summary"], "With Postgres.");
        assert_eq!(wb.records("prompt").len(), 2);
    }
}

#[tokio::test]
async fn a_worker_that_is_steered_after_its_report_is_not_cut_off() {
    let wb = with_talker("");
    // It has three seconds to leave after a report.
    let steps = [
        "complete Too soon.",
        "note reported",
        "listen",
        "run sleep 4",
        "complete With Postgres.",
    ];
    let (id, _server) = started(&wb, &steps).await;
    wb.recorded("reported", &id).await;
    wb.chat(&[&format!("comment {id} Use Postgres")]);

    let card = wb.reaches(&id, "done").await;
    assert_eq!(endings(&card), ["completed"]);
    assert_eq!(card["metadata"]["automation"]["summary"], "With Postgres.");
}

#[tokio::test]
async fn a_comment_during_the_check_gets_the_worker_another_attempt() {
    let wb = with_talker("");
    let (checking, go) = (wb.root().join("checking"), wb.root().join("go"));
    checkout(&wb.root().join("shop"), &[("readme", "Shop")]);
    wb.configure(&format!(
        "[boards.default]\nworkspace = 'shop'\ncheck = 'touch {}; until test -f {}; do sleep 0.05; done'",
        checking.display(),
        go.display()
    ));
    let (id, _server) = started(&wb, &["complete Done."]).await;
    eventually("the check runs", || checking.exists().then_some(())).await;
    assert_holds(
        wb.chat(&[&format!("comment {id} Use Postgres")]),
        "It will get it before it finishes.",
    );
    wb.open_gate("go");

    assert_eq!(endings(&wb.reaches(&id, "done").await), ["continued", "completed"]);
    let again = &wb.records("prompt")[1];
    assert_holds(&again["prompt"], "Use Postgres");
    assert_eq!(again["resumed"], true);
}

#[tokio::test]
async fn a_comment_that_went_into_a_turn_that_failed_is_said_to_be_unread_and_given_again() {
    let wb = with_talker("");
    let (id, _server) = started(
        &wb,
        &["if Postgres complete Done.", "if Postgres end", "listen", "exit 1"],
    )
    .await;
    wb.chat(&[&format!("comment {id} Use Postgres")]);
    let card = wb.reaches(&id, "blocked").await;
    assert_holds(&last_attempt(&card)["warning"], "may not have read the latest comment");

    wb.chat(&[&format!("retry {id}")]);
    wb.reaches(&id, "done").await;
}

#[tokio::test]
async fn a_comment_that_went_into_a_turn_that_a_denial_ended_is_given_again() {
    let wb = with_talker("");
    let (id, _server) = started(&wb, &["listen", "ask make deploy", "end cancelled"]).await;
    wb.chat(&[&format!("comment {id} Use Postgres")]);
    assert_eq!(endings(&wb.reaches(&id, "done").await), ["completed"]);
    assert_holds(&wb.recorded("nudge", &id).await["prompt"], "Use Postgres");
}
