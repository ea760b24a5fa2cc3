//! Whatever people and agents write stays text, and is shown well. Each fake also refuses a ping, a preview or a trap.

use super::on_each_platform;

const HOSTILE: &str = "@everyone @bo_tg /stop main.rs Vec<T> <!channel> <@UADA> <@&42> a&b [docs](https://example.com)";

#[test]
fn hostile_text_is_shown_as_it_was_written_and_pings_nobody() {
    on_each_platform(async |room| {
        let (card, _server) = (room.install.create(HOSTILE, &[]), room.serve().await);
        let ada = room.chat.member("ada");
        room.install
            .block(&card, &HOSTILE[..HOSTILE.find(" a&").unwrap()])
            .await;
        let notice = room.chat.offering("Answer", HOSTILE).await;
        assert_eq!(
            notice
                .text
                .matches("@everyone @bo_tg /stop main.rs Vec<T> <!channel>")
                .count(),
            2,
            "{notice:?}"
        );

        ada.say("list").saying("@everyone @bo_tg /stop main.rs Vec<T>").await;
        ada.command("show", &[("card", &card)]).saying(HOSTILE).await;
        ada.press(&notice, "Answer").form().await;
        ada.press(&notice, "Retry").await;
        assert!(room.chat.shown().iter().all(|it| it.pings.is_empty() || it.is_form));
    });
}

#[test]
fn what_a_person_types_reaches_the_card_as_it_was_typed() {
    on_each_platform(async |room| {
        let (_server, title) = (room.serve().await, "Vec<T> & a &lt; b 😀 https://example.com/?a=1&b=2");
        room.chat.member("ada").say(&format!("create {title}")).await;
        room.chat.member("ada").command("create", &[("title", title)]).await;
        assert_eq!(room.install.titles(), [title; 2]);
    });
}

#[test]
fn an_agents_markdown_is_formatted_and_each_link_shows_where_it_leads() {
    on_each_platform(async |room| {
        let (card, _server) = (room.install.create("Report", &[]), room.serve().await);
        let summary = "## What changed\n\n- **Added** `retry()`\n- See [the docs](https://example.com/a)\n\n```rust\nlet a = b * c;\n```";
        room.install.complete(&card, summary).await;

        let notice = room.chat.post("general", "What changed").await;
        assert!(
            ["What changed", "Added"]
                .iter()
                .all(|it| notice.bold.contains(&(*it).to_owned())),
            "{notice:?}"
        );
        assert!(
            ["retry()", "let a = b * c;"]
                .iter()
                .all(|it| notice.code.contains(&(*it).to_owned())),
            "{notice:?}"
        );
        assert!(
            notice.says("the docs") && notice.says("https://example.com/a"),
            "{notice:?}"
        );
        assert!(
            !["##", "**", "`", "](", "\\"].iter().any(|mark| notice.says(mark)),
            "{notice:?}"
        );
    });
}

#[test]
fn the_end_of_the_longest_notes_can_be_reached() {
    on_each_platform(async |room| {
        let notes = [
            format!("```\n{}", "注意*_ ".repeat(700)),
            "*".repeat(3990),
            "@a b ".repeat(790),
            "😀".repeat(1990),
        ];
        let (_server, ada) = (room.serve().await, room.chat.member("ada").in_dm());
        for notes in notes {
            let card = room.install.create("Long", &["--notes", &format!("{notes}LASTWORD")]);
            let mut shown = ada.say(&format!("show {card}")).await.message();
            while !shown.says("LASTWORD") && shown.offers("Next") {
                shown = ada.press(&shown, "Next").await.message();
            }
            if !shown.says("LASTWORD") {
                assert!(shown.says("attached file"), "{shown:?}");
                let end = format!("{}LASTWORD", notes.chars().last().unwrap());
                room.chat
                    .shows("the file", |it| it.files.iter().any(|(_, text)| text.contains(&end)))
                    .await;
            }
        }
    });
}

#[test]
fn titles_in_any_script_fit_every_limit() {
    on_each_platform(async |room| {
        let titles = [
            "請求書の合計が合わない".repeat(10),
            "إصلاح الدفع".to_owned(),
            "👨‍👩‍👧".repeat(30),
            "_".repeat(180),
        ];
        room.install.add_agent("builder", "");
        let (_server, ada) = (room.serve().await, room.chat.member("ada").in_dm());

        for title in titles.iter().cycle().take(24) {
            ada.command("create", &[("title", title)]).await;
        }
        assert_eq!(room.install.titles().len(), 24);
        for verb in ["list", "dispatch"] {
            let answer = ada.command(verb, &[]).await;
            assert!(
                !answer.says("attached file") && !answer.says("does not fit"),
                "{answer:?}"
            );
        }
    });
}
