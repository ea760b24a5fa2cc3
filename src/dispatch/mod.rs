//! Starts agents on cards and sees them through: select, claim, launch, supervise, record.
//!
//! A launch is not atomic. The claim and the intent are committed first, the launch happens outside any transaction,
//! and its result is recorded after; whatever a crash leaves open is taken over at the next start-up. An attempt fills
//! its slot from the claim until its worker's last process has gone, so a card never has two workers.

mod agents;
mod attempt;
mod day;
mod dispatcher;
mod lock;
mod queue;
mod runtimes;
mod scrub;
mod settings;
mod status;

pub use agents::AgentChoice;
pub use attempt::PermissionRequest;
pub(crate) use attempt::Running;
pub use dispatcher::Dispatcher;
pub use lock::Lock;
pub use queue::{PassOptions, Reason, Report, Start};
pub(crate) use queue::{Resumed, Skipped, Started, Stopped};
pub(crate) use runtimes::{LinkedSession, Outcome, SessionSummary};
pub(crate) use scrub::Scrubber;
pub(crate) use settings::resolve_path;
pub use settings::{Agents, Settings};
pub(crate) use status::{AgentCheck, AgentStatus, Log, Overview};
