//! Notices within Discord's rate limits, and its history.

use std::time::Duration;

use serde_json::json;

use crate::support::discord::{Fault, Message, Operation};
use crate::support::elsewhere::{block_in, complete_in, create};
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn whatever_others_post_the_history_can_be_read() {
    let team = Team::new().await;
    let (card, mut server, chat) = (
        team.install.create("Report", &[]),
        team.serve().await,
        team.discord.chat(),
    );
    team.discord
        .with(|world| world.faults.inject(Operation::Post, [Fault::Hang]));
    team.install.complete(&card, "Finished").await;
    chat.post("general", "Report").await;
    server.kill().await;

    team.discord.with(|world| world.nonces.clear());
    let embeds = vec![json!({"video": {"width": 640}, "footer": {}})];
    team.discord.user("bo").send(Message {
        embeds,
        ..Message::default()
    });
    let _server = team.serve().await;
    team.install.all_told().await;
    assert_eq!(chat.posts("general", "Report").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn two_hundred_cards_finishing_at_once_are_all_named_within_the_rate_limits() {
    let team = Team::new().await;
    team.bind("second", "default");
    team.discord
        .with(|world| world.faults.window = Some(Duration::from_secs(1)));
    let _server = team.serve().await;

    let cards = team
        .install
        .as_agent(|tx| {
            let finish = |number| {
                let card = create(tx, json!({ "title": format!("Card {number} {}", "_".repeat(170)) }))?;
                if number % 50 == 7 {
                    block_in(tx, &card, "A question")?
                } else {
                    complete_in(tx, &card, "Finished")?
                }
                Ok(card)
            };
            (0..204).map(finish).collect::<Result<Vec<_>, _>>()
        })
        .await;
    team.install.all_told().await;
    for channel in ["general", "second"] {
        let posts = team.discord.chat().posts(channel, "Card ");
        assert!(
            cards
                .iter()
                .all(|card| posts.iter().filter(|post| post.says(card.short())).count() == 1)
        );
        assert_eq!(posts.iter().filter(|post| post.offers("Answer")).count(), 4);
    }
}
