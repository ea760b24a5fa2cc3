//! Starts agents on cards and sees them through: select, claim, launch, supervise, record.
//!
//! A launch is not atomic. The claim and the intent are committed first, the launch happens outside any transaction,
//! and its result is recorded after; whatever a crash leaves open is taken over at the next start-up. An attempt fills
//! its slot from the claim until its worker's last process has gone, so a card never has two workers.

mod acp;
mod attempt;
mod capacity;
mod closing;
mod day;
mod dispatcher;
mod live;
mod lock;
mod openclaw;
mod pass;
mod prompt;
mod reason;
mod report;
mod reporter;
mod roster;
mod runtime;
mod scrub;
mod select;
mod settings;
mod status;
mod supervisor;
mod transcript;
mod verbs;
mod watch;
mod workspace;

pub use dispatcher::Dispatcher;
pub use live::{Attendance, PermissionRequest, Running};
pub use lock::Lock;
pub use openclaw::{LinkedSession, SessionSummary, Sessions};
pub use pass::PassOptions;
pub use reason::Reason;
pub use report::{Report, Skipped, Start, StartFailure, Started, Stopped};
pub use reporter::{Reporter, Tokens};
pub use roster::AgentChoice;
pub use runtime::{Accepted, Folder, Launch, Outcome, RunName, Runtime};
pub use scrub::Scrubber;
pub use settings::{AgentSettings, Agents, Isolation, RuntimeKind, Settings, resolve_path};
pub use status::{AgentCheck, AgentStatus, Log, Overview};
pub use verbs::Resumed;
