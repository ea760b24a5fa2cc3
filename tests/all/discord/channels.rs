//! Kinds of channel, and what the bot may do in one.

use crate::support::discord::{Operation, id_of, permission};
use crate::support::team::Team;

const VOICE: u8 = 2;
const ANNOUNCEMENT: u8 = 5;
const FORUM: u8 = 15;
const NO_THREADS: &str = "cannot open threads here";

#[tokio::test(flavor = "multi_thread")]
async fn bind_says_what_the_bot_lacks_there_and_refuses_a_forum() {
    let team = Team::new().await;
    team.discord.with(|world| {
        world.denied.insert(id_of("team"), permission::EMBED_LINKS);
        world.kinds.insert(id_of("forum"), FORUM);
    });
    let (_server, ada) = (team.serve().await, || team.discord.user("ada"));

    assert!(
        ada()
            .in_channel("team")
            .slash("bind", &[])
            .await
            .text()
            .contains("Embed Links")
    );
    let in_post = ada().in_channel("forum").in_thread("post");
    for answer in [in_post.slash("bind", &[]).await, in_post.mention("bind").await] {
        assert!(answer.text().contains("Bind a text channel"), "{answer:?}");
    }
    assert!(in_post.slash("unbind", &[]).await.text().contains("has no board"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_announcement_channel_gets_its_kind_of_thread_and_a_voice_channel_is_told_that_it_has_none() {
    let team = Team::new().await;
    team.install.add_agent("builder", "");
    team.bind("voice", "default");
    team.discord.with(|world| {
        world
            .kinds
            .extend([(id_of("general"), ANNOUNCEMENT), (id_of("voice"), VOICE)])
    });
    let (card, chat) = (
        team.install
            .scripted(&[&team.install.gate("end"), "complete Result"], &[]),
        team.discord.chat(),
    );
    let _server = team.serve().await;

    team.discord.user("ada").slash("start", &[("card", &card)]).await;
    chat.shows("progress", |it| it.thread.is_some() && it.says("Running"))
        .await;
    chat.post("voice", NO_THREADS).await;
    team.install.open_gate("end");
    chat.post("voice", "Result").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_channel_in_which_the_bot_may_have_no_threads_is_told_so_once() {
    let team = Team::new().await;
    team.install.add_agent("builder", "");
    let chat = team.discord.chat();

    for (run, denied) in [(1, permission::CREATE_THREADS), (2, permission::SEND_IN_THREADS)] {
        team.discord.with(|world| world.denied.insert(id_of("general"), denied));
        let (mut server, gate) = (team.serve().await, format!("gate{run}"));
        let card = team
            .install
            .scripted(&[&team.install.gate(&gate), &format!("complete Result {run}")], &[]);
        team.discord.user("ada").slash("start", &[("card", &card)]).await;
        team.discord
            .until("a try", |world| {
                (world.count(Operation::GetMember) == run).then_some(())
            })
            .await;
        chat.post("general", NO_THREADS).await;
        team.install.open_gate(&gate);
        chat.post("general", &format!("Result {run}")).await;
        server.terminate().await;
        team.discord.with(|world| world.nonces.clear());
    }
    assert_eq!(chat.posts("general", NO_THREADS).len(), 1);
    assert!(team.discord.with(|world| world.threads.is_empty()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deleted_live_board_comes_back_with_no_change_to_prompt_it() {
    let team = Team::new().await;
    let (_server, chat) = (team.serve().await, team.discord.chat());
    team.discord.user("ada").slash("board", &[]).await;
    let first = chat.shows("a board", |it| it.is_pinned).await;
    chat.with(|world| world.delete_shown(&first));
    chat.shows("another", |it| it.is_pinned).await;
}
