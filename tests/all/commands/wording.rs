//! Snapshots of what people read, and what each verb does to a card.

use insta::assert_snapshot;
use serde_json::json;
use workboard::board;
use workboard::model::{HOUR, MINUTE, Priority, Status, TemplateId};

use super::channel::{Server, params};

/// The messages and their answers. `#2` in a message stands for the id of the second card made.
async fn dialogue(server: &Server, messages: &[&str]) -> String {
    let mut exchanges = Vec::new();
    for message in messages {
        let cards = server.cards();
        let typed = cards.iter().fold(message.to_string(), |typed, card| {
            typed.replace(&format!("#{}", card.row), card.id.short())
        });
        exchanges.push(format!("» {message}\n{}", server.readable(&server.ask(&typed).await)));
    }
    exchanges.join("\n\n")
}

#[tokio::test]
async fn from_an_empty_board_to_a_dispatch_with_no_agent() {
    let server = Server::new();
    let messages = [
        "list",
        "create Design the schema --priority high --labels db, api",
        "create Write the migration --after #1 --agent codex",
        "create Announce it --at in 2h",
        "create Fix the typo --run",
        "dispatch",
        "move #2 ready",
        "move #1 done",
        "dispatch --dry-run",
        "start #3",
        "list",
        "list --status review --search schema",
        "status",
        "log #1",
        "pause",
        "resume",
    ];
    assert_snapshot!(dialogue(&server, &messages).await);
    assert_eq!(server.cards()[1].status, Status::Todo, "a dry run promoted the child");
}

#[tokio::test]
async fn a_card_with_a_history() {
    let server = Server::new();
    server
        .ask("create Fix the login test --labels auth\nIt fails on CI only.\nSee the last run.")
        .await;
    let id = server.cards()[0].id.clone();
    server.wait(5 * MINUTE);
    let (run, card) = (
        json!({ "status": "running", "engine": "claude", "model": "m1", "runId": "r1" }),
        id.clone(),
    );
    server
        .write(move |tx| {
            board::update(
                tx,
                &card.into(),
                params(json!({ "status": "running", "execution": run })),
            )
        })
        .await;
    let running = dialogue(&server, &["comment #1 Try Safari too"]).await;

    server.wait(3 * MINUTE);
    let proof = json!({ "status": "failed", "label": "Unit tests", "command": "cargo test login" });
    let question = json!({ "reason": "Which database should I use?" });
    server
        .write(move |tx| board::add_proof(tx, &id, params(proof)).and_then(|_| board::block(tx, &id, params(question))))
        .await;
    server.wait(25 * HOUR);
    let blocked = dialogue(
        &server,
        &["show #1", "diagnostics", "log #1", "archive #1", "archive #1 --undo"],
    )
    .await;
    assert_snapshot!(format!("{running}\n\n{blocked}"));
}

#[tokio::test]
async fn help() {
    assert_snapshot!(dialogue(&Server::new(), &["help", "help create", "help creat"]).await);
}

#[tokio::test]
async fn a_template_fills_in_only_what_was_left_out() {
    let server = Server::new();
    server.ask("create Crash on save --template bugfix").await;
    server
        .ask("create Ship 2.0 --template release --priority low --labels q3 --notes Mine first")
        .await;
    let [bug, release] = &server.cards()[..] else {
        panic!("expected two cards")
    };
    assert_eq!(
        (bug.priority, &bug.labels[..]),
        (Priority::High, &["fix", "test"].map(String::from)[..])
    );
    assert_eq!(bug.metadata.template_id, Some(TemplateId::Bugfix));
    assert_eq!(
        (release.priority, &release.labels[..]),
        (Priority::Low, &["q3".to_owned()][..])
    );
    assert!(
        release
            .notes
            .as_ref()
            .unwrap()
            .starts_with("Mine first\n\nList what this release contains.")
    );
}

#[tokio::test]
async fn a_scheduled_card_is_promoted_when_its_time_has_come() {
    let server = Server::new();
    server.ask("create Later --at in 2h").await;
    server.ask("dispatch").await;
    assert_eq!(server.cards()[0].status, Status::Scheduled);
    server.wait(2 * HOUR);
    assert!(server.ask("dispatch").await.text().contains("Promoted to ready"));
    assert_eq!(server.cards()[0].status, Status::Ready);
}

#[tokio::test]
async fn edit_changes_what_is_named_and_none_clears() {
    let server = Server::new();
    let id = server
        .add(json!({ "title": "Old", "notes": "Keep", "labels": "a", "agentId": "codex" }))
        .await;
    server
        .ask(&format!(
            "edit {id} --title New --agent none --labels None --at tomorrow 9am"
        ))
        .await;
    let card = server.card(&id);
    assert_eq!(
        (card.title.as_str(), card.notes.as_deref(), card.status),
        ("New", Some("Keep"), Status::Scheduled)
    );
    assert!(card.agent_id.is_none() && card.labels.is_empty());

    server.ask(&format!("edit {id} --at none")).await;
    assert_eq!(server.card(&id).status, Status::Todo);
}

#[tokio::test]
async fn a_bad_value_names_its_option_and_changes_nothing() {
    let server = Server::new();
    let id = server.add(json!({ "title": "Only" })).await;
    let before = server.cards();
    let refusals = [
        (
            format!("edit {id} --title {}", "é".repeat(181)),
            "title: takes at most 180 characters, not 181",
        ),
        ("create X --at someday".to_owned(), "at: \"someday\" is not a time"),
        ("create X --run --status done".to_owned(), "cannot start from done"),
        ("create X --board ../etc".to_owned(), "is not a board name"),
        (format!("edit {id}"), "Say what to change"),
        (
            format!("edit {id} --title Changed --after {id}"),
            "cannot wait for itself",
        ),
    ];
    for (typed, cause) in refusals {
        let answer = server.ask(&typed).await;
        assert!(
            answer.is_refusal() && answer.text().contains(cause),
            "{}",
            answer.text()
        );
    }
    assert_eq!(server.cards(), before);
    assert!(!server.ask(&format!("create {}", "é".repeat(180))).await.is_refusal());
}
