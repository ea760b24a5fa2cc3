//! Dispatch and its workers: the real binary, and an agent that speaks ACP to it and calls its tools over MCP.

mod children;
mod endings;
mod files;
mod freezing;
mod limits;
pub(crate) mod real_agents;
mod requests;
mod resuming;
mod sandbox;
mod selection;
mod steering;
mod stopping;
mod workspaces;

use serde_json::Value;

use crate::support::agent::{assert_holds, attempts, decisions, eventually, last_attempt, no_workers};
use crate::support::git::{checkout, git};
use crate::support::install::Install;

/// An installation that waits little for workers to stop. `dispatch` is more of that section.
fn install(dispatch: &str) -> Install {
    let wb = Install::new();
    wb.configure(&format!("[dispatch]\nstop_grace_seconds = 1\n{dispatch}"));
    wb
}

fn with_builder(settings: &str) -> Install {
    let wb = install("");
    wb.add_agent("builder", settings);
    wb
}

/// Its agent takes steering and images, and can resume.
fn with_talker(settings: &str) -> Install {
    let wb = install("");
    wb.add_agent_with("builder", &["--talks"], settings);
    wb
}

fn endings(card: &Value) -> Vec<&str> {
    attempts(card)
        .iter()
        .map(|attempt| attempt["ending"].as_str().unwrap())
        .collect()
}

/// A red pixel, written to `shot.png`. Returns it in base64.
fn screenshot(wb: &Install) -> &'static str {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let image = crate::support::agent::PIXEL;
    std::fs::write(wb.root().join("shot.png"), BASE64_STANDARD.decode(image).unwrap()).unwrap();
    image
}

/// Starts the card from a terminal, which exits once the worker has gone, and returns the card.
#[track_caller]
fn run(wb: &Install, card: &str) -> Value {
    wb.chat(&[&format!("start {card}")]);
    wb.card(card)
}

/// The ids in one list of a dispatch's result.
fn ids(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["cardId"].as_str().unwrap())
        .collect()
}

/// Changes a card as a Gateway client with `scope` would, for the fields that the CLI does not offer.
async fn update(wb: &Install, card: &str, scope: workboard::auth::Scope, fields: Value) {
    use workboard::auth::{Client, Policy, Sender};
    use workboard::model::{Access, CardId, input};

    let store = workboard::store::Store::open(&wb.database()).unwrap();
    let client = Sender::Client(Client {
        name: "ci".into(),
        scopes: vec![scope],
    });
    let grant = store.gate(Policy::default()).admit(&client, Access::Write).unwrap();
    let target = card.parse::<CardId>().unwrap().into();
    store
        .write(&grant, move |tx| {
            workboard::board::update(tx, &target, input::params(&fields)?)
        })
        .await
        .unwrap();
}
