//! Sees one attempt through its phases.

mod closing;
mod live;
mod prompt;
mod records;
mod supervisor;
mod watch;

pub use live::PermissionRequest;
pub(crate) use live::{Live, Phase, Running, Worker};
pub(crate) use records::{Begun, Halt, begin, holds};
pub(crate) use supervisor::{launch, recover};
