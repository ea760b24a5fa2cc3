//! A card's conversation goes on from one attempt to the next.

use std::fs;

use serde_json::json;

use super::*;

const ASKS: [&str; 5] = [
    "if Europe cost 1.5",
    "if Europe complete Deployed.",
    "if Europe end",
    "cost 1",
    "block Which region?",
];

fn resumed(wb: &Install) -> Vec<bool> {
    wb.records("prompt")
        .iter()
        .map(|seen| seen["resumed"] == true)
        .collect()
}

fn costs(card: &Value) -> Value {
    attempts(card)
        .iter()
        .map(|attempt| attempt["costUsd"].clone())
        .collect()
}

fn last_prompt(wb: &Install) -> String {
    wb.records("prompt").last().unwrap()["prompt"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn an_answer_goes_into_the_same_conversation_with_only_what_is_new_and_its_own_cost() {
    let wb = with_talker("");
    let id = wb.scripted(&ASKS, &[]);
    wb.chat(&[&format!("comment {id} Mind the cache")]);
    run(&wb, &id);
    assert_holds(last_prompt(&wb), "Mind the cache");

    wb.chat(&[&format!("retry {id} Europe")]);
    let (card, prompt) = (wb.card(&id), last_prompt(&wb));
    assert_eq!(
        (endings(&card), resumed(&wb)),
        (vec!["asked", "completed"], vec![false, true])
    );
    assert_holds(&prompt, &format!("\nCard id: {id}\n"));
    assert!(!prompt.contains("Mind the cache"), "{prompt}");
    assert_eq!(costs(&card), json!([1.0, 0.5]));
}

#[test]
fn a_lost_conversation_is_begun_again_with_the_whole_card() {
    let wb = with_talker("");
    let id = wb.scripted(&ASKS, &[]);
    wb.chat(&[&format!("comment {id} Mind the cache"), &format!("start {id}")]);
    fs::remove_file(wb.root().join("scripted-session")).unwrap();

    wb.chat(&[&format!("retry {id} Europe")]);
    assert_eq!(resumed(&wb), [false, false]);
    assert_holds(last_prompt(&wb), "Mind the cache");
    assert_eq!(costs(&wb.card(&id)), json!([1.0, 1.5]));
}

#[test]
fn another_agent_starts_afresh_and_so_does_an_attempt_after_a_failure() {
    let wb = with_talker("");
    wb.add_agent_with("other", &["--talks"], "");
    let id = wb.scripted(&ASKS, &["--agent", "builder"]);
    run(&wb, &id);
    wb.chat(&[&format!("edit {id} --agent other"), &format!("retry {id} Europe")]);

    let id = wb.scripted(&["fail -32603 The prompt is too long"], &["--agent", "builder"]);
    run(&wb, &id);
    wb.chat(&[&format!("retry {id}")]);
    assert_eq!(resumed(&wb), [false; 4]);
}

#[test]
fn a_failed_check_and_a_request_for_changes_go_into_the_same_conversation() {
    let wb = with_talker("require_review = true");
    checkout(&wb.root().join("shop"), &[("readme", "Shop")]);
    wb.configure("[boards.default]\nworkspace = 'shop'\ncheck = 'test -f fixed || ! echo unmended'");
    let id = wb.scripted(&["if unmended run touch fixed", "complete Done."], &[]);
    run(&wb, &id);
    wb.chat(&[&format!("retry {id} Rename it")]);

    assert_eq!(endings(&wb.card(&id)), ["returned", "submitted", "submitted"]);
    assert_eq!(resumed(&wb), [false, true, true]);
    assert_holds(last_prompt(&wb), "Rename it");
}

#[tokio::test]
async fn a_turn_that_a_crash_cut_short_is_resumed_and_told_everything_again() {
    let wb = with_talker("");
    let id = wb.scripted(&[&wb.gate("go"), "complete Done."], &[]);
    let mut server = wb.serve().await;
    wb.chat(&[&format!("comment {id} Mind the cache"), &format!("start {id}")]);
    wb.recorded("prompt", &id).await;
    server.kill().await;

    let _server = wb.serve().await;
    eventually("it is recovered", || {
        (attempts(&wb.card(&id))[0]["phase"] == "settled").then_some(())
    })
    .await;
    wb.open_gate("go");
    if wb.card(&id)["status"] == "blocked" {
        wb.chat(&[&format!("retry {id}")]);
    }
    wb.reaches(&id, "done").await;
    assert_eq!(resumed(&wb), [false, true]);
    assert_holds(last_prompt(&wb), "Mind the cache");
}
