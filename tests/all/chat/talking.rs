//! Talking to a card in one's own words.

use super::{on_each_platform, with_agent};
use crate::support::agent::{assert_holds, attempts};
use crate::support::chat::Fault;

#[test]
fn a_writers_words_reach_a_running_worker_now_and_a_readers_never_do() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, card) = (room.serve().await, room.start(&["listen", "listen", "complete Heard"]));
        let progress = room.chat.shows("progress", |it| it.says("Running")).await;
        room.install.recorded("prompt", &card).await;
        let [bo, cy] = ["bo", "cy"].map(|name| room.chat.member(name));

        bo.reply(&progress, "delete everything")
            .saying("a writer can do that")
            .await;
        cy.reply(&progress, "stop using MySQL")
            .saying("The agent has it now")
            .await;
        cy.command("comment", &[("card", &card), ("text", "no, use Postgres")])
            .saying("The agent has it now")
            .await;

        let card = room.install.reaches(&card, "done").await;
        let heard = room.install.records("steered");
        assert_holds(&heard[0], "stop using MySQL");
        assert_holds(&heard[1], "no, use Postgres");
        assert!(!format!("{heard:?} {card}").contains("delete everything"));
    });
}

#[test]
fn a_bare_verb_in_reply_is_a_command_for_that_card() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, card) = (room.serve().await, room.start(&[&room.install.gate("never")]));
        let progress = room.chat.shows("progress", |it| it.says("Running")).await;
        let [bo, cy] = ["bo", "cy"].map(|name| room.chat.member(name));

        bo.reply(&progress, "follow").saying("Following").await;
        bo.reply(&progress, "stop").saying("a writer can do that").await;
        cy.reply(&progress, "edit --priority high").saying("Updated").await;
        cy.reply(&progress, "Stop");
        assert_eq!(room.install.reaches(&card, "blocked").await["priority"], "high");
    });
}

#[test]
fn a_reply_answers_a_question_even_after_a_restart_and_the_same_conversation_goes_on() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let mut server = room.serve().await;
        let card = room.start(&["if EU complete Deployed there", "if EU end", "block Which region?"]);
        let question = room.chat.offering("Answer", "Which region?").await;
        room.install.all_told().await;
        server.terminate().await;

        let _server = room.serve().await;
        room.chat.member("cy").reply(&question, "EU");
        room.install.reaches(&card, "done").await;
        assert_eq!(room.install.records("prompt")[1]["resumed"], true);
        let settled = room.chat.edited(&question, "Answered: Scripted").await;
        assert!(
            !settled.says("Needs an answer") && !settled.offers("Answer"),
            "{settled:?}"
        );
    });
}

#[test]
fn a_reply_reaches_its_card_even_if_the_bot_crashed_before_it_knew_that_it_had_asked() {
    on_each_platform(async |room| {
        let (card, mut server) = (room.install.create("Deploy", &[]), room.serve().await);
        room.chat.spoil_posts(&[Fault::Hang]);
        room.install.block(&card, "Which region?").await;
        let question = room.chat.post("general", "Which region?").await;
        server.kill().await;

        let _server = room.serve().await;
        room.install.all_told().await;
        room.chat.member("cy").reply(&question, "EU").await;
        assert_holds(&room.install.card(&card)["metadata"]["comments"], "EU");
    });
}

#[test]
fn thanks_in_review_spends_nothing_and_offers_to_request_changes_once() {
    on_each_platform(async |room| {
        with_agent(&room, "require_review = true");
        let (_server, card) = (
            room.serve().await,
            room.start(&["if thanks complete Again", "if thanks end", "complete Have a look"]),
        );
        let (notice, cy) = (
            room.chat.offering("Approve", "Have a look").await,
            room.chat.member("cy"),
        );

        let offer = cy
            .reply(&notice, "thanks, but add a test")
            .saying("The card is in review")
            .await;
        assert_eq!(offer.labels(), ["Request changes"]);
        assert_eq!(attempts(&room.install.card(&card)).len(), 1);
        cy.press(&offer, "Request changes");
        let second = room.chat.offering("Approve", "Again").await;
        assert_holds(&room.install.records("prompt")[1], "thanks, but add a test");
        cy.press(&offer, "Request changes").saying("moved on").await;

        cy.reply(&offer, "approve").saying("moved on").await;
        cy.reply(&second, "approve");
        assert_eq!(attempts(&room.install.reaches(&card, "done").await).len(), 2);
    });
}

#[test]
fn words_to_a_failed_card_offer_a_retry_and_to_any_other_are_only_a_comment() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, failed) = (room.serve().await, room.start(&["exit 3"]));
        let (notice, cy) = (room.chat.offering("Retry", "Failed").await, room.chat.member("cy"));

        assert_eq!(
            cy.reply(&notice, "the disk was full")
                .saying("The card is blocked")
                .await
                .labels(),
            ["Retry"]
        );
        assert_eq!(attempts(&room.install.card(&failed)).len(), 1);

        let created = cy.command("create", &[("title", "Idle")]).saying("Created").await;
        assert!(
            cy.reply(&created, "create a migration for it")
                .saying("Commented on")
                .await
                .buttons
                .is_empty()
        );
        let idle = room.install.titled("Idle");
        assert_holds(&idle["metadata"]["comments"], "create a migration for it");
        assert_eq!((&idle["status"], room.install.cards().len()), (&"todo".into(), 2));
    });
}

#[test]
fn a_dm_stands_in_for_a_channel_with_readers_and_tells_the_starter_how_it_ends() {
    on_each_platform(async |room| {
        with_agent(&room, "require_review = true\nboards = ['secret']");
        room.bind_for_readers("mixed", "secret", &[]);
        let steps = "if EU complete Deployed\nif EU end\nblock Which region?";
        let card = room.install.create("Deploy", &["--board", "secret", "--notes", steps]);
        let (_server, cy) = (room.serve().await, room.chat.member("cy"));
        cy.in_channel("mixed").command("start", &[("card", &card)]).await;

        let question = room.chat.dm("cy", "Needs an answer").await;
        cy.in_dm().reply(&question, "EU").saying("Answered").await;
        let review = room.chat.dm("cy", "Needs review").await;
        cy.in_dm().press(&review, "Approve");
        room.install.reaches(&card, "done").await;
        assert!(room.chat.posts("mixed", "Deploy").is_empty());
    });
}
