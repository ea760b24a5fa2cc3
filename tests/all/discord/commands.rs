//! What people see when they use the commands.

use std::collections::BTreeSet;

use crate::support::discord::{BOT, Operation, id_of};
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn a_card_is_created_found_and_shown_in_one_round_trip_each() {
    let team = Team::new().await;
    let _server = team.serve().await;
    let (ada, bo) = (team.discord.user("ada"), team.discord.user("bo"));

    let made = ada
        .slash("create", &[("title", "Fix login"), ("priority", "high")])
        .await;
    let id = team.install.cards()[0]["id"].as_str().unwrap().to_owned();
    assert!(made.text().contains(&id[..8]) && !made.is_private(), "{made:?}");

    let choices = bo.autocomplete("show", "card", "login").await;
    assert!(
        matches!(&choices[..], [(label, _)] if label.contains("Fix login")),
        "{choices:?}"
    );
    let shown = bo.slash("show", &[("card", &choices[0].1)]).await;
    assert!(shown.text().contains("Fix login") && shown.is_private(), "{shown:?}");
    assert_eq!(shown.round_trips, 1);

    let shared = bo.slash("list", &[("share", "true")]).await;
    assert!(
        shared.text().contains("Fix login") && !shared.is_private(),
        "{shared:?}"
    );
    assert_eq!(shared.round_trips, 1);
    let dispatched = ada
        .slash("dispatch", &[("max-starts", "2"), ("dry-run", "false")])
        .await;
    assert!(dispatched.text().contains("todo"), "{dispatched:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_messages_addressed_to_the_bot_are_answered() {
    let team = Team::new().await;
    team.install.create("Fix login", &[]);
    let _server = team.serve().await;
    let (ada, bo) = (team.discord.user("ada"), team.discord.user("bo"));

    bo.post("list");
    bo.post("/workboard list");
    bo.post(&format!("I asked <@{BOT}> for the list"));
    for typed in [format!("<@{BOT}> list"), format!(" <@!{BOT}>, /workboard list")] {
        assert!(bo.say(&typed).await.text().contains("Fix login"));
    }
    assert!(ada.in_dm().say("list").await.text().contains("Fix login"));
    assert_eq!(team.discord.with(|world| world.count(Operation::Post)), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn plain_text_is_read_with_the_content_intent() {
    let team = Team::with("message_content = true", 100).await;
    team.discord.with(|world| world.has_content_intent = true);
    let _server = team.serve().await;
    let ada = team.discord.user("ada");

    ada.post("create Just chatting");
    ada.say("/workboard create Typed plainly").await;
    assert_eq!(team.titles(), ["Typed plainly"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn hostile_text_stays_text_and_all_of_it_can_be_reached() {
    let team = Team::new().await;
    let title = format!("@everyone <@{}> <@&42> [docs](https://example.com)", id_of("ada"));
    let mixed = team
        .install
        .create(&title, &["--notes", &format!("```\n{}LASTWORD", "注意*_ ".repeat(700))]);
    let all_markup = team
        .install
        .create("Stars", &["--notes", &format!("{}LASTWORD", "*".repeat(3990))]);
    let _server = team.serve().await;
    let bo = team.discord.user("bo");

    for answer in [bo.slash("show", &[("card", &mixed)]).await, bo.mention("list").await] {
        assert!(
            answer.text().contains(r"\<@&42> \[docs\](<https://example.com>)"),
            "{}",
            answer.text()
        );
        assert!(answer.message().pings.is_empty() && answer.message().content.is_empty());
    }
    for card in [mixed, all_markup] {
        let mut shown = bo.slash("show", &[("card", &card)]).await;
        while !shown.text().contains("LASTWORD") {
            shown = bo.press(shown.message(), "Next").await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn titles_in_any_script_fit_every_limit() {
    let team = Team::new().await;
    let titles = [
        "請求書の合計が合わない".repeat(10),
        "إصلاح الدفع".to_owned(),
        "👨‍👩‍👧".repeat(30),
        "_".repeat(180),
    ];
    let _server = team.serve().await;
    let ada = team.discord.user("ada");

    for title in titles.iter().cycle().take(28) {
        ada.slash("create", &[("title", title)]).await;
    }
    assert!(ada.slash("list", &[]).await.message().files.is_empty());
    assert!(!ada.autocomplete("show", "card", "").await.is_empty());
    assert!(!ada.slash("dispatch", &[]).await.is_private());
    assert_eq!(team.titles().len(), 28);
}

#[tokio::test(flavor = "multi_thread")]
async fn paging_reaches_each_live_card_once_across_a_restart() {
    let team = Team::new().await;
    let creates: Vec<_> = (0..120).map(|number| format!("create Item{number:03}")).collect();
    team.install
        .chat(&creates.iter().map(String::as_str).collect::<Vec<_>>());
    let archives = team
        .install
        .cards()
        .into_iter()
        .filter(|card| card["title"].as_str().unwrap() >= "Item070");
    let archives: Vec<_> = archives
        .map(|card| format!("archive {}", card["id"].as_str().unwrap()))
        .collect();
    team.install
        .chat(&archives.iter().map(String::as_str).collect::<Vec<_>>());
    let mut server = team.serve().await;
    let bo = team.discord.user("bo");
    let mut page = bo.slash("list", &[]).await;
    assert!(page.text().contains("70"), "{}", page.text());

    server.terminate().await;
    let _server = team.serve().await;
    let (first, mut seen) = (page.message().id, BTreeSet::new());
    loop {
        let text = page.text();
        assert!(
            text.match_indices("Item")
                .all(|(at, _)| seen.insert(text[at..at + 7].to_owned())),
            "{text}"
        );
        if !page.message().labels().contains(&"Next") {
            break;
        }
        page = bo.press(page.message(), "Next").await;
        assert_eq!(page.message().id, first);
    }
    assert_eq!(seen, (0..70).map(|number| format!("Item{number:03}")).collect());
}

#[tokio::test(flavor = "multi_thread")]
async fn paging_somebody_elses_list_opens_a_private_copy() {
    let team = Team::new().await;
    team.install.chat(&["create A card"; 40]);
    let _server = team.serve().await;
    let (bo, cy) = (team.discord.user("bo"), team.discord.user("cy"));

    for list in [bo.slash("list", &[("share", "true")]).await, bo.mention("list").await] {
        assert!(cy.press(list.message(), "Next").await.is_private());
        assert_eq!(bo.press(list.message(), "Next").await.message().id, list.message().id);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_message_becomes_a_card_that_links_back_to_it() {
    let team = Team::new().await;
    let _server = team.serve().await;
    let (ada, bo) = (team.discord.user("ada"), team.discord.user("bo"));
    let message = bo.post(&format!("The export button is broken\n{}", "Details. ".repeat(400)));

    let refused = bo.message_command("Add to Workboard", &message).await;
    assert!(refused.is_private() && refused.modal.is_none());
    let form = ada.message_command("Add to Workboard", &message).await;
    ada.submit(&form, &[]).await;

    let card = &team.install.cards()[0];
    assert_eq!(card["title"], "The export button is broken");
    assert!(
        card["sourceUrl"]
            .as_str()
            .unwrap()
            .ends_with(&format!("/{}/{}", message.channel, message.id)),
        "{card}"
    );
}
