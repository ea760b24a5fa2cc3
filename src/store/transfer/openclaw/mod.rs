//! Reading OpenClaw's SQLite files. Rows come out as they were stored; `transfer` gives them meaning.

mod file;
mod key_values;
mod tables;

pub(crate) use file::{Layout, OpenClawFile};
pub(crate) use key_values::KeyValue;
pub(crate) use tables::{Fields, TableItem};
