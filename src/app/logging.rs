//! Logs go to standard error, and hold no secret at any level.

use std::io::{self, IsTerminal};

use anyhow::Context;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

/// Logs at `usual` unless `RUST_LOG` says otherwise.
pub(super) fn start(usual: Level) -> anyhow::Result<()> {
    let wanted = match std::env::var("RUST_LOG") {
        Ok(levels) if !levels.is_empty() => levels.parse().context("RUST_LOG should read like `debug`")?,
        _ => Targets::new().with_default(usual),
    };
    let filter = filter_fn(move |event| is_safe(event) && wanted.would_enable(event.target(), event.level()));
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    // A closed standard error must not take the process down with it.
    let output = fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(colour)
        .with_target(false)
        .log_internal_errors(false);
    Ok(tracing_subscriber::registry()
        .with(output.with_filter(filter))
        .try_init()?)
}

/// Below `warn`, libraries print the frames and addresses that they send, tokens included.
fn is_safe(event: &Metadata<'_>) -> bool {
    event.target().starts_with(env!("CARGO_CRATE_NAME")) || *event.level() <= Level::WARN
}
