//! Sees one attempt through its phases.

mod asking;
mod closing;
mod context;
mod prompt;
mod request;
mod supervisor;
mod verdict;
mod watch;
mod workers;

pub(crate) use context::{Context, changed};
pub(crate) use request::OpenRequest;
pub use request::PermissionRequest;
pub(crate) use supervisor::{launch, recover};
pub(crate) use workers::{Attendance, LaunchState, Worker, Workers};
