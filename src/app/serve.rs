//! `workboard serve`.

use super::parts::Parts;
use super::tasks::Tasks;
use super::workers;
use crate::chat::Outbox;
use crate::dispatch::Lock;
use crate::gateway::Server;
use crate::web;

pub(super) async fn run(parts: Parts) -> anyhow::Result<()> {
    let mut tasks = Tasks::new()?;
    let lock = Lock::acquire(&parts.store, "serve")?;
    parts.gate.load_tokens(|variable| std::env::var(variable).ok())?;
    let server = Server::bind(&parts.config.gateway, parts.services(), web::router()).await?;
    tracing::info!("the gateway listens on {}", server.address());
    start_bots(&parts, &mut tasks)?;
    parts.dispatcher.keep_spares();
    workers::take_charge(&parts, lock, server, &mut tasks)?;
    tracing::info!(board = %parts.store.path().display(), "workboard is ready");
    tasks.finish().await
}

fn start_bots(parts: &Parts, tasks: &mut Tasks) -> anyhow::Result<()> {
    let bots = parts.config.bots();
    bots.check_tokens()?;
    if bots.wanted().is_empty() {
        tracing::info!("none of DISCORD_TOKEN, SLACK_BOT_TOKEN and TELEGRAM_TOKEN is set, so there is no chat bot");
        return Ok(());
    }
    let outbox = Outbox::new(parts.chat.clone(), parts.dispatcher.clone())?;
    tasks.spawn("no chat bot could start", bots.run(outbox, tasks.stop()));
    Ok(())
}
