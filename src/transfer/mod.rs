//! Moving boards in and out: imports from OpenClaw or from our own export, and that export.
//!
//! Both stream, so memory depends on the largest card and not on the number of cards. See `docs/moving.md`.

mod decode;
mod export;
mod import;
mod importer;
mod merge;
mod record;
mod report;
mod source;

pub(crate) use export::ExportError;
pub use export::export;
pub use import::import;
pub use importer::ImportOptions;
pub use report::{Kind, Outcomes, Report, Skip};
