//! The command line. Results go to standard output; logs and errors go to standard error.

mod arguments;
mod cards;
mod dispatch;
mod moving;
mod output;

pub(crate) use arguments::{Arguments, Role, Subcommand, print_completions};
pub(crate) use output::is_closed_pipe;
