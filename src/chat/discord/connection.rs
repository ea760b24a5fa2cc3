//! Starts the bot, keeps it connected, and stops it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use serde::Deserialize;
use serenity::all::{GatewayIntents, HttpBuilder, ShardManager, ShardManagerOptions, UserId};
use serenity::http::Route;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::application::{Application, Person};
use super::bot::{Bot, Handler};
use super::channels::Channels;
use super::error::Error;
use super::rest::{Call, Failure, Rest};
use super::settings::{Settings, Token};
use super::{permissions, registration};
use crate::auth::Gate;
use crate::chat::outbox::Outbox;
use crate::commands::Commands;
use crate::model::ChatId;
use crate::retry::Retry;

/// How long someone who has left the application's team can stay an owner.
const OWNERS_REFRESH: Duration = Duration::from_secs(600);
const RECONNECT: Retry = Retry::new(Duration::from_secs(10), Duration::from_secs(20));
const LOG_OFF_LIMIT: Duration = Duration::from_secs(1);
const LAST_ANSWERS_LIMIT: Duration = Duration::from_secs(5);

/// What must be known before connecting.
struct Introduction {
    application: Application,
    bot: UserId,
    gateway_url: String,
}

/// Runs until `stop`, waiting out any time that Discord is down. An error is something that the operator must fix.
pub(crate) async fn run(
    settings: Settings,
    token: Token,
    commands: Commands,
    outbox: Outbox,
    stop: CancellationToken,
) -> Result<(), Error> {
    let (rest, gate) = (settings.rest(&token)?, &*outbox.gate);
    let Some(introduction) = stop
        .run_until_cancelled(retry_while_unavailable(|| introduce(&rest)))
        .await
    else {
        return Ok(());
    };
    let Introduction {
        application,
        bot,
        gateway_url,
    } = introduction?;
    application.check_intents(&settings)?;
    set_owners(gate, &application);
    tracing::info!(
        "invite {} to a server: {}",
        application.name,
        permissions::invite_link(application.id)
    );
    if let Some(advice) = application.diversion() {
        tracing::warn!("{advice}");
    }

    let bot = Arc::new(Bot::new(bot, Channels::new(rest), commands));
    let (shards, mut ended) = ShardManager::new(shard_options(&settings, &token, &bot, gateway_url));
    // serenity documents that this cannot fail.
    _ = shards.initialize();
    let outcome = tokio::select! {
        Some(Err(error)) = ended.next() => Err(error.into()),
        error = keep_current(&bot.channels.rest, gate, &application) => Err(error),
        () = outbox.speak_on(&*bot) => Ok(()),
        () = stop.cancelled() => Ok(()),
    };
    bot.answering.close();
    // Shutdown goes on even if these time out.
    _ = timeout(LOG_OFF_LIMIT, shards.shutdown_all()).await;
    _ = timeout(LAST_ANSWERS_LIMIT, bot.answering.wait()).await;
    outcome
}

async fn introduce(rest: &Rest) -> Result<Introduction, Failure> {
    #[derive(Deserialize)]
    struct SocketAddress {
        url: String,
    }

    let application = Application::fetch(rest).await?;
    let (bot, gateway) = tokio::try_join!(
        rest.fetch::<Person>(Call::get(Route::UserMe)),
        rest.fetch::<SocketAddress>(Call::get(Route::Gateway))
    )?;
    Ok(Introduction {
        application,
        bot: bot.id,
        gateway_url: gateway.url,
    })
}

/// serenity's `Client` is not used, because it connects to the real gateway whenever it cannot look one up.
fn shard_options(settings: &Settings, token: &Token, bot: &Arc<Bot>, gateway_url: String) -> ShardManagerOptions {
    let mut intents = GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
    intents.set(GatewayIntents::MESSAGE_CONTENT, settings.message_content);
    // The shard reads its token from this, and sends nothing through it.
    let http = HttpBuilder::new(token.authorization())
        .client(bot.channels.rest.http_client())
        .ratelimiter_disabled(true);
    ShardManagerOptions {
        data: Arc::default(),
        event_handlers: Vec::new(),
        raw_event_handlers: vec![Arc::new(Handler(Arc::clone(bot)))],
        shard_index: 0,
        shard_init: 1,
        shard_total: 1,
        ws_url: Arc::new(gateway_url.into()),
        http: Arc::new(http.build()),
        intents,
        presence: None,
    }
}

/// Registers the commands, then follows changes of ownership. Ends only if registration is refused.
async fn keep_current(rest: &Rest, gate: &Gate, application: &Application) -> Error {
    if let Err(failure) = retry_while_unavailable(|| registration::register(rest, application.id)).await {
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
    gate.set_application_owners(
        application
            .owners()
            .into_iter()
            .map(|owner| ChatId::discord(owner.get()))
            .collect(),
    );
}

async fn retry_while_unavailable<T, F>(request: impl Fn() -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    let is_outage = |failure: &Failure| {
        let is_outage = matches!(failure, Failure::Unavailable(_));
        if is_outage {
            tracing::warn!("{failure}; trying again");
        }
        is_outage
    };
    RECONNECT.run(request, is_outage).await
}
