//! Taking a card from idea to done with buttons alone.

use std::collections::BTreeSet;

use serde_json::json;

use super::{on_each_platform, with_agent};
use crate::support::agent::{attempts, no_workers};
use crate::support::elsewhere::create;

#[test]
fn a_question_is_answered_in_a_form_after_a_restart_and_the_answer_reaches_the_next_attempt() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let mut server = room.serve().await;
        let card = room.start(&[
            "if Europe complete Deployed there",
            "if Europe end",
            "block Which region?",
        ]);
        let question = room.chat.offering("Answer", "Which region?").await;
        room.install.all_told().await;
        server.terminate().await;

        let (_server, [bo, cy]) = (room.serve().await, ["bo", "cy"].map(|name| room.chat.member(name)));
        let refusal = bo.press(&question, "Answer").saying("a writer can do that").await;
        assert_eq!(refusal.only_for, Some(room.chat.person("bo")));
        let form = cy.press(&question, "Answer").form().await;
        bo.submit(&form, Some("Nowhere")).saying("a writer can do that").await;
        cy.submit(&form, Some("The one in Europe"));

        let settled = room.chat.edited(&question, "Answered: Scripted").await;
        assert!(
            settled.says("Which region?") && !settled.says("Needs an answer") && !settled.offers("Answer"),
            "{settled:?}"
        );
        room.chat.post("general", "Deployed there").await;
        assert!(!room.install.card(&card).to_string().contains("Nowhere"));
    });
}

#[test]
fn two_people_pressing_at_once_cause_one_change() {
    on_each_platform(async |room| {
        with_agent(&room, "slots = 2");
        let (_server, card) = (room.serve().await, room.start(&["block Stuck"]));
        let first = room.chat.offering("Retry", "Stuck").await;

        let presses = ["ada", "cy"].map(|name| room.chat.member(name).press(&first, "Retry"));
        room.chat.shows("a refusal", |it| it.only_for.is_some()).await;
        for press in presses {
            press.await;
        }
        room.chat
            .shows("the second notice", |it| it.id != first.id && it.offers("Retry"))
            .await;
        no_workers(&room.install).await;
        assert_eq!(attempts(&room.install.card(&card)).len(), 2);
    });
}

#[test]
fn nothing_on_the_first_attempts_notice_can_approve_the_second() {
    on_each_platform(async |room| {
        with_agent(&room, "require_review = true");
        let (_server, card) = (
            room.serve().await,
            room.start(&["if test complete Second look", "if test end", "complete First look"]),
        );
        let [ada, bo] = ["ada", "bo"].map(|name| room.chat.member(name));
        let first = room.chat.offering("Approve", "First look").await;

        bo.press(&first, "Follow").saying("Following").await;
        ada.submit(&ada.press(&first, "Request changes").form().await, Some("Add a test"));
        let second = room.chat.offering("Approve", "Second look").await;
        assert_eq!(second.pings, [room.chat.person("bo")]);
        ada.press(&first, "Approve").saying("moved on").await;
        ada.reply(&first, "approve").saying("moved on").await;
        bo.press(&second, "Approve").saying("a writer can do that").await;
        assert_eq!(room.install.card(&card)["status"], "review");

        ada.press(&second, "Approve");
        let approved = room.chat.edited(&second, "Approved: Scripted").await;
        assert!(
            approved.says("Second look") && !approved.says("Needs review") && approved.buttons.is_empty(),
            "{approved:?}"
        );
        assert_eq!(approved.text.matches(&card[..8]).count(), 1, "{approved:?}");
        assert_eq!(room.install.card(&card)["status"], "done");
    });
}

#[test]
fn a_notice_says_so_once_its_card_is_approved_somewhere_else() {
    on_each_platform(async |room| {
        with_agent(&room, "require_review = true");
        let (_server, card) = (room.serve().await, room.start(&["complete Have a look"]));
        let notice = room.chat.offering("Approve", "Needs review").await;

        room.install.chat(&[&format!("approve {card}")]);
        let approved = room.chat.edited(&notice, "Approved: Scripted").await;
        assert!(
            approved.says("Have a look") && !approved.says("Needs review") && approved.buttons.is_empty(),
            "{approved:?}"
        );
    });
}

#[test]
fn the_dispatch_reply_names_what_it_left_in_todo_and_starts_one_card_at_a_time() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let cards = ["First", "Second"].map(|title| room.install.create(title, &[]));
        let (_server, ada) = (room.serve().await, room.chat.member("ada"));

        let reply = ada.command("dispatch", &[]).await.message();
        assert_eq!(reply.labels(), ["Start: First", "Start: Second"]);
        ada.press(&reply, "Start: First");
        assert_eq!(room.chat.edited(&reply, "Started by").await.labels(), ["Start: Second"]);
        room.chat.post("general", "Done: First").await;
        assert_eq!(room.install.card(&cards[1])["status"], "todo");
    });
}

#[test]
fn paging_reaches_each_live_card_once_across_a_restart() {
    on_each_platform(async |room| {
        let title = |number: usize| format!("Item{number:03}");
        let cards = room
            .install
            .as_agent(move |tx| {
                (0..90)
                    .map(|it| create(tx, json!({"title": title(it)})))
                    .collect::<Result<Vec<_>, _>>()
            })
            .await;
        let old: Vec<_> = cards[70..].iter().map(|card| card.as_str()).collect();
        room.install.chat(&[&format!("archive {}", old.join(" "))]);
        let (mut server, bo) = (room.serve().await, room.chat.member("bo"));
        // A filter makes the buttons' data longer than Telegram takes.
        let mut page = bo
            .command(
                "list",
                &[("search", "Item"), ("status", "todo"), ("priority", "normal")],
            )
            .await
            .message();
        server.terminate().await;

        let (_server, first, mut seen) = (room.serve().await, page.id.clone(), BTreeSet::new());
        loop {
            let mut titles = page
                .text
                .match_indices("Item0")
                .map(|(at, _)| page.text[at..at + 7].to_owned());
            assert!(titles.all(|title| seen.insert(title)), "{page:?}");
            if !page.offers("Next") {
                break;
            }
            page = bo.press(&page, "Next").await.message();
            assert_eq!(page.id, first);
        }
        assert_eq!(seen, (0..70).map(title).collect());
    });
}
