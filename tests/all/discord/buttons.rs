//! Taking a card from idea to done with buttons alone.

use super::elsewhere::posts_saying;
use crate::support::discord::{Message, id_of};
use crate::support::team::Team;

async fn team(agent_settings: &str) -> Team {
    let team = Team::new().await;
    team.install.add_agent("builder", agent_settings);
    team
}

/// Waits for the `nth` notice, counting from 1, that holds `words`.
async fn notice(team: &Team, words: &str, nth: usize) -> Message {
    let find = |posts: Vec<Message>| {
        posts
            .into_iter()
            .filter(|post| post.text().contains(words))
            .nth(nth - 1)
    };
    team.discord
        .until(words, |world| find(world.posts(id_of("general"))))
        .await
}

fn attempts(team: &Team, card: &str) -> usize {
    team.install.card(card)["metadata"]["attempts"]
        .as_array()
        .map_or(0, Vec::len)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_is_answered_after_a_restart_and_the_answer_reaches_the_next_attempt() {
    let team = team("").await;
    let mut server = team.serve().await;
    let (ada, bo) = (team.discord.user("ada"), team.discord.user("bo"));
    let steps = "if Europe complete Deployed there\nif Europe end\nblock Which region?";
    ada.slash("create", &[("title", "Deploy"), ("notes", steps), ("run", "true")])
        .await;
    let question = notice(&team, "Which region?", 1).await;
    server.terminate().await;

    let _server = team.serve().await;
    let refused = bo.press(&question, "Answer").await;
    assert!(refused.is_private() && refused.modal.is_none(), "{refused:?}");
    let answered = ada
        .submit(&ada.press(&question, "Answer").await, &["The one in Europe"])
        .await;

    let settled = answered.message();
    assert_eq!(settled.id, question.id);
    assert!(
        settled.content.contains(&format!("**Answered** by <@{}>", ada.id)),
        "{settled:?}"
    );
    assert!(
        settled.text().contains("Which region?") && !settled.labels().contains(&"Answer"),
        "{settled:?}"
    );
    assert_eq!(notice(&team, "Deployed there", 1).await.pings, [ada.id]);
}

#[tokio::test(flavor = "multi_thread")]
async fn two_owners_pressing_at_once_cause_one_change() {
    let team = team("slots = 2").await;
    let card = team.install.scripted(&["block Stuck"], &[]);
    let _server = team.serve().await;
    let (ada, cy) = (team.discord.user("ada"), team.discord.user("cy").with_role("ops"));
    ada.slash("start", &[("card", &card)]).await;
    let first = notice(&team, "Needs an answer", 1).await;

    let (one, other) = tokio::join!(ada.press(&first, "Retry"), cy.press(&first, "Retry"));
    assert!(one.is_private() != other.is_private(), "{one:?}\n{other:?}");
    let is_next = |post: &Message| post.id != first.id && post.text().contains("Needs an answer");
    team.discord
        .until("the next question", |world| {
            world.posts(id_of("general")).into_iter().find(is_next)
        })
        .await;
    assert_eq!(attempts(&team, &card), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_button_from_the_first_attempt_cannot_approve_the_second() {
    let team = team("require_review = true").await;
    let card = team.install.scripted(&["complete Have a look"], &[]);
    let _server = team.serve().await;
    let (ada, bo) = (team.discord.user("ada"), team.discord.user("bo"));
    ada.slash("start", &[("card", &card)]).await;
    let first = notice(&team, "Needs review", 1).await;

    assert!(bo.press(&first, "Follow").await.is_private());
    ada.submit(&ada.press(&first, "Request changes").await, &["Add a test"])
        .await;
    let second = notice(&team, "Have a look", 2).await;
    assert_eq!(second.pings, [bo.id]);
    assert!(ada.press(&first, "Approve").await.text().contains("moved on"));
    assert!(bo.press(&second, "Approve").await.is_private());
    assert_eq!(team.install.card(&card)["status"], "review");

    let approved = ada.press(&second, "Approve").await;
    assert!(
        approved.text().contains("**Approved** by") && approved.message().labels().is_empty(),
        "{approved:?}"
    );
    assert_eq!(team.install.card(&card)["status"], "done");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_dispatch_reply_starts_what_it_left_in_todo_one_card_at_a_time() {
    let team = team("").await;
    let _server = team.serve().await;
    let ada = team.discord.user("ada");
    for title in ["First", "Second"] {
        ada.slash("create", &[("title", title)]).await;
    }
    let [first, second] = ["Start: First", "Start: Second"];

    let reply = ada.slash("dispatch", &[]).await;
    assert_eq!(reply.message().labels(), [first, second]);
    assert_eq!(ada.press(reply.message(), first).await.message().labels(), [second]);
    notice(&team, "Done: First", 1).await;
    assert!(posts_saying(&team, id_of("general"), "Done: Second").is_empty());
}
