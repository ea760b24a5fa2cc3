//! The file itself: opening, migrating and copying it, and the transactions that everything else runs in.

mod backup;
mod columns;
mod connection;
mod failures;
mod handle;
mod health;
mod migrations;
mod opening;
mod receipts;
pub(super) mod search_text;
mod tx;
mod writer;

pub(crate) use columns::{Columns, Json, sparse};
pub(crate) use connection::{BUSY_TIMEOUT, beside};
pub use handle::Store;
pub(crate) use migrations::APPLICATION_ID;
pub use tx::{Tx, WriteTx};
