//! The command line. Results go to standard output; logs and errors go to standard error.

mod arguments;
mod cards;
mod dispatch;
mod moving;
mod output;

pub use arguments::{Arguments, Role, Subcommand, print_completions};
pub use cards::CardCommand;
pub use dispatch::DispatchCommand;
pub use moving::MovingCommand;
pub use output::is_closed_pipe;
