//! How cards and results read. Written for a phone: short lines, no columns, what matters first.

mod agents;
mod catching_up;
mod changes;
mod lists;
mod parts;
mod sheet;

pub(crate) use agents::{log, status};
pub(crate) use catching_up::catch_up;
pub(crate) use changes::Changes;
pub(crate) use lists::{Rows, diagnostics, list};
pub(crate) use parts::keep_part;
pub(crate) use sheet::{Depth, sheet};
