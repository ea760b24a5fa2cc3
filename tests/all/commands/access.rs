//! One gate, and who may see its answers.

use serde_json::json;
use workboard::commands::{Delivery, Input, VERBS};
use workboard::model::Access;

use super::channel::{LOBBY, OUTSIDER, OWNER, PAYROLL, READER, SHOP, Server, UNBOUND, WRITER, from};

#[tokio::test]
async fn each_verb_lets_in_exactly_those_with_its_access() {
    let server = Server::new();
    let card = server.add(json!({ "title": "Secret plan" })).await;
    let senders = [
        (OUTSIDER, None),
        (READER, Some(Access::Read)),
        (WRITER, Some(Access::Write)),
        (OWNER, Some(Access::Owner)),
    ];
    for spec in VERBS {
        for (user, has) in senders {
            let before = server.cards();
            let answer = server
                .say(&from(user, LOBBY), &spec.example.replace("7f4a", card.short()))
                .await;
            let turned_away = answer.delivery.is_none() && answer.text().contains(" owner");
            assert_eq!(
                turned_away,
                has < Some(spec.access),
                "{} by {user}: {}",
                spec.name,
                answer.text()
            );
            if turned_away {
                assert!(!answer.text().contains("Secret"));
                assert_eq!(server.cards(), before);
            } else {
                assert_ne!(
                    answer.delivery,
                    Some(Delivery::Public),
                    "{} was posted for outsiders to read",
                    spec.name
                );
            }
        }
    }
}

#[tokio::test]
async fn native_reads_are_private_unless_shared_and_writes_are_not() {
    let server = Server::new();
    let card = server.add(json!({ "title": "Fix login" })).await;
    let cases: [(_, _, &[_], _); 7] = [
        (SHOP, "list", &[], Delivery::Private),
        (SHOP, "list", &[("share", "true")], Delivery::Public),
        (
            SHOP,
            "list",
            &[("share", "true"), ("board", "payroll")],
            Delivery::Private,
        ),
        (
            PAYROLL,
            "show",
            &[("share", "true"), ("card", card.short())],
            Delivery::Private,
        ),
        (UNBOUND, "list", &[("share", "true")], Delivery::Private),
        (SHOP, "log", &[("card", card.short())], Delivery::Private),
        (SHOP, "create", &[("title", "Another")], Delivery::Public),
    ];
    for (channel, verb, options, expected) in cases {
        let answer = server
            .send(&from(OWNER, channel), Input::Options { verb, options })
            .await;
        assert_eq!(
            (answer.delivery, answer.is_refusal()),
            (Some(expected), false),
            "{verb} {options:?}"
        );
    }
}

#[tokio::test]
async fn another_boards_card_does_not_exist_for_a_writer() {
    let server = Server::new();
    let secret = server
        .add(json!({ "title": "Salary review", "boardId": "payroll" }))
        .await;
    let own = server.add(json!({ "title": "Ours" })).await;
    let (writer, id) = (from(WRITER, SHOP), secret.short());
    let shown_in_payroll = server.say(&from(WRITER, PAYROLL), &format!("show {id}")).await;

    for typed in [
        format!("show {id}"),
        format!("create X --after {id}"),
        format!("edit {own} --after {id}"),
    ] {
        assert_eq!(
            server.say(&writer, &typed).await.text(),
            format!("Card not found: {id}\n")
        );
    }
    assert!(
        server
            .press(&writer, &shown_in_payroll, "Start")
            .await
            .text()
            .starts_with("Card not found")
    );
    for typed in [
        "list",
        "list --board payroll",
        "list --search salary",
        "dispatch",
        "diagnostics",
        "status",
    ] {
        assert!(!server.say(&writer, typed).await.text().contains("Salary"), "{typed}");
    }
    assert!(server.commands.suggest(&writer, "show", "card", "sal").is_empty());
    assert!(server.commands.suggest(&writer, "list", "board", "pay").is_empty());
}

#[tokio::test]
async fn an_owners_card_stays_on_the_channels_board_when_its_parent_is_elsewhere() {
    let server = Server::new();
    let parent = server
        .add(json!({ "title": "Salary review", "boardId": "payroll" }))
        .await;
    let made = server.ask(&format!("create Child --after {parent}")).await;
    assert_eq!(made.delivery, Some(Delivery::Private));
    let child = server.cards().pop().unwrap();
    assert_eq!(child.board.as_str(), "shop");
    let shown = server
        .say(&from(READER, SHOP), &format!("show {} --all", child.id))
        .await
        .text();
    assert!(!shown.contains("Salary") && !shown.contains(parent.short()), "{shown}");
}

#[tokio::test]
async fn suggestions_come_from_ids_and_titles_and_only_for_those_who_may_use_the_verb() {
    let server = Server::new();
    let card = server
        .add(json!({ "title": "請求書の合計が合わない".repeat(10) }))
        .await;
    let values = |user, verb, typed: &str| {
        let suggestions = server.commands.suggest(&from(user, LOBBY), verb, "card", typed);
        assert!(
            suggestions
                .iter()
                .all(|suggestion| suggestion.label.chars().count() <= 100)
        );
        suggestions
            .into_iter()
            .map(|suggestion| suggestion.value)
            .collect::<Vec<_>>()
    };
    for typed in ["", "合計", &format!("#{}", card.short()[..5].to_uppercase())] {
        assert_eq!(values(READER, "show", typed), [card.as_str()], "for {typed:?}");
    }
    assert!(values(READER, "move", "").is_empty() && values(OUTSIDER, "show", "").is_empty());
}

#[tokio::test]
async fn bind_opens_a_channel_until_unbind() {
    let server = Server::new();
    server.add(json!({ "title": "Visible" })).await;
    let (owner, member) = (from(OWNER, UNBOUND), from(OUTSIDER, UNBOUND));
    assert!(server.say(&member, "list").await.is_refusal());

    assert_eq!(server.say(&owner, "bind Shop").await.delivery, Some(Delivery::Public));
    server.say(&owner, "bind").await;
    assert!(server.say(&member, "list").await.text().contains("Visible"));

    server.say(&owner, "unbind").await;
    assert!(server.say(&member, "list").await.is_refusal());
    assert!(server.ask("bind payroll").await.text().contains("config file"));
}

#[tokio::test]
async fn a_typo_costs_no_command_and_a_limited_sender_is_told_when_to_retry() {
    let server = Server::limited_to(1);
    let reader = from(READER, SHOP);
    assert!(server.say(&reader, "lsit").await.text().contains("Did you mean list"));
    assert!(!server.say(&reader, "list").await.is_refusal());
    assert!(server.say(&reader, "list").await.text().contains("Try again in"));
    assert!(!server.ask("list").await.is_refusal());
}
