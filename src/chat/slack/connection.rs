//! Starts the bot, keeps it connected, and stops it.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::api::{Api, BAD_BOT_TOKEN, Failure, Settings};
use super::bot::Bot;
use super::socket::{self, Receipt};
use super::wire::{SLACK, text};
use crate::chat::outage::{LAST_ANSWERS_LIMIT, RECONNECT, record_outage, reporting};
use crate::chat::outbox::Outbox;

/// Runs until `stop`, waiting out any time that Slack is down. An error is something that the operator must fix.
pub(crate) async fn run(settings: &Settings, outbox: &Outbox, stop: CancellationToken) -> Result<()> {
    let api = Arc::new(Api::new(settings)?);
    let is_outage = reporting(Failure::is_outage, |reason| record_outage(SLACK, reason));
    let introduction = RECONNECT.run(|| api.introduce(), is_outage);
    let Some((me, _)) = stop.run_until_cancelled(introduction).await.transpose()? else {
        return Ok(());
    };
    outbox.chat.note_bot(SLACK, text(&me["user"])).await;

    let bot = Arc::new(Bot::new(Arc::clone(&api), me, Arc::clone(&outbox.chat)));
    bot.take_up_unfinished();
    let outcome = tokio::select! {
        failure = socket::stay_connected(&api, |envelope, receipt| receive(&bot, envelope, receipt)) => Err(failure.into()),
        () = api.revoked.cancelled() => Err(anyhow!(BAD_BOT_TOKEN)),
        () = outbox.speak_on(&*bot) => Ok(()),
        () = stop.cancelled() => Ok(()),
    };
    bot.answering.close();
    // Shutdown goes on even if this times out.
    _ = timeout(LAST_ANSWERS_LIMIT, bot.answering.wait()).await;
    outcome
}

/// Answers in a task of its own, so that a slow answer delays no other.
fn receive(bot: &Arc<Bot>, envelope: Value, receipt: Receipt) {
    // Slack sends only events again, so holding back the receipt of anything else would only keep someone waiting.
    let event = (envelope["type"] == "events_api").then(|| (receipt, bot.queue(&envelope["payload"])));
    let own = Arc::clone(bot);
    bot.answering.spawn(async move {
        let payload = &envelope["payload"];
        let outcome = match (text(&envelope["type"]), event) {
            (_, Some((receipt, queued))) => own.answer_and_keep(payload, receipt, queued).await,
            ("slash_commands", _) => own.answer_slash(payload).await,
            ("interactive", _) => own.answer_interaction(payload).await,
            _ => Ok(()),
        };
        if let Err(failure) = outcome {
            tracing::warn!(%failure, "could not answer in Slack");
        }
    });
}
