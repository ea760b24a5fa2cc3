//! The checks in their order. A failed one stops only those that depend on it.

use std::collections::BTreeSet;

use super::findings::Findings;
use super::{boards, bots, connections, file};
use crate::app::config::Config;
use crate::app::parts::Parts;
use crate::dispatch::AgentCheck;
use crate::model::ChannelId;
use crate::present::counted;

pub(crate) async fn run(config: anyhow::Result<Config>) -> anyhow::Result<()> {
    let mut findings = Findings::default();
    match config {
        Ok(config) => check_all(&config, &mut findings).await,
        Err(error) => findings.broken(
            "config",
            format_args!("{error:#}. Correct that, and the rest can be checked"),
        ),
    }
    findings.verdict()
}

async fn check_all(config: &Config, findings: &mut Findings) {
    match &config.file {
        Some(file) => findings.fine("config", file.display()),
        None => findings.fine("config", "there is no file, so the defaults apply"),
    }
    let parts = file::check(config.clone(), findings).await;

    let mut channels: BTreeSet<ChannelId> = config.channels.iter().map(|channel| channel.id.clone()).collect();
    if let Some(Parts { store, gate, .. }) = &parts {
        match store.read(&gate.system(), |tx| tx.bindings()) {
            Ok(bindings) => channels.extend(bindings.into_iter().map(|binding| binding.channel)),
            Err(error) => findings.broken("database", error),
        }
    }
    bots::check(config, parts.as_ref(), &channels, findings).await;

    if let Some(parts) = &parts {
        connections::check(&parts.store, findings).await;
        check_tokens(parts, findings);
        check_agents(parts, findings).await;
        boards::check(parts, findings).await;
    }
}

fn check_tokens(parts: &Parts, findings: &mut Findings) {
    let count = parts.config.auth.tokens.len() as u64;
    match parts.gate.load_tokens(|name| std::env::var(name).ok()) {
        Ok(()) if count == 0 => {}
        Ok(()) => findings.fine("gateway", format_args!("{} set", counted(count, "token"))),
        Err(error) => findings.broken("gateway", error),
    }
}

async fn check_agents(parts: &Parts, findings: &mut Findings) {
    if parts.config.agents.is_empty() {
        findings.note(
            "agents",
            "none is configured, so dispatch only updates the board. Add [agents.NAME] to the config",
        );
    }
    let today = parts.dispatcher.status(&parts.gate.system());
    let capped = today
        .iter()
        .filter(|today| today.daily_spend_usd.is_some())
        .flat_map(|today| &today.agents);
    for agent in capped.filter(|agent| agent.reports_no_cost && !agent.has_price) {
        findings.note(
            &format!("agent {}", agent.name),
            "it reports no cost, so dispatch.daily_spend_usd does not cover it. Give it a price, in dollars for a \
             million tokens: price = { input = 1.25, output = 10 }",
        );
    }
    let checks = parts
        .dispatcher
        .check_agents()
        .await
        .map_err(|error| findings.broken("agents", error));
    for AgentCheck { name, outcome, hold } in checks.into_iter().flatten() {
        let subject = format!("agent {name}");
        match outcome {
            Ok(answer) => findings.fine(&subject, answer),
            Err(cause_and_fix) => findings.broken(&subject, cause_and_fix),
        }
        if let Some(cause) = hold {
            findings.broken(
                &subject,
                format_args!("held, and takes no card until someone types `resume`: {cause}"),
            );
        }
    }
}
