//! The platforms' bots together: which are wanted, running each apart from the others, and checking them.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::checkup::Checkup;
use super::conversation::Chat;
use super::http::secret_in;
use super::outbox::Outbox;
use super::{discord, slack, telegram};
use crate::health::{self, State};
use crate::model::{ChannelId, PlatformId};

#[derive(Clone)]
pub(crate) struct Bots {
    pub discord: discord::Settings,
    pub slack: slack::Settings,
    pub telegram: telegram::Settings,
    /// Those that have a section in the config, or an id there.
    pub configured: Vec<PlatformId>,
}

impl Bots {
    /// Those that the config names, or that have a token.
    pub(crate) fn wanted(&self) -> Vec<PlatformId> {
        let has_token = |platform: &PlatformId| platform.token_variables().iter().any(|name| secret_in(name).is_some());
        let all = PlatformId::ALL.iter().copied();
        all.filter(|platform| self.configured.contains(platform) || has_token(platform))
            .collect()
    }

    /// Fails if bots are wanted and not one of them has its tokens.
    pub(crate) fn check_tokens(&self) -> Result<()> {
        let missing: Option<Vec<_>> = self.wanted().into_iter().map(|it| require_tokens(it).err()).collect();
        missing.into_iter().flatten().next().map_or(Ok(()), Err)
    }

    /// Runs until `stop`. A bot that cannot go on stops alone, unless none of them has ever worked.
    pub(crate) async fn run(self, outbox: Outbox, stop: CancellationToken) -> Result<()> {
        let (outbox, mut running) = (Arc::new(outbox), JoinSet::new());
        for platform in self.wanted() {
            health::record(platform.as_str(), State::Connecting);
            // In a task of its own, so that not even a panic in one bot stops another.
            let bot = tokio::spawn(self.start(platform, Arc::clone(&outbox), stop.clone()));
            running.spawn(async move { (platform, bot.await.unwrap_or_else(|panic| Err(panic.into()))) });
        }
        let watch = async {
            let mut failures = Vec::new();
            while let Some(ended) = running.join_next().await {
                if let (platform, Err(failure)) = ended? {
                    tracing::error!("the {} bot has stopped: {failure:#}", platform.title());
                    health::record(platform.as_str(), State::Stopped(format!("{failure:#}")));
                    failures.push(format!("{failure:#}"));
                }
            }
            if !stop.is_cancelled() && !health::has_any_connected() {
                bail!(failures.join("\n"));
            }
            stop.cancelled().await;
            Ok(())
        };
        let outcome = tokio::select! {
            outcome = watch => outcome,
            never = outbox.queue_notices() => match never {},
            never = outbox.chat.memory.keep_saving() => match never {},
        };
        outbox.chat.memory.save().await;
        outcome
    }

    fn start(
        &self,
        platform: PlatformId,
        outbox: Arc<Outbox>,
        stop: CancellationToken,
    ) -> BoxFuture<'static, Result<()>> {
        let bots = self.clone();
        async move {
            require_tokens(platform)?;
            match platform {
                PlatformId::Discord => Ok(discord::run(&bots.discord, &outbox, stop).await?),
                PlatformId::Slack => slack::run(&bots.slack, &outbox, stop).await,
                PlatformId::Telegram => telegram::run(&bots.telegram, &outbox, stop).await,
            }
        }
        .boxed()
    }

    /// Checks a bot's tokens, and that it can post in the `bound` channels.
    pub(crate) async fn check(&self, platform: PlatformId, bound: &[ChannelId]) -> Result<Checkup> {
        require_tokens(platform)?;
        match platform {
            PlatformId::Discord => discord::check(&self.discord, bound).await,
            PlatformId::Slack => slack::check(&self.slack, bound).await,
            PlatformId::Telegram => telegram::check(&self.telegram, bound).await,
        }
    }

    /// What someone must do with a new code to become an owner. `None` where there is nothing to pair with.
    pub(crate) async fn way_to_pair(&self, platform: PlatformId, chat: &Chat) -> Result<Option<String>> {
        let known = chat.bot_name(platform);
        if known.is_none() && !self.wanted().contains(&platform) {
            return Ok(None);
        }
        Ok(match platform {
            PlatformId::Discord => None,
            PlatformId::Slack => Some(format!(
                "Send this in any channel: /workboard pair {}",
                chat.new_pairing_code(platform).await?
            )),
            PlatformId::Telegram => {
                let bot = match (require_tokens(platform), known) {
                    (Err(_), Some(known)) => known,
                    _ => self.check(platform, &[]).await?.bot,
                };
                let (bot, code) = (bot.trim_start_matches('@'), chat.new_pairing_code(platform).await?);
                Some(format!("Open this and press Start: https://t.me/{bot}?start={code}"))
            }
        })
    }
}

fn require_tokens(platform: PlatformId) -> Result<()> {
    let missing = platform.token_variables().iter().find(|name| secret_in(name).is_none());
    missing.map_or(Ok(()), |name| {
        Err(anyhow!(
            "{} is set up, but {name} is not set: put the bot's token in that variable",
            platform.title()
        ))
    })
}
