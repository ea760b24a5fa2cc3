//! Everything can be reached, however much there is.

use serde_json::json;
use workboard::auth::Sender;
use workboard::board::{self, CardFields};
use workboard::commands::{Delivery, Input, Pressed};

use super::channel::{Answer, OWNER, READER, SHOP, Server, from, params};

async fn add_items(server: &Server, count: usize, notes: &str) {
    let item = |n| params(json!({ "title": format!("Item{n:03}"), "notes": notes, "boardId": "shop" }));
    let items: Vec<CardFields> = (0..count).map(item).collect();
    server
        .write(|tx| items.into_iter().try_for_each(|item| board::create(tx, item).map(drop)))
        .await;
}

fn items(text: &str) -> Vec<usize> {
    text.split("Item")
        .skip(1)
        .map(|rest| rest[..3].parse().unwrap())
        .collect()
}

async fn every_page(server: &Server, typed: &str) -> Vec<Answer> {
    let mut pages = vec![server.ask(typed).await];
    while let Some(last) = pages.last().filter(|last| last.labels().contains(&"Next")) {
        pages.push(server.press(&from(READER, SHOP), last, "Next").await);
    }
    pages
}

#[tokio::test]
async fn paging_reaches_each_card_once_whatever_the_length_of_the_filters() {
    let server = Server::new();
    let long = "a-long-phrase-😀-".repeat(10);
    add_items(&server, 25, &long).await;
    server.add(json!({ "title": "Item999", "priority": "low" })).await;

    for typed in ["list --priority normal".to_owned(), format!("list --search {long}")] {
        let pages = every_page(&server, &typed).await;
        assert_eq!(
            pages.iter().flat_map(|page| items(&page.text())).collect::<Vec<_>>(),
            Vec::from_iter(0..25)
        );
        assert!(pages[0].text().contains("10 of 25 cards"));
        assert_eq!(
            server.press(&from(READER, SHOP), &pages[2], "Previous").await.reply,
            pages[1].reply
        );
    }
}

#[tokio::test]
async fn paging_someone_elses_list_opens_a_private_copy() {
    let server = Server::new();
    add_items(&server, 11, "").await;
    let page = server.ask("list").await;
    for (on, expected) in [(Pressed::Own, Delivery::Replace), (Pressed::Others, Delivery::Private)] {
        let turned = server
            .send(
                &from(OWNER, SHOP),
                Input::Press {
                    id: page.button("Next"),
                    on,
                },
            )
            .await;
        assert_eq!(turned.delivery, Some(expected));
    }
}

#[tokio::test]
async fn a_surface_without_buttons_is_told_how_to_go_on() {
    let server = Server::new();
    add_items(&server, 11, "").await;
    let client = Sender::Local { reader: true };
    let first = server.commands.respond(&client, "list").await.to_string();
    let option = first
        .lines()
        .find_map(|line| line.strip_prefix("Next: the same command with "))
        .unwrap();
    assert_eq!(
        items(
            &server
                .commands
                .respond(&client, &format!("list {option}"))
                .await
                .to_string()
        ),
        [10]
    );
}

#[tokio::test]
async fn all_of_a_long_card_can_be_reached() {
    let server = Server::new();
    let card = server
        .add(json!({ "title": "Long", "notes": format!("```\n{}LASTWORD", "注意*_ ".repeat(700)) }))
        .await;
    for n in 0..60 {
        server
            .ask(&format!("comment {card} Item{n:03} {}", "ک".repeat(1900)))
            .await;
    }
    let pages = every_page(&server, &format!("show {card}")).await;
    let text: String = pages.iter().map(Answer::text).collect();
    assert!(pages.len() > 1 && pages.iter().all(|page| page.text().chars().count() < 6000));
    assert_eq!((text.matches("注意").count(), text.contains("LASTWORD")), (700, true));
    assert_eq!(items(&text), Vec::from_iter(55..60));
    assert!(text.contains("Comments (last 5 of 60)"));

    let whole = server.press(&from(READER, SHOP), &pages[0], "Whole history").await;
    assert_eq!(items(whole.reply.files[0].text().unwrap()), Vec::from_iter(0..60));
}

#[tokio::test]
async fn a_question_stays_in_view_however_much_is_said_after_it() {
    let server = Server::new();
    let card = server.add(json!({ "title": "Work" })).await;
    let id = card.clone();
    server
        .write(move |tx| board::block(tx, &id, params(json!({ "reason": "Which region?" }))))
        .await;
    for n in 0..30 {
        server.ask(&format!("comment {card} Remark {n}")).await;
    }
    assert!(
        server
            .ask(&format!("show {card}"))
            .await
            .text()
            .contains("Why it is blocked\n> Which region?")
    );
}
