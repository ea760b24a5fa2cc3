//! The kinds of message that Discord has, and what it hides of them without the Message Content Intent.

use serde_json::json;

use crate::support::agent::assert_holds;
use crate::support::discord::{BOT, BOT_ROLE, Message, id_of};
use crate::support::team::Team;

fn reply(to: &Message, content: &str) -> Message {
    Message {
        content: content.to_owned(),
        reply_to: Some(to.id),
        ..Message::default()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn where_discord_hides_a_message_the_bot_says_what_to_do_instead() {
    let team = Team::new().await;
    let (_server, ada, general) = (team.serve().await, team.discord.user("ada"), id_of("general"));

    ada.post(&format!("<@&{}> list", id_of("ops")));
    ada.post(&format!("<@&{BOT_ROLE}> list"));
    team.discord.post_saying(general, "mentions my role and not me").await;

    let created = ada.slash("create", &[("title", "Deploy")]).await;
    ada.send(reply(created.message(), "to Europe"));
    team.discord.post_saying(general, "start it with a mention of me").await;

    ada.send(reply(
        &team.discord.user("bo").post("It is broken"),
        &format!("<@{BOT}> create fix this"),
    ));
    team.discord.post_saying(general, "Add to Workboard").await;
    assert_eq!(team.discord.with(|world| world.posts(general).len()), 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn with_the_intent_a_mention_of_the_bots_role_is_a_command() {
    let team = Team::with("message_content = true", 30).await;
    team.discord.with(|world| world.has_content_intent = true);
    let _server = team.serve().await;
    team.discord
        .user("ada")
        .say(&format!("<@&{BOT_ROLE}> create By role"))
        .await;
    assert_eq!(team.install.titles(), ["By role"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mention_in_a_cards_thread_is_for_that_card() {
    let team = Team::new().await;
    team.install.add_agent_with("builder", &["--talks"], "");
    let (card, _server) = (
        team.install.scripted(&["listen", "complete Heard"], &[]),
        team.serve().await,
    );
    team.discord.user("ada").slash("start", &[("card", &card)]).await;
    let thread = team
        .discord
        .chat()
        .shows("progress", |it| it.says("Running"))
        .await
        .thread
        .unwrap();
    team.install.recorded("prompt", &card).await;

    let in_thread = team.discord.user("ada").at(thread.parse().unwrap());
    in_thread.post("just between us");
    in_thread.mention("no, use Postgres").await;
    assert_holds(team.install.recorded("steered", &card).await, "no, use Postgres");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forwarded_message_and_one_made_of_components_are_captured_with_their_text() {
    let team = Team::new().await;
    let (_server, ada) = (team.serve().await, team.discord.user("ada"));
    let forward = Message {
        forwarded: Some("Passed on".to_owned()),
        ..Message::default()
    };
    let rows = vec![json!({"type": 17, "components": [{"type": 10, "content": "In a container"}]})];

    for message in [
        forward,
        Message {
            rows,
            ..Message::default()
        },
    ] {
        let form = ada
            .message_command("Add to Workboard", &team.discord.user("bo").send(message))
            .await;
        ada.submit(&form, &[]).await;
    }
    assert_eq!(team.install.titles(), ["In a container", "Passed on"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slash_command_takes_a_file() {
    let team = Team::new().await;
    let _server = team.serve().await;
    team.discord
        .user("ada")
        .slash("create", &[("title", "Crash"), ("file", "message.txt")])
        .await;
    assert_eq!(team.install.stored_files(), ["message.txt"]);
}
