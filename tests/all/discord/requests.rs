//! Whom a request pings, and the answers that last.

use crate::support::agent::{assert_holds, decisions, no_workers};
use crate::support::discord::{Message, id_of};
use crate::support::team::Team;

async fn team(settings: &str) -> Team {
    let team = Team::new().await;
    team.install.add_agent("builder", settings);
    team
}

async fn start(team: &Team, steps: &[&str]) -> String {
    let card = team.install.scripted(steps, &[]);
    team.discord.user("ada").slash("start", &[("card", &card)]).await;
    card
}

async fn request(team: &Team, words: &str) -> Message {
    let is_it = |post: &&Message| post.text().contains(words) && post.labels().contains(&"Deny");
    team.discord
        .until(words, |world| world.messages.values().find(is_it).cloned())
        .await
}

/// A writer makes and starts a card that asks.
async fn writers_request(team: &Team) -> Message {
    let options = [("title", "Ship"), ("notes", "ask make deploy"), ("run", "true")];
    team.discord.user("cy").with_role("ops").slash("create", &options).await;
    request(team, "make deploy").await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_writers_request_pings_an_owner_too_and_shows_in_the_list() {
    let team = team("").await;
    let _server = team.serve().await;
    let mut pings = writers_request(&team).await.pings;
    pings.sort_by_key(|id| *id != id_of("ada"));
    assert_eq!(pings, [id_of("ada"), id_of("cy")]);
    let list = team.discord.user("bo").slash("list", &[]).await;
    assert_holds(list.text(), "waits for permission");
    assert_holds(team.install.chat(&["status"]), "Waiting for permission");
}

#[tokio::test(flavor = "multi_thread")]
async fn where_the_owners_are_a_role_the_role_is_pinged() {
    let team = team("").await;
    team.install
        .configure(&format!("[auth]\nowners = ['discord:role:{}']", id_of("leads")));
    let _server = team.serve().await;
    assert_holds(writers_request(&team).await.content, &format!("<@&{}>", id_of("leads")));
}

#[tokio::test(flavor = "multi_thread")]
async fn always_allow_outlasts_a_restart_and_holds_until_it_is_withdrawn() {
    let team = team("").await;
    team.bind("payroll", "payroll");
    let (mut server, ada) = (team.serve().await, team.discord.user("ada"));
    let card = start(&team, &["ask make *", "ask make *", "complete $out"]).await;
    let asked = request(&team, "make").await;
    ada.press(&asked, "Always allow").await;
    assert_holds(ada.press(&asked, "Allow for this card").await.text(), "no longer open");
    let card = team.install.reaches(&card, "done").await;
    assert_eq!(decisions(&card), ["Always allowed: make *"; 2]);
    server.kill().await;

    let _server = team.serve().await;
    // What was allowed is text to match whole, not a pattern.
    let card = start(&team, &["ask make *", "ask make deploy", "ask make *", "complete $out"]).await;
    let other = request(&team, "make deploy").await;
    let elsewhere = team
        .discord
        .user("ada")
        .in_channel("payroll")
        .slash("status", &[("allowed", "true")])
        .await;
    assert_holds(elsewhere.text(), "Nothing is allowed");
    let listed = ada.slash("status", &[("allowed", "true")]).await;
    assert_holds(listed.text(), "builder on board default");
    let listed = listed.message();
    assert_holds(
        team.discord.user("bo").press(listed, "Withdraw 1").await.text(),
        "or a writer",
    );
    assert_holds(ada.press(listed, "Withdraw 1").await.text(), "Withdrawn");
    assert_holds(ada.press(listed, "Withdraw 1").await.text(), "no longer allowed");
    ada.press(&other, "Deny").await;
    ada.press(&request(&team, "make *").await, "Deny").await;
    assert_eq!(
        decisions(&team.install.reaches(&card, "done").await),
        ["Always allowed: make *", "Denied: make deploy", "Denied: make *"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn allow_for_this_card_covers_its_retries_and_no_other_card_and_ends_with_it() {
    let team = team("require_review = true").await;
    let (_server, ada) = (team.serve().await, team.discord.user("ada"));
    let card = start(&team, &["ask make lint", "complete $out"]).await;
    ada.press(&request(&team, "make lint").await, "Allow for this card")
        .await;
    team.install.reaches(&card, "review").await;
    ada.slash("retry", &[("card", &card)]).await;
    no_workers(&team.install).await;
    assert_eq!(
        decisions(&team.install.card(&card)),
        ["Allowed for this card: make lint"; 2]
    );

    let other = start(&team, &["ask make lint", "complete $out"]).await;
    ada.press(&request(&team, &other[..8]).await, "Deny").await;
    assert_holds(ada.slash("status", &[("allowed", "true")]).await.text(), &card[..8]);
    ada.slash("approve", &[("card", &card)]).await;
    assert_holds(
        ada.slash("status", &[("allowed", "true")]).await.text(),
        "Nothing is allowed",
    );
}
