//! Who is let in, and where.

use futures_util::future::join_all;

use crate::support::discord::{dm_of, id_of, permission};
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn a_role_writes_in_the_channel_and_its_threads_and_only_while_held() {
    let team = Team::new().await;
    let _server = team.serve().await;
    let cy = || team.discord.user("cy").with_role("ops");

    cy().slash("create", &[("title", "Channel")]).await;
    cy().in_thread("side").slash("create", &[("title", "Thread")]).await;
    cy().in_thread("side").mention("create Typed in a thread").await;
    cy().in_dm().slash("create", &[("title", "DM")]).await;
    cy().in_dm().say("create Typed in a DM").await;
    cy().in_channel("unbound")
        .in_thread("far")
        .mention("create Elsewhere")
        .await;
    let refusal = team.discord.user("cy").slash("create", &[("title", "Role gone")]).await;

    assert!(
        refusal.is_private() && refusal.text().contains("or a writer"),
        "{refusal:?}"
    );
    assert_eq!(team.titles(), ["Channel", "Thread", "Typed in a thread"]);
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
async fn two_boards_never_cross_even_at_the_same_instant() {
    let team = Team::new().await;
    team.bind("shop", "shop");
    team.bind("payroll", "payroll");
    team.install.create("Basket", &["--board", "shop"]);
    let salary = team.install.create("Salary", &["--board", "payroll"]);
    let _server = team.serve().await;
    let in_channel = |channel| team.discord.user("bo").in_channel(channel);

    let cases = [("shop", "Basket", "Salary"), ("payroll", "Salary", "Basket")];
    join_all(
        cases
            .into_iter()
            .cycle()
            .take(40)
            .map(|(channel, own, other)| async move {
                let text = in_channel(channel).slash("list", &[]).await.text();
                assert!(text.contains(own) && !text.contains(other), "{text}");
            }),
    )
    .await;
    let shop = in_channel("shop");
    assert!(!shop.slash("show", &[("card", &salary)]).await.text().contains("Salary"));
    assert!(
        !shop
            .slash("list", &[("board", "payroll")])
            .await
            .text()
            .contains("Salary")
    );
    assert_eq!(shop.autocomplete("show", "card", "Sal").await, []);
    assert_eq!(shop.autocomplete("list", "board", "pay").await, []);

    let owners = team
        .discord
        .user("ada")
        .in_channel("shop")
        .slash("show", &[("card", &salary), ("share", "true")])
        .await;
    assert!(owners.text().contains("Salary") && owners.is_private(), "{owners:?}");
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
    assert_eq!(team.titles(), ["ada", "bo"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn bind_opens_a_channel_for_good_and_says_what_the_bot_lacks_there() {
    let team = Team::new().await;
    team.install.create("Visible", &[]);
    team.discord
        .with(|world| world.denied.insert(id_of("team"), permission::EMBED_LINKS));
    let mut server = team.serve().await;
    let (ada, bo) = (
        team.discord.user("ada").in_channel("team"),
        team.discord.user("bo").in_channel("team"),
    );

    bo.slash("bind", &[]).await;
    assert!(!bo.slash("list", &[]).await.text().contains("Visible"));
    assert!(ada.slash("bind", &[]).await.text().contains("Embed Links"));
    server.terminate().await;
    let _server = team.serve().await;
    assert!(bo.slash("list", &[]).await.text().contains("Visible"));
    ada.slash("unbind", &[]).await;
    assert!(!bo.slash("list", &[]).await.text().contains("Visible"));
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
