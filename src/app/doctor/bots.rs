//! Each chat platform's tokens, owners and channels.

use std::collections::BTreeSet;

use super::findings::Findings;
use crate::app::config::Config;
use crate::app::parts::Parts;
use crate::chat::Checkup;
use crate::model::{Access, ChannelId, PlatformId};
use crate::present::counted;

pub(super) async fn check(
    config: &Config,
    parts: Option<&Parts>,
    bound: &BTreeSet<ChannelId>,
    findings: &mut Findings,
) {
    let bots = config.bots();
    if bots.wanted().is_empty() {
        findings.note(
            "chat",
            "there is no bot. Set DISCORD_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or TELEGRAM_TOKEN",
        );
    }
    let moved = parts.and_then(|parts| parts.store.read(&parts.gate.system(), |tx| tx.moved_channels()).ok());
    for platform in bots.wanted() {
        let mut channels: Vec<_> = bound
            .iter()
            .filter(|channel| channel.platform() == platform)
            .cloned()
            .collect();
        for (old, new) in moved.iter().flatten() {
            if let Some(channel) = channels.iter_mut().find(|channel| *channel == old) {
                findings.note(
                    platform.as_str(),
                    format_args!("{old} has become {new}, and is followed there"),
                );
                channel.clone_from(new);
            }
        }
        match bots.check(platform, &channels).await {
            Ok(checkup) => report(platform.as_str(), &checkup, channels.len(), findings),
            Err(cause_and_fix) => findings.broken(platform.as_str(), format_args!("{cause_and_fix:#}")),
        }
        // Discord names its own owners.
        let owners = parts.and_then(|parts| parts.gate.people().holders(platform, None, Access::Owner).ok());
        if platform != PlatformId::Discord && owners.is_some_and(|owners| owners.is_empty()) {
            findings.note(platform.as_str(), "nobody is an owner there yet. Run `workboard pair`");
        }
    }
}

fn report(subject: &str, checkup: &Checkup, channels: usize, findings: &mut Findings) {
    findings.fine(subject, format_args!("the token is that of {}", checkup.bot));
    if channels == 0 {
        findings.note(subject, format_args!("no channel is bound. {}", checkup.way_to_bind));
    } else if checkup.broken.is_empty() {
        findings.fine(
            subject,
            format_args!("the bot can post in {}", counted(channels as u64, "bound channel")),
        );
    }
    checkup
        .broken
        .iter()
        .for_each(|finding| findings.broken(subject, finding));
    checkup
        .limited
        .iter()
        .for_each(|finding| findings.note(subject, finding));
}
