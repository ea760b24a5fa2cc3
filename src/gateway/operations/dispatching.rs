//! Dispatching, and the data pass that comes before.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::operation::{Job, Operation, job};
use super::params::{Nothing, OnBoard};
use super::report::report_json;
use super::results::object;
use crate::board::{self, DataPass};
use crate::dispatch::PassOptions;
use crate::model::{Access, BoardId, Result, input};

const REPORT: &str = "promoted, reclaimed, blocked, orchestrated, started, startFailures, count, skipped, waiting";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NoOptions {
    #[serde(default, rename = "maxStarts", deserialize_with = "refuse_max_starts")]
    #[schemars(skip)]
    _max_starts: (),
}

fn refuse_max_starts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    let given = Option::<IgnoredAny>::deserialize(deserializer)?;
    given.map_or(Ok(()), |_| {
        Err(D::Error::custom("only workboard.cards.dispatchWithOptions takes it"))
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    /// The most workers to start. Left out, the config's `max_starts`.
    max_starts: Option<NonZeroUsize>,
    /// Report what would happen, and change nothing.
    #[serde(deserialize_with = "input::or_default")]
    dry_run: bool,
}

fn pass(board: Option<BoardId>, Options { max_starts, dry_run }: Options) -> Job {
    let options = PassOptions {
        board,
        max_starts: max_starts.map(NonZeroUsize::get),
        dry_run,
    };
    job(|services, grant| async move { report_json(&services.dispatcher.pass(&grant, options).await?) })
}

pub(crate) fn dispatch() -> Operation {
    Operation::new(Access::Write, |OnBoard { board_id }, NoOptions { .. }| {
        pass(board_id, Options::default())
    })
    .about("Promotes the cards that are due, and starts workers on the best that are ready.")
    .returns(REPORT)
}

pub(crate) fn dispatch_with_options() -> Operation {
    Operation::new(Access::Write, |OnBoard { board_id }, options| pass(board_id, options))
        .about("Dispatches with a limit of its own, or as a dry run.")
        .returns(REPORT)
}

pub(crate) fn data_pass() -> Operation {
    Operation::write(|tx, OnBoard { board_id }, Nothing {}| {
        let DataPass {
            promoted,
            reclaimed,
            blocked,
            orchestrated,
        } = board::data_pass(tx, board_id.as_ref())?;
        let count = promoted.len() + reclaimed.len() + blocked.len() + orchestrated.len();
        object! {
            promoted: tx.views(promoted)?,
            reclaimed: tx.views(reclaimed)?,
            blocked: tx.views(blocked)?,
            orchestrated: tx.views(orchestrated)?,
            count,
        }
    })
    .about("Promotes the cards that are due and blocks those whose claims ran out. It starts no worker.")
    .returns("promoted, reclaimed, blocked, orchestrated, count")
}
