//! Answers get through, once and in time, when Discord or the store is in trouble.

use std::time::Duration;

use rusqlite::Connection;

use crate::support::discord::{BOT, Fault, Operation, id_of, permission};
use crate::support::team::Team;

const MOMENT: Duration = Duration::from_millis(300);

fn hold_write_lock(team: &Team) -> Connection {
    let other = Connection::open(team.install.database()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    other
}

#[tokio::test(flavor = "multi_thread")]
async fn an_acknowledgement_survives_each_kind_of_fault() {
    let team = Team::new().await;
    let _server = team.serve().await;

    for fault in [Fault::Status(500), Fault::RateLimit(MOMENT), Fault::LoseAnswer] {
        team.discord
            .with(|world| world.faults.inject(Operation::Callback, [fault]));
        let answer = team.discord.user("bo").slash("help", &[]).await;
        assert!(
            answer.messages.len() == 1 && answer.text().contains("dispatch"),
            "{fault:?}: {answer:?}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_typed_answer_shows_once_through_errors_limits_and_time_outs() {
    let team = Team::new().await;
    let mut server = team.serve().await;
    let faults = [
        Fault::Status(503),
        Fault::RateLimit(MOMENT),
        Fault::LoseAnswer,
        Fault::Hang,
    ];
    team.discord.with(|world| world.faults.inject(Operation::Post, faults));

    team.discord.user("bo").mention("help").await;
    team.discord
        .until("a try after the time-out", |world| {
            (world.count(Operation::Post) == 5).then_some(())
        })
        .await;
    server.terminate().await;
    assert_eq!(team.discord.with(|world| world.posts(id_of("general")).len()), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_burst_of_typed_commands_stays_within_the_limits() {
    let team = Team::new().await;
    team.discord.with(|world| world.faults.window = Some(MOMENT));
    let channels: Vec<_> = (0..5).map(|number| format!("channel{number}")).collect();
    let _server = team.serve().await;

    let burst = channels
        .iter()
        .cycle()
        .take(80)
        .map(|channel| team.discord.user("bo").in_channel(channel));
    futures_util::future::join_all(burst.map(async |bo| bo.mention("list").await)).await;
    assert_eq!(team.discord.with(|world| world.count(Operation::Post)), 80);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_typed_command_is_answered_where_the_bot_cannot_read_history_or_embed() {
    let team = Team::new().await;
    team.discord
        .with(|world| world.denied.insert(id_of("general"), permission::READ_HISTORY));
    let _server = team.serve().await;

    team.discord.user("bo").post(&format!("<@{BOT}> help"));
    assert_eq!(
        team.discord.post_saying(id_of("general"), "dispatch").await.reply_to,
        None
    );

    team.discord
        .with(|world| world.denied.insert(id_of("general"), permission::EMBED_LINKS));
    team.discord.user("bo").post(&format!("<@{BOT}> help"));
    team.discord.post_saying(id_of("general"), "need Embed Links").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn while_the_file_is_locked_reads_answer_and_a_write_waits_behind_a_deferral() {
    let team = Team::new().await;
    team.install.create("Readable", &[]);
    let _server = team.serve().await;
    let (ada, bo) = (team.discord.user("ada"), team.discord.user("bo"));
    let lock = hold_write_lock(&team);

    let (written, ()) = tokio::join!(ada.slash("create", &[("title", "Waiting")]), async {
        team.discord
            .until("a deferral", |world| world.is_thinking().then_some(()))
            .await;
        assert!(bo.slash("list", &[]).await.text().contains("Readable"));
        drop(lock);
    });
    assert!(
        written.text().contains("Waiting") && !written.is_private(),
        "{written:?}"
    );
    assert_eq!(team.install.titles(), ["Readable", "Waiting"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_that_stays_locked_out_is_refused_in_private_after_a_public_deferral() {
    let team = Team::new().await;
    let _server = team.serve().await;
    let _lock = hold_write_lock(&team);

    let answer = team.discord.user("ada").slash("create", &[("title", "Waiting")]).await;
    assert!(answer.is_private() && answer.text().contains("busy"), "{answer:?}");
    assert!(team.discord.with(|world| world.posts(id_of("general")).is_empty()));
}
