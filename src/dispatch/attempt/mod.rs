//! Sees one attempt through its phases.

mod artifacts;
mod asking;
mod checking;
mod closing;
mod context;
mod files;
mod interruptions;
mod preparing;
mod prompt;
mod request;
mod spares;
mod supervisor;
mod telling;
mod verdict;
mod watch;
mod workers;

pub(crate) use context::{Context, MayWrite, changed};
pub(crate) use interruptions::Interruptions;
pub(crate) use request::OpenRequest;
pub use request::PermissionRequest;
pub(super) use spares::{Spares, WantedSpare};
pub(crate) use supervisor::{launch, recover};
pub(crate) use verdict::{describe_unresolved, list_files};
pub(crate) use workers::{Attendance, LaunchState, Worker, Workers};
