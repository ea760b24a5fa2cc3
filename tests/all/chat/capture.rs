//! Making cards of what people wrote.

use super::{on_each_platform, on_those_that, with_agent};
use crate::support::agent::{assert_holds, attempts};
use crate::support::chat::{File, Room, Shown};

fn bug_report(room: &Room) -> Shown {
    room.chat.member("bo").chatter(
        "The export button is broken\nIt spins for ever",
        &[File::new("log.txt", "Timeout")],
    )
}

/// The card has the report's words, file and link, and its author is told what comes of it.
async fn assert_captured(room: &Room, title: &str, report: &Shown) {
    let card = room.install.titled(title);
    assert_holds(&card["notes"], "It spins for ever");
    assert_holds(&card["sourceUrl"], report.id.rsplit('/').next().unwrap());
    assert_eq!(room.install.stored_files(), ["Timeout"]);
    room.install.complete(card["id"].as_str().unwrap(), "Mended").await;
    assert_eq!(
        room.chat.post("general", "Mended").await.pings,
        ["cy", "bo"].map(|name| room.chat.person(name))
    );
}

#[test]
fn create_in_reply_takes_the_other_messages_text_files_and_link_and_its_author_follows() {
    on_each_platform(async |room| {
        let (_server, report) = (room.serve().await, bug_report(&room));
        room.chat.member("cy").reply(&report, "create fix this").await;
        assert_captured(&room, "fix this", &report).await;
    });
}

#[test]
fn add_to_workboard_does_the_same_through_a_form() {
    on_those_that(
        |it| it.has_menu,
        async |room| {
            let (_server, report, cy) = (room.serve().await, bug_report(&room), room.chat.member("cy"));
            let refusal = room.chat.member("bo").capture(&report).await.message();
            assert!(refusal.only_for.is_some() && !refusal.is_form, "{refusal:?}");
            cy.submit(&cy.capture(&report).form().await, None).await;
            assert_captured(&room, "The export button is broken", &report).await;
        },
    );
}

#[test]
fn text_that_is_no_command_is_offered_as_a_card_and_taken_up_once() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let mut server = room.serve().await;
        let [bo, cy] = ["bo", "cy"].map(|name| room.chat.member(name));

        for word in ["push", "test", "allow"] {
            assert!(!cy.say(word).await.says("Did you mean"), "{word}");
        }
        assert!(bo.say("the login page is slow").await.message().buttons.is_empty());
        let offer = cy
            .say_with("the login page is slow", &[File::new("times.txt", "9 s")])
            .await
            .message();
        assert_eq!(offer.labels(), ["Create card", "Create and start"]);
        assert!(room.install.cards().is_empty());
        server.terminate().await;

        let _server = room.serve().await;
        cy.press(&offer, "Create and start").saying("Created").await;
        for label in offer.labels() {
            cy.press(&offer, label).saying("already").await;
        }
        let card = room
            .install
            .reaches(&room.install.id_by_title("the login page is slow"), "done")
            .await;
        assert_eq!((room.install.cards().len(), attempts(&card).len()), (1, 1));
        assert_eq!(room.install.stored_files(), ["9 s"]);
    });
}

#[test]
fn a_list_becomes_a_card_for_each_item_at_one_press_or_a_double_tap() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, cy) = (room.serve().await, room.chat.member("cy"));
        let tasks: Vec<_> = (1..=8).map(|number| format!("Task {number}")).collect();

        let offer = cy
            .say(&format!("create --priority high\n- {}", tasks.join("\n- ")))
            .await
            .message();
        let first = cy.press(&offer, "Create 8 cards");
        cy.press(&offer, "Create 8 cards");
        first.saying("already").await;

        let created = room.chat.edited(&offer, "Created 8 cards").await;
        assert!(
            created.offers("Start: Task 8") && !created.offers("Create 8 cards"),
            "{created:?}"
        );
        assert_eq!(room.install.titles(), tasks);
        assert!(room.install.cards().iter().all(|card| card["priority"] == "high"));
    });
}
