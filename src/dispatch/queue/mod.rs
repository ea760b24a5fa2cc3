//! What starts next, and why the rest does not.

mod capacity;
mod pass;
mod reason;
mod report;
mod select;
mod start;

pub use pass::PassOptions;
pub use reason::Reason;
pub use report::{Report, Start};
pub(crate) use report::{Skipped, StartFailure, Started, Stopped};
pub(crate) use start::Resumed;
