//! `workboard serve`.

use super::parts::Parts;
use super::tasks::Tasks;
use super::workers;
use crate::chat::Outbox;
use crate::chat::discord::{self, TOKEN_VARIABLE, Token};
use crate::dispatch::Lock;
use crate::gateway::Server;
use crate::web;

pub(super) async fn run(parts: Parts) -> anyhow::Result<()> {
    let mut tasks = Tasks::new()?;
    let lock = Lock::acquire(&parts.store, "serve")?;
    parts.gate.load_tokens(|variable| std::env::var(variable).ok())?;
    let server = Server::bind(&parts.config.gateway, parts.services(), web::router()).await?;
    tracing::info!("the gateway listens on {}", server.address());
    start_discord(&parts, &mut tasks)?;
    workers::take_charge(&parts, lock, server, &mut tasks)?;
    tracing::info!(board = %parts.store.path().display(), "workboard is ready");
    tasks.finish().await
}

fn start_discord(parts: &Parts, tasks: &mut Tasks) -> anyhow::Result<()> {
    let Some(token) = Token::from_environment() else {
        anyhow::ensure!(
            !parts.config.mentions_discord(),
            "the config is set up for Discord, but {TOKEN_VARIABLE} is not set: put the bot's token in that variable"
        );
        tracing::info!("{TOKEN_VARIABLE} is not set, so there is no Discord bot");
        return Ok(());
    };
    let outbox = Outbox::new(parts.store.clone(), parts.gate.clone(), parts.dispatcher.clone())?;
    let settings = parts.config.discord.clone().unwrap_or_default();
    tasks.spawn(
        "the Discord bot",
        discord::run(settings, token, parts.commands.clone(), outbox, tasks.stop()),
    );
    Ok(())
}
