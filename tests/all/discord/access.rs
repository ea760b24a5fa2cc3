//! Who is let in, and where.

use futures_util::future::join_all;

use crate::support::discord::{dm_of, id_of, permission};
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn a_thread_counts_as_its_channel() {
    let team = Team::new().await;
    team.bind("second", "default");
    let _server = team.serve().await;
    let cy = || team.discord.user("cy").with_role("ops");

    cy().in_thread("side").slash("create", &[("title", "Thread")]).await;
    cy().in_thread("side").mention("create Typed in a thread").await;
    cy().in_channel("unbound")
        .in_thread("far")
        .mention("create Elsewhere")
        .await;
    assert_eq!(team.install.titles(), ["Thread", "Typed in a thread"]);

    let card = team.install.id_by_title("Thread");
    cy().in_thread("side")
        .slash("move", &[("card", &card), ("status", "done")])
        .await;
    team.install.all_told().await;
    let told = ["second", "general"].map(|channel| team.discord.chat().posts(channel, "Done: Thread").len());
    assert_eq!(told, [1, 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn binding_a_category_opens_none_of_its_channels() {
    let team = Team::new().await;
    team.bind("category", "default");
    team.install.create("Secret", &[]);
    let _server = team.serve().await;
    let bo = team.discord.user("bo").in_channel("unbound");

    assert!(!bo.slash("list", &[]).await.text().contains("Secret"));
    assert!(!bo.mention("list").await.text().contains("Secret"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_answer_to_typed_text_goes_by_dm_or_nowhere() {
    let team = Team::new().await;
    team.bind_for_readers("mixed", "default", "staff");
    team.install.create("Secret", &[]);
    team.discord
        .with(|world| world.denied.insert(dm_of("cy"), permission::SEND_MESSAGES));
    let _server = team.serve().await;
    let staff = |name| team.discord.user(name).with_role("staff").in_channel("mixed");

    let answer = staff("bo").mention("list").await;
    assert!(
        answer.message().channel == dm_of("bo") && answer.message().text().contains("Secret"),
        "{answer:?}"
    );
    assert!(staff("cy").mention("list").await.text().contains("cannot DM you"));
    assert!(staff("bo").slash("list", &[("share", "true")]).await.is_private());
    let in_channel = team.discord.with(|world| world.posts(id_of("mixed")));
    assert!(
        in_channel.iter().all(|post| !post.text().contains("Secret")),
        "{in_channel:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_teams_owner_and_accepted_admins_are_owners() {
    let team = Team::new().await;
    let members = [
        ("bo", "admin", true),
        ("cy", "admin", false),
        ("di", "developer", true),
        ("ed", "read_only", true),
    ];
    team.discord.with(|world| world.team = members.into());
    let _server = team.serve().await;

    for name in ["ada", "bo", "cy", "di", "ed", "placeholder"] {
        team.discord
            .user(name)
            .in_dm()
            .slash("create", &[("title", name)])
            .await;
    }
    assert_eq!(team.install.titles(), ["ada", "bo"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_limited_sender_is_told_when_to_retry_and_holds_up_nobody() {
    let team = Team::with("", 2).await;
    team.install.create("Hello", &[]);
    let _server = team.serve().await;
    let bo = team.discord.user("bo");

    let answers = join_all((0..5).map(|_| bo.slash("list", &[("share", "true")]))).await;
    assert!(
        answers
            .iter()
            .any(|answer| answer.is_private() && answer.text().contains("Try again in")),
        "{answers:?}"
    );
    assert_eq!(bo.autocomplete("show", "card", "Hello").await.len(), 1);
    assert!(
        team.discord
            .user("cy")
            .slash("list", &[])
            .await
            .text()
            .contains("Hello")
    );
}
