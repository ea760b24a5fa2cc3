//! How cards and results read. Written for a phone: short lines, no columns, what matters first.

mod agents;
mod changes;
mod dispatch;
mod entries;
mod lists;
mod parts;
mod row;
mod sheet;
mod units;

pub(super) use agents::{log, status};
pub use changes::stop_reply;
pub(super) use changes::{add_not_started, add_start, changed, excerpt, whereabouts};
pub(super) use dispatch::CARDS_NAMED;
pub use dispatch::dispatch_reply;
pub use entries::{attempt_facts, branch_line, event_line, proof_blocks};
pub(super) use lists::{diagnostics, list};
pub(super) use parts::keep_part;
pub(super) use row::short_id;
pub use row::{card_row, status_heading};
pub(super) use sheet::{Depth, sheet};
pub use units::{counted, duration, grouped, usd};
