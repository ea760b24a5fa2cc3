//! The one table of verbs and options. Text parsing, help, suggestions and native registration all read it.

mod spec;
mod table;

pub(crate) use spec::Verb;
pub use spec::{Kind, Param, VerbSpec};
pub use table::VERBS;
pub(crate) use table::{ACCESS_WORDS, CAPTURE_COMMAND, COMMAND, COMMAND_SUMMARY};
