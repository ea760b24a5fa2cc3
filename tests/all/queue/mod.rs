//! What a person has asked for gets done without being asked again, and nothing runs away.

mod limits;
mod plans;
mod real_agents;
mod repeats;
mod restarts;
mod runaways;
mod starts;
mod stuck;

use serde_json::{Value, json};

use crate::support::agent::{assert_holds, attempts, eventually, last_attempt, no_workers};
use crate::support::discord::{Message, id_of};
use crate::support::install::Install;
use crate::support::team::Team;

/// `dispatch` and `agent` are more TOML for those sections.
fn add_builder(wb: &Install, dispatch: &str, agent: &str) {
    wb.configure(&format!("[dispatch]\nstop_grace_seconds = 1\n{dispatch}"));
    wb.add_agent("builder", agent);
}

fn install(dispatch: &str, agent: &str) -> Install {
    let wb = Install::new();
    add_builder(&wb, dispatch, agent);
    wb
}

async fn team(dispatch: &str, agent: &str) -> Team {
    let team = Team::new().await;
    add_builder(&team.install, dispatch, agent);
    team
}

#[track_caller]
fn titled(wb: &Install, title: &str) -> String {
    let card = wb.cards().into_iter().find(|card| card["title"] == title);
    card.unwrap()["id"].as_str().unwrap().to_owned()
}

/// The cards that workers were given, in order.
fn started(wb: &Install) -> Vec<String> {
    wb.records("prompt")
        .iter()
        .map(|prompt| prompt["card"].as_str().unwrap().to_owned())
        .collect()
}

fn endings(card: &Value) -> Vec<&str> {
    attempts(card)
        .iter()
        .map(|attempt| attempt["ending"].as_str().unwrap_or("none"))
        .collect()
}

/// What the bot has said unasked in the board's channel.
fn notices(team: &Team, words: &str) -> Vec<Message> {
    team.discord.with(|world| {
        let is_notice = |message: &&Message| message.invoker.is_none() && message.text().contains(words);
        world.messages.values().filter(is_notice).cloned().collect()
    })
}

async fn notice(team: &Team, words: &str) -> Message {
    team.discord.post_saying(id_of("general"), words).await
}
