//! From the command line to an exit status: 0 done, 1 refused or failed, 2 bad usage.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use tokio::runtime;
use tracing::Level;

use super::config::Config;
use super::parts::Parts;
use super::{chat, doctor, logging, pair, serve};
use crate::cli::{self, Arguments, Subcommand};
use crate::present::printable;
use crate::{gateway, sandbox, web};

pub fn main() -> ExitCode {
    if let Some(failure) = sandbox::enter_if_asked() {
        return failure;
    }
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // As in `workboard list | head`: the reader has all that it wanted.
        Err(error) if error.downcast_ref().is_some_and(cli::is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            // If standard error is closed too, only the exit status reports the failure.
            let _ = writeln!(io::stderr(), "workboard: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(Arguments { config, db, command }: Arguments) -> anyhow::Result<()> {
    logging::start(if matches!(command, Subcommand::Serve) {
        Level::INFO
    } else {
        Level::WARN
    })?;
    let config = || Config::load(config.as_deref(), db.as_deref());
    let parts = || Parts::open(config()?);
    match command {
        Subcommand::Serve => on_all_cores(serve::run(parts()?)),
        Subcommand::Chat { role } => on_this_thread(chat::run(parts()?, role)),
        Subcommand::Pair { list: true, .. } => pair::list(&parts()?),
        Subcommand::Pair {
            remove: Some(person), ..
        } => on_this_thread(pair::remove(parts()?, person)),
        Subcommand::Pair { .. } => on_this_thread(pair::offer(parts()?)),
        Subcommand::Cards(command) => {
            let parts = parts()?;
            on_this_thread(command.run(&parts.store, &parts.local_grant()?))
        }
        Subcommand::Dispatch(command) => {
            on_this_thread(command.run(|| parts().map(|parts| (parts.services(), parts.config.gateway))))
        }
        Subcommand::Mcp { agent } => {
            let services = parts()?.services();
            on_this_thread(async { Ok(gateway::serve_stdio(services, agent.into()).await?) })
        }
        Subcommand::Dashboard => {
            let store = parts()?.store;
            on_this_thread(async { Ok(writeln!(io::stdout(), "{}", web::sign_in_link(&store).await?)?) })
        }
        Subcommand::Moving(command) => {
            let config = config()?;
            command.check_database(&config.database()?)?;
            let parts = Parts::open(config)?;
            on_this_thread(command.run(&parts.store, &parts.local_grant()?))
        }
        Subcommand::Doctor => on_this_thread(doctor::run(config())),
        Subcommand::Completions { shell } => Ok(cli::print_completions(shell)?),
    }
}

/// Starts no thread, because starting threads would be much of a short command's run time.
fn on_this_thread(work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    finish(runtime::Builder::new_current_thread(), work)
}

fn on_all_cores(work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    finish(runtime::Builder::new_multi_thread(), work)
}

fn finish(mut builder: runtime::Builder, work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(work);
    // Every task has been waited for. What may be left is a blocked read of standard input or a name lookup.
    runtime.shutdown_background();
    outcome
}
