//! What people see when they use the commands.

use crate::support::discord::{BOT, Operation};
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
    assert_eq!(team.install.titles(), ["Typed plainly"]);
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
