//! A card in the shape that OpenClaw's clients know, which RPC, MCP, `--json` and exports share.
//!
//! OpenClaw tells of one attempt three times: as an entry in `metadata.attempts`, as `execution` and as `launch`. We
//! keep one record, and these three are derived from it here.

mod attempt;
mod card;
mod execution;
mod launch;

pub(crate) use attempt::AttemptEntry;
pub(crate) use execution::Execution;
pub(crate) use launch::Launch;
