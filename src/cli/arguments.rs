//! The subcommands and their flags.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{CommandFactory, Parser, ValueEnum, ValueHint};
use clap_complete::Shell;

use super::cards::CardCommand;
use super::dispatch::DispatchCommand;
use super::moving::MovingCommand;
use crate::model::{PersonId, Text};

/// A kanban board of AI-agent work that lives in chat
#[derive(Debug, Parser)]
#[command(
    name = "workboard",
    version,
    after_help = "New here? Run `workboard chat` and type `help`."
)]
pub(crate) struct Arguments {
    /// The config file [default: config.toml in your config folder, if it is there]
    #[arg(long, global = true, env = "WORKBOARD_CONFIG", value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// The database [default: store.path in the config, or else board.db in your data folder]
    #[arg(long, global = true, env = "WORKBOARD_DB", value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub db: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Subcommand,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Subcommand {
    /// Type the chat commands in this terminal
    Chat {
        /// Who to act as
        #[arg(long = "as", value_enum, ignore_case = true, default_value_t)]
        role: Role,
    },
    /// Run the chat bots, the gateway and the dispatcher
    Serve,
    /// Print a one-time way to become an owner in Slack or Telegram
    Pair {
        /// List those who have paired
        #[arg(long, conflicts_with = "remove")]
        list: bool,
        /// Stop someone who has paired from being an owner
        #[arg(long, value_name = "ID")]
        remove: Option<PersonId>,
    },
    #[command(flatten)]
    Cards(CardCommand),
    /// Have a running `serve` start workers on the ready cards
    Dispatch(DispatchCommand),
    /// Serve the agent tools over standard input and output
    Mcp {
        /// The name under which the agent claims cards and comments
        #[arg(long, value_name = "ID", default_value = "agent")]
        agent: Text<120>,
    },
    /// Print a one-time link that signs you in to the web page of a running `serve`
    Dashboard,
    #[command(flatten)]
    Moving(MovingCommand),
    /// Check the config, the database, each chat platform and each agent, and say how to fix what is wrong
    Doctor,
    /// Print a completion script for your shell
    Completions { shell: Shell },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Role {
    #[default]
    Owner,
    /// As a channel's member, who cannot write
    Reader,
}

pub(crate) fn print_completions(shell: Shell) -> io::Result<()> {
    // The generator panics if it cannot write, so it is not given standard output.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "workboard", &mut script);
    io::stdout().write_all(&script)
}
