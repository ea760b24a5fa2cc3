//! Reading and writing in bulk, for export and import.

mod export;
mod import;
mod openclaw;
mod records;
mod relinking;

pub use import::BulkWriter;
pub(crate) use openclaw::{Fields, KeyValue, Layout, OpenClawFile, TableItem};
pub(crate) use records::{AttemptOutput, BoundChannel, Follower, Usage};
pub(crate) use relinking::Relinked;
