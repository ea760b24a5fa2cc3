//! Starts the bot, keeps it listening, and stops it.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::api::{Api, Failure, Settings};
use super::bot::Bot;
use super::polling::Poller;
use super::typed::MENU;
use super::wire::{TELEGRAM, User};
use crate::chat::outage::{LAST_ANSWERS_LIMIT, RECONNECT, record_outage, reporting};
use crate::chat::outbox::Outbox;
use crate::commands::{COMMAND, VERBS};

/// Runs until `stop`, waiting out any time that Telegram is down. An error is something that the operator must fix.
pub(crate) async fn run(settings: &Settings, outbox: &Outbox, stop: CancellationToken) -> Result<()> {
    let api = Api::new(settings)?;
    let is_outage = reporting(Failure::is_outage, |reason| record_outage(TELEGRAM, reason));
    let introduction = RECONNECT.run(|| api.call::<User>("getMe", json!({})), is_outage);
    let Some(me) = stop.run_until_cancelled(introduction).await.transpose()? else {
        return Ok(());
    };
    outbox.chat.note_bot(TELEGRAM, &me.username).await;

    let bot = Arc::new(Bot::new(api, me, Arc::clone(&outbox.chat))?);
    let mut poller = Poller::new(&bot);
    let outcome = tokio::select! {
        failure = poller.run() => Err(failure.into()),
        _ = async { tokio::join!(set_menu(&bot.api), outbox.speak_on(&*bot)) } => Ok(()),
        () = stop.cancelled() => Ok(()),
    };
    bot.answering.close();
    // Shutdown goes on even if this times out.
    _ = timeout(LAST_ANSWERS_LIMIT, bot.answering.wait()).await;
    poller.confirm_last().await;
    outcome
}

async fn set_menu(api: &Api) {
    let summary = |name: &str| VERBS.iter().find(|verb| verb.name == name).map(|verb| verb.summary);
    let entry = |name: &str| json!({ "command": name, "description": summary(name).unwrap_or("Any other command, as in /workboard show 7f4a") });
    let commands: Vec<_> = MENU.into_iter().chain([COMMAND]).map(entry).collect();
    let set = || api.call::<Value>("setMyCommands", json!({ "commands": commands }));
    if let Err(failure) = RECONNECT.run(set, Failure::is_outage).await {
        tracing::warn!(%failure, "could not set the bot's menu in Telegram");
    }
}
