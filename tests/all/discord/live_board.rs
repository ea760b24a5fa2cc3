//! The pinned message that keeps itself true.

use serde_json::json;

use super::elsewhere::{as_agent, catch_up, create, posts_saying};
use crate::support::discord::{Fault, Message, Operation, id_of, permission};
use crate::support::team::Team;

const FOOTER: &str = "Keeps itself up to date";

async fn live_board(team: &Team, what: &str, is_it: impl Fn(&Message) -> bool) -> Message {
    let is_it = |post: &Message| post.text().contains(FOOTER) && is_it(post);
    team.discord
        .until(what, |world| world.posts(id_of("general")).into_iter().find(is_it))
        .await
}

async fn ask_for_one(team: &Team) -> Message {
    team.discord.user("ada").slash("board", &[]).await;
    live_board(team, "a pinned board", |it| it.pinned).await
}

async fn until_gone(team: &Team, board: &Message) {
    team.discord
        .until("a board to go", |world| {
            (!world.messages.contains_key(&board.id)).then_some(())
        })
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn twenty_changes_give_a_few_edits_that_end_in_the_true_state() {
    let team = Team::new().await;
    team.install
        .create("Elsewhere", &["--board", "payroll", "--status", "review"]);
    team.install.create("At work", &["--status", "running"]);
    let _server = team.serve().await;
    assert!(ask_for_one(&team).await.text().contains("Nothing needs you"));

    let ada = team.discord.user("ada");
    for number in 0..20 {
        ada.slash("create", &[("title", &format!("Look {number}")), ("status", "review")])
            .await;
    }
    let board = live_board(&team, "the true state", |it| it.text().contains("Needs you (20)")).await;
    let text = board.text();
    assert!(board.edits < 10 && !text.contains("Elsewhere"), "{board:?}");
    assert!(
        text.find("Look 0") < text.find("At work") && text.contains("and 15 more in review"),
        "{text}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn it_follows_other_processes_across_a_restart_and_skips_edits_that_change_nothing() {
    let team = Team::new().await;
    let card = team.install.create("Waiting", &[]);
    let mut server = team.serve().await;
    let first = ask_for_one(&team).await;

    team.discord
        .user("ada")
        .slash("comment", &[("card", &card), ("text", "Not on the board")])
        .await;
    as_agent(&team, |tx| {
        create(tx, json!({"title": "Needs a look", "status": "review"}))
    })
    .await;
    assert_eq!(
        live_board(&team, "the new card", |it| it.text().contains("Needs a look"))
            .await
            .edits,
        1
    );

    server.terminate().await;
    team.install.create("While down", &["--status", "blocked"]);
    let _server = team.serve().await;
    assert_eq!(
        live_board(&team, "what it missed", |it| it.text().contains("While down"))
            .await
            .id,
        first.id
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deleted_board_comes_back_once() {
    let team = Team::new().await;
    let mut server = team.serve().await;
    let first = ask_for_one(&team).await;

    team.discord.with(|world| world.delete(first.id));
    let second = live_board(&team, "a new board", |it| it.pinned).await;
    assert_eq!(posts_saying(&team, id_of("general"), FOOTER).len(), 1);

    server.terminate().await;
    team.discord.with(|world| world.delete(second.id));
    let _server = team.serve().await;
    catch_up(&team, "general", "default").await;
    assert!(posts_saying(&team, id_of("general"), FOOTER).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn asking_again_moves_the_board_down() {
    let team = Team::new().await;
    let _server = team.serve().await;
    let first = ask_for_one(&team).await;

    team.discord
        .with(|world| world.faults.inject(Operation::Post, [Fault::LoseAnswer]));
    team.discord.user("ada").slash("board", &[]).await;
    live_board(&team, "a new board", |it| it.pinned && it.id != first.id).await;
    until_gone(&team, &first).await;
    assert_eq!(posts_saying(&team, id_of("general"), FOOTER).len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_says_when_it_cannot_be_pinned_and_leaves_with_the_binding() {
    let team = Team::new().await;
    team.discord
        .with(|world| world.denied.insert(id_of("team"), permission::PIN));
    let _server = team.serve().await;
    let ada = team.discord.user("ada").in_channel("team");

    ada.slash("bind", &[]).await;
    ada.slash("board", &[]).await;
    let board = team.discord.post_saying(id_of("team"), "pin messages").await;
    ada.slash("unbind", &[]).await;
    until_gone(&team, &board).await;
}
