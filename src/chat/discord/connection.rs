//! Starts the bot, keeps it connected, and stops it.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::application::{Application, Person};
use super::bot::Bot;
use super::channels::Channels;
use super::error::Error;
use super::rest::{Call, Failure, Rest, Route};
use super::settings::{Settings, Token};
use super::shard::{Shard, record_outage};
use super::{ids, permissions, registration};
use crate::auth::Gate;
use crate::chat::outage::{LAST_ANSWERS_LIMIT, reporting};
use crate::chat::outbox::Outbox;
use crate::retry::Retry;

/// How long someone who has left the application's team can stay an owner.
const OWNERS_REFRESH: Duration = Duration::from_secs(600);
const RECONNECT: Retry = Retry::new(Duration::from_secs(10), Duration::from_secs(20));
const LOG_OFF_LIMIT: Duration = Duration::from_secs(1);

/// Runs until `stop`, waiting out any time that Discord is down. An error is something that the operator must fix.
pub(crate) async fn run(settings: &Settings, outbox: &Outbox, stop: CancellationToken) -> Result<(), Error> {
    let token = Token::from_environment()?;
    let (rest, gate) = (settings.rest(&token)?, &*outbox.chat.gate);
    let Some(introduction) = stop
        .run_until_cancelled(retry_while_unavailable(|| introduce(&rest), record_outage))
        .await
    else {
        return Ok(());
    };
    let (application, bot) = introduction?;
    application.check_intents(settings)?;
    set_owners(gate, &application);
    tracing::info!(
        "invite {} to a server: {}",
        application.name,
        permissions::invite_link(application.id)
    );
    if let Some(advice) = application.diversion() {
        tracing::warn!("{advice}");
    }

    let bot = Arc::new(Bot::new(
        bot.id,
        Channels::new(rest),
        Arc::clone(&outbox.chat),
        settings.message_content,
    ));
    bot.take_up_unfinished();
    let mut shard = Shard::new(&bot.channels.rest, settings, &token);
    let outcome = tokio::select! {
        error = shard.run(|event| bot.handle(event)) => Err(error),
        error = keep_current(&bot.channels.rest, gate, &application) => Err(error),
        () = outbox.speak_on(&*bot) => Ok(()),
        () = stop.cancelled() => Ok(()),
    };
    bot.answering.close();
    // Shutdown goes on even if these time out.
    _ = timeout(LOG_OFF_LIMIT, shard.log_off()).await;
    _ = timeout(LAST_ANSWERS_LIMIT, bot.answering.wait()).await;
    outcome
}

/// What must be known before connecting: the application, and its bot.
async fn introduce(rest: &Rest) -> Result<(Application, Person), Failure> {
    let application = Application::fetch(rest).await?;
    Ok((application, rest.fetch(Call::get(Route::Bot)).await?))
}

/// Registers the commands, then follows changes of ownership. Ends only if registration is refused.
async fn keep_current(rest: &Rest, gate: &Gate, application: &Application) -> Error {
    let warn = |reason| tracing::warn!("{reason}; trying again to register the commands");
    if let Err(failure) = retry_while_unavailable(|| registration::register(rest, application.id), warn).await {
        return failure.into();
    }
    loop {
        sleep(OWNERS_REFRESH).await;
        match Application::fetch(rest).await {
            Ok(application) => set_owners(gate, &application),
            Err(failure) => tracing::warn!(%failure, "could not check who owns the Discord application"),
        }
    }
}

fn set_owners(gate: &Gate, application: &Application) {
    gate.people()
        .set_application_owners(application.owners().into_iter().map(ids::person).collect());
}

async fn retry_while_unavailable<T, F>(request: impl Fn() -> F, report: impl Fn(String)) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    RECONNECT.run(request, reporting(Failure::is_outage, report)).await
}
