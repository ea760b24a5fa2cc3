//! Times every verb, method and tool through each interface, on boards of several sizes. See docs/performance.md.

// A benchmark that meets an error has nothing to measure, so it panics as a test does.
#![allow(clippy::unwrap_used)]

mod agent;
mod bench;
mod chat;
mod cli;
mod clients;
mod handler;
mod load;
mod operations;
mod platforms;
mod project;
mod report;
mod sandbox;
mod seed;
mod web;

#[path = "../../tests/all/support/mod.rs"]
pub mod support;

use clap::{Parser, ValueEnum};

use bench::Bench;
use report::Report;

#[derive(Parser)]
struct Options {
    /// The sizes of board to measure on.
    #[arg(long, value_delimiter = ',', default_value = "1000,100000")]
    cards: Vec<usize>,
    /// Left out, all of them.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Section>,
    /// How many commands the bot answers before its memory is read again.
    #[arg(long, default_value = "20000")]
    commands: usize,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
    /// This program is also the agent that its cards are given to.
    #[arg(long, hide = true)]
    agent: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Section {
    Handler,
    Discord,
    Platforms,
    Files,
    Terminal,
    Cli,
    Rpc,
    Mcp,
    Web,
    Load,
    Moving,
    Sandbox,
    Project,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let options = Options::parse();
    if options.agent {
        return agent::serve();
    }
    let sections = if options.only.is_empty() {
        Section::value_variants()
    } else {
        &options.only
    };
    let mut report = Report::default();
    for &section in sections {
        // The size of the board makes no difference to these.
        let sizes = if matches!(section, Section::Sandbox | Section::Project) {
            &options.cards[..1]
        } else {
            &options.cards
        };
        for &cards in sizes {
            eprintln!("{section:?}, {cards} cards");
            let bench = Bench::new(cards).await;
            let sheet = report.sheet(cards);
            match section {
                Section::Handler => handler::measure(bench, sheet).await,
                Section::Discord => chat::measure_discord(bench, sheet).await,
                Section::Platforms => platforms::measure_commands(bench, sheet).await,
                Section::Files => platforms::measure_files(bench, sheet).await,
                Section::Terminal => chat::measure_terminal(bench, sheet).await,
                Section::Cli => cli::measure_commands(&bench, sheet),
                Section::Rpc => operations::measure_rpc(bench, sheet).await,
                Section::Mcp => operations::measure_mcp(bench, sheet).await,
                Section::Web => web::measure(bench, sheet).await,
                Section::Load => load::measure(bench, sheet, options.commands).await,
                Section::Moving => cli::measure_moving(&bench, sheet),
                Section::Sandbox => sandbox::measure(sheet).await,
                Section::Project => project::measure(sheet).await,
            }
        }
        println!("## {section:?}\n\n{}", std::mem::take(&mut report));
    }
}
