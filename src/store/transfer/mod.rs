//! Reading and writing in bulk, for export and import.

mod export;
mod import;
mod limit;
mod openclaw;
mod records;
mod relinking;

pub use import::BulkWriter;
pub use limit::RecordLimit;
pub(crate) use limit::RecordSize;
pub(crate) use openclaw::{Fields, KeyValue, Layout, OpenClawFile, TableItem};
pub(crate) use records::{AttemptOutput, BoundChannel, Follower, Usage};
pub(crate) use relinking::Relinked;
