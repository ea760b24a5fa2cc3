//! The verbs that drive agents, typed into `workboard chat` with a scripted agent behind it.

use crate::support::install::Install;

fn with_agents(names: &[&str]) -> Install {
    let install = Install::new();
    names.iter().for_each(|name| install.add_agent(name, ""));
    install
}

#[track_caller]
fn assert_says(said: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(said.contains(phrase), "no {phrase:?} in:\n{said}");
    }
}

#[test]
fn create_with_run_takes_a_card_to_done() {
    let install = with_agents(&["builder"]);
    assert_says(
        &install.chat(&["create Ship it --run"]),
        &["Created", "builder has started on it."],
    );
    assert_eq!(install.cards()[0]["status"], "done");
}

#[test]
fn a_question_is_shown_and_its_answer_reaches_the_next_attempt() {
    let install = with_agents(&["builder"]);
    let card = install.scripted(
        &[
            "if Europe complete Deployed",
            "if Europe end",
            "say Looking",
            "block Which region?",
        ],
        &[],
    );
    assert_says(&install.chat(&["dispatch"]), &["Started 1 card"]);
    let asked = install.chat(&[&format!("show {card}"), &format!("log {card}")]);
    assert_says(
        &asked,
        &[
            "Why it is blocked\n> Which region?",
            &format!("retry {} <text>", &card[..8]),
            "Looking",
        ],
    );

    install.chat(&[&format!("retry {card} Europe, please")]);
    assert_says(
        &install.chat(&[&format!("show {card}")]),
        &["· done ·", "Result\n> Deployed", "> Europe, please"],
    );
}

#[test]
fn start_takes_another_agent_in_any_letter_case_and_status_counts_its_spend() {
    let install = with_agents(&["builder", "codex"]);
    let card = install.scripted(&["cost 0.4", "complete Done"], &["--agent", "builder"]);
    assert_says(
        &install.chat(&[&format!("start {card} --agent Codex")]),
        &["codex has started on it."],
    );
    insta::assert_snapshot!(install.chat(&["status"]));
}

#[test]
fn a_paused_board_keeps_a_new_card_ready_until_resume() {
    let install = with_agents(&["builder"]);
    install.chat(&["pause"]);
    assert_says(
        &install.chat(&["create Later --run", "status"]),
        &["Queued. Board default is paused."],
    );
    assert_eq!(install.cards()[0]["status"], "ready");
    assert_says(
        &install.chat(&["resume", "dispatch --dry-run"]),
        &["Would start 1 card"],
    );
    assert!(install.records("prompt").is_empty());
    install.chat(&["dispatch"]);
    assert_eq!(install.cards()[0]["status"], "done");
}

#[test]
fn stop_blocks_a_running_card_and_a_comment_says_who_will_see_it() {
    let install = with_agents(&["builder"]);
    install.configure("[dispatch]\nstop_grace_seconds = 0");
    let card = install.scripted(&[&install.gate("never")], &[]);
    let said = install.chat(&[
        "dispatch",
        &format!("comment {card} Hurry"),
        &format!("stop {card}"),
        &format!("stop {card}0"),
    ]);
    assert_says(
        &said,
        &[
            "It will get it before it finishes.",
            "It stays blocked until someone retries it.",
            "Card not found",
        ],
    );
    assert_eq!(install.card(&card)["status"], "blocked");
}

#[test]
fn a_card_for_an_unknown_agent_is_made_with_a_warning() {
    let install = with_agents(&["builder"]);
    let said = install.chat(&["create Ship it --agent outsider"]);
    assert_says(
        &said,
        &["Created", "No agent named outsider is configured here, only builder."],
    );
}
