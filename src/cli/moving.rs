//! `import`, `export` and `backup`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueHint, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{EscapeControls, write_json};
use crate::auth::Grant;
use crate::present::printable_line;
use crate::store::{RecordLimit, Store};
use crate::transfer::{self, ExportError, ImportOptions, Outcomes, Report};

/// For each reason. `--json` has more.
const ITEMS_SHOWN: usize = 10;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum MovingCommand {
    /// Bring in an OpenClaw board, or an export
    Import(Import),
    /// Print every board with all of its history, as JSON
    Export,
    /// Copy the database, even while it is in use
    Backup {
        /// The file to create
        #[arg(value_hint = ValueHint::FilePath)]
        path: PathBuf,
    },
}

#[derive(Debug, Args)]
pub(crate) struct Import {
    /// OpenClaw's state folder, one of its databases, or an export; - reads an export from standard input
    #[arg(value_hint = ValueHint::AnyPath)]
    path: PathBuf,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Skip records that cannot be read, instead of stopping
    #[arg(long)]
    skip_invalid: bool,
    /// Bring back cards that were deleted here
    #[arg(long)]
    restore_deleted: bool,
    /// Stop at a record that is larger than this, such as one card with all of its history
    #[arg(long, value_name = "MIB", default_value_t = RecordLimit::DEFAULT.mib, value_parser = value_parser!(u16).range(1..))]
    max_record_mib: u16,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl MovingCommand {
    /// Opening a database creates it, so with a mistyped path a nightly backup would go on copying an empty board.
    pub(crate) fn check_database(&self, path: &Path) -> anyhow::Result<()> {
        let is_missing = matches!(self, Self::Backup { .. }) && !path.exists();
        anyhow::ensure!(
            !is_missing,
            "there is no board at {} to back up: check --db and store.path",
            path.display()
        );
        Ok(())
    }

    pub(crate) async fn run(self, store: &Store, grant: &Grant) -> anyhow::Result<()> {
        match self {
            Self::Import(import) => import.run(store, grant).await,
            Self::Export => export(store, grant),
            Self::Backup { path } => {
                store.backup(grant, &path)?;
                Ok(writeln!(
                    io::stdout(),
                    "Copied {} to {}.",
                    store.path().display(),
                    path.display()
                )?)
            }
        }
    }
}

impl Import {
    async fn run(self, store: &Store, grant: &Grant) -> anyhow::Result<()> {
        let Self {
            path,
            dry_run,
            skip_invalid,
            restore_deleted,
            max_record_mib,
            json,
        } = self;
        let path = if path == Path::new("-") {
            "/dev/stdin".into()
        } else {
            path
        };
        let options = ImportOptions {
            dry_run,
            skip_invalid,
            restore_deleted,
            record_limit: RecordLimit { mib: max_record_mib },
        };
        let progress = progress_bar("Importing")?;
        let report = transfer::import(store, grant, &path, options, progress.clone()).await;
        progress.finish_and_clear();

        let mut out = BufWriter::new(io::stdout().lock());
        if json {
            write_json(&mut out, &report?)?;
        } else {
            write_report(&mut out, &report?)?;
        }
        Ok(out.flush()?)
    }
}

fn export(store: &Store, grant: &Grant) -> anyhow::Result<()> {
    // A bar would be drawn into the middle of the JSON.
    let progress = if io::stdout().is_terminal() {
        ProgressBar::hidden()
    } else {
        progress_bar("Exporting")?
    };
    match transfer::export(store, grant, EscapeControls(io::stdout().lock()), &progress) {
        // As the error that it is, so that a closed pipe is known for one.
        Err(ExportError::Output(error)) => Err(anyhow::Error::new(error).context("cannot write the export")),
        exported => Ok(exported?),
    }
}

/// It draws on standard error, and only if that is a terminal.
fn progress_bar(verb: &'static str) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {elapsed}")?;
    Ok(ProgressBar::no_length()
        .with_style(style)
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear))
}

fn write_report(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let (verb, are) = if report.dry_run {
        ("Would import", "would be")
    } else {
        ("Imported", "are")
    };
    for file in &report.files {
        writeln!(out, "{verb} {}", printable_line(&file.to_string_lossy()))?;
    }
    for (
        kind,
        &Outcomes {
            added,
            updated,
            already_here,
        },
    ) in &report.brought
    {
        let counts = [(added, "added"), (updated, "updated"), (already_here, "already here")];
        let parts = counts
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, what)| format!("{count} {what}"));
        writeln!(out, "  {kind:14} {}", parts.collect::<Vec<_>>().join(", "))?;
    }
    if report.brought.is_empty() {
        writeln!(out, "  no cards")?;
    }

    for (why, skipped) in &report.skipped {
        writeln!(out, "\n{} ({}):", why.explanation(), skipped.count)?;
        skipped
            .items
            .iter()
            .take(ITEMS_SHOWN)
            .try_for_each(|item| writeln!(out, "  {}", printable_line(item)))?;
        if let more @ 1.. = skipped.count.saturating_sub(ITEMS_SHOWN as u64) {
            writeln!(out, "  and {more} more; see --json")?;
        }
    }
    if !report.bindings.is_empty() {
        writeln!(
            out,
            "\nThese channels {are} bound, so everyone in them reads the board until `/workboard unbind`:"
        )?;
        report
            .bindings
            .iter()
            .try_for_each(|bound| writeln!(out, "  {} reads {}", bound.channel, bound.board_id))?;
    }
    if !report.paused.is_empty() {
        let boards: Vec<_> = report.paused.iter().map(|board| board.as_str()).collect();
        writeln!(
            out,
            "\nThese boards {are} paused, so that no card starts just by arriving: {}",
            boards.join(", ")
        )?;
        writeln!(
            out,
            "Look each over, then type `resume --board {}` in `workboard chat`.",
            boards[0]
        )?;
    }
    if report.dry_run {
        writeln!(out, "\nThis was a dry run, so nothing was changed.")?;
    }
    Ok(())
}
