//! Buttons and forms: each press is a command, tied to the moment that it was offered for.

use serde_json::json;
use workboard::board;
use workboard::commands::{Admission, Delivery, Input, Pressed, permission_buttons};
use workboard::model::PlatformId::Discord;
use workboard::model::{PersonId, Status};

use super::channel::{OWNER, READER, SHOP, Server, WRITER, from};

#[tokio::test]
async fn a_card_offers_the_buttons_that_fit_its_state() {
    let server = Server::new();
    let expected: [(&str, &[&str]); 6] = [
        ("triage", &["Follow"]),
        ("todo", &["Start", "Follow"]),
        ("running", &["Stop", "Follow"]),
        ("review", &["Approve", "Request changes", "Follow"]),
        ("blocked", &["Answer", "Retry", "Follow"]),
        ("done", &[]),
    ];
    for (status, labels) in expected {
        let card = server.add(json!({ "title": "Work", "status": status })).await;
        assert_eq!(server.ask(&format!("show {card}")).await.labels(), labels);
    }
}

#[tokio::test]
async fn of_two_approvals_at_once_one_takes_effect() {
    let server = Server::new();
    let card = server.add(json!({ "title": "Work", "status": "review" })).await;
    let shown = server.ask(&format!("show {card}")).await;
    assert!(server.press(&from(READER, SHOP), &shown, "Approve").await.is_refusal());

    let press = Input::Press {
        id: shown.button("Approve"),
        on: Pressed::Others,
    };
    let [first, second] = [OWNER, WRITER].map(|user| match server.commands.admit(&from(user, SHOP), press) {
        Admission::Admitted(admitted) => admitted,
        _ => panic!("{user} was not admitted"),
    });
    assert_eq!(first.delivery(), Delivery::Settle);
    assert!(
        shown
            .reply
            .buttons
            .iter()
            .all(|button| first.used_up().includes(&button.id))
    );
    assert!(
        server
            .commands
            .run(first)
            .await
            .to_string()
            .starts_with("Approved by ada\n")
    );
    assert!(server.commands.run(second).await.to_string().contains("has moved on"));
    assert_eq!(server.card(&card).status, Status::Done);
}

#[tokio::test]
async fn an_old_button_or_form_cannot_act_on_a_later_review() {
    let server = Server::new();
    let (owner, card) = (
        from(OWNER, SHOP),
        server.add(json!({ "title": "Work", "status": "review" })).await,
    );
    let old = server.ask(&format!("show {card}")).await;
    let form = server.open_form(
        &owner,
        Input::Press {
            id: old.button("Request changes"),
            on: Pressed::Own,
        },
    );
    server.ask(&format!("move {card} running")).await;
    server.ask(&format!("move {card} review")).await;

    let before = server.card(&card);
    assert!(server.press(&owner, &old, "Approve").await.is_refusal());
    let late = server
        .send(
            &owner,
            Input::Submit {
                id: &form.id,
                fields: &[("text", "Use tabs")],
            },
        )
        .await;
    assert!(late.is_refusal() && late.text().ends_with("What you wrote\n> Use tabs\n"));
    assert_eq!(server.card(&card), before);
}

#[tokio::test]
async fn an_answer_is_kept_for_the_next_attempt_even_if_that_cannot_start() {
    let server = Server::new();
    let (writer, card) = (
        from(WRITER, SHOP),
        server.add(json!({ "title": "Work", "status": "blocked" })).await,
    );
    let shown = server.ask(&format!("show {card}")).await;
    let form = server.open_form(
        &writer,
        Input::Press {
            id: shown.button("Answer"),
            on: Pressed::Others,
        },
    );
    let submit = Input::Submit {
        id: &form.id,
        fields: &[(form.fields[0].name, "The one in Europe")],
    };

    assert!(server.send(&from(READER, SHOP), submit).await.is_refusal());
    let answered = server.send(&writer, submit).await;
    assert_eq!(answered.delivery, Some(Delivery::Settle));
    assert!(
        answered.text().contains("No agent is configured"),
        "{}",
        answered.text()
    );
    assert_eq!(server.card(&card).status, Status::Ready);
    let context = server
        .write(move |tx| board::worker_context(tx, &tx.card(&card)?))
        .await;
    assert!(context.contains("The one in Europe"));
}

#[tokio::test]
async fn dispatch_offers_start_for_what_it_left_in_todo() {
    let server = Server::new();
    server.add(json!({ "title": "First" })).await;
    assert_eq!(server.ask("dispatch").await.labels(), ["Start"]);
    server.add(json!({ "title": "Second" })).await;
    let reply = server.ask("dispatch").await;
    let labels = ["Start: First", "Start: Second"];
    assert_eq!(reply.labels(), labels);

    let press = Input::Press {
        id: reply.button(labels[0]),
        on: Pressed::Own,
    };
    let Admission::Admitted(admitted) = server.commands.admit(&from(OWNER, SHOP), press) else {
        panic!("refused")
    };
    assert_eq!(
        labels.map(|label| admitted.used_up().includes(reply.button(label))),
        [true, false]
    );
}

#[tokio::test]
async fn a_reader_follows_and_unfollows_without_changing_the_card() {
    let server = Server::new();
    let (reader, card) = (from(READER, SHOP), server.add(json!({ "title": "Work" })).await);
    let before = server.card(&card);
    let followers = async || {
        let card = before.clone();
        server.write(move |tx| tx.followers(&card)).await
    };
    let shown = server.ask(&format!("show {card}")).await;
    assert_eq!(
        server.press(&reader, &shown, "Follow").await.delivery,
        Some(Delivery::Private)
    );
    server.say(&reader, &format!("follow {card}")).await;
    assert_eq!(followers().await, [PersonId::new(Discord, READER)]);

    server.say(&reader, &format!("unfollow {card}")).await;
    assert_eq!(followers().await, []);
    assert_eq!(server.card(&card), before);
}

#[tokio::test]
async fn a_writer_may_deny_a_request_but_not_allow_it() {
    let server = Server::new();
    let (writer, buttons) = (from(WRITER, SHOP), permission_buttons("request", true));
    let press = async |index: usize| {
        server
            .send(
                &writer,
                Input::Press {
                    id: &buttons[index].id,
                    on: Pressed::Others,
                },
            )
            .await
    };
    for allow in 0..3 {
        assert!(press(allow).await.text().contains("an owner or an admin"));
    }
    assert!(press(3).await.text().contains("no longer open"));
    assert_eq!(permission_buttons("request", false), buttons[3..]);
}

#[tokio::test]
async fn an_id_that_we_never_made_is_refused() {
    let server = Server::new();
    for id in [
        "",
        "approve",
        r#"{"list":["nowhere",{}]}"#,
        r#"{"list":["n1.1.1.1","gone"]}"#,
        r#""capture""#,
    ] {
        assert!(
            server
                .send(&from(OWNER, SHOP), Input::Press { id, on: Pressed::Own })
                .await
                .is_refusal(),
            "{id}"
        );
    }
}
