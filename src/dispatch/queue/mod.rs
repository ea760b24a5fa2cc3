//! What starts next, and why the rest does not.

mod announcing;
mod authors;
mod capacity;
mod holdups;
mod launching;
mod pass;
mod pausing;
mod report;
mod select;
mod skipping;
mod start;
mod stop;

pub(crate) use capacity::data_only;
pub(crate) use holdups::Stuck;
pub use pass::PassOptions;
pub(crate) use pausing::Resumed;
pub use report::{Report, Start};
pub(crate) use report::{Skipped, StartFailure, Started, Stopped};
pub(crate) use start::StartKind;
