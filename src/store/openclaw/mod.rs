//! Reading OpenClaw's SQLite files. Rows come out as they were stored; `transfer` gives them meaning.

mod file;
mod key_values;
mod tables;

pub use file::{Layout, OpenClawFile};
pub use key_values::KeyValue;
pub use tables::{Fields, TableItem};
