//! The one table of verbs and options. Text parsing, help, suggestions and native registration all read it.

mod spec;
mod table;

pub use spec::{Kind, Param, Verb, VerbSpec};
pub use table::{CAPTURE_COMMAND, COMMAND, COMMAND_SUMMARY, VERBS};
