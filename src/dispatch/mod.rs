//! Starts agents on cards, sees them through, and lands what is approved.
//!
//! A launch is not atomic. The claim is committed first, the launch happens outside any transaction, and each phase is
//! recorded as it is reached, so the next start-up can go on from wherever a crash left an attempt. An attempt fills
//! its slot until it is settled, so a card never has two workers.

mod agents;
mod attempt;
mod boards;
mod day;
mod dispatcher;
mod landing;
mod lock;
mod progress;
mod queue;
mod reach;
mod reason;
mod renewing;
mod rests;
mod runtimes;
mod scripts;
mod scrub;
mod secret_values;
mod service;
mod settings;
mod status;
mod terms;
#[cfg(test)]
mod tests;
mod tidying;
#[cfg(test)]
mod week;

pub use agents::AgentChoice;
pub use attempt::PermissionRequest;
pub use boards::Boards;
pub use dispatcher::Dispatcher;
pub use lock::Lock;
pub(crate) use progress::Running;
pub use queue::{PassOptions, Report, Start};
pub(crate) use queue::{Resumed, Skipped, StartFailure, StartKind, Started, Stopped, Stuck};
pub use reason::Reason;
pub(crate) use runtimes::{LinkedSession, SessionSummary};
pub(crate) use scrub::Scrubber;
pub(crate) use settings::resolve_path;
pub use settings::{Agents, Settings};
pub(crate) use status::{AgentCheck, AgentStatus, BoardCheck, Overview, WayToServe};
