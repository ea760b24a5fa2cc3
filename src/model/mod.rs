//! Validated types and pure rules. Nothing here does I/O, and every rule is handed the time.
//!
//! Plain fields serialise under the names that OpenClaw's clients know. `wire` adds what has to be derived for them.

mod access;
mod actor;
mod board;
mod card;
mod claim;
mod diagnostics;
mod entries;
mod error;
mod event;
mod findings;
mod ids;
pub mod input;
mod names;
mod notification;
mod parse;
mod redact;
mod rules;
mod session;
mod shortening;
mod status;
mod text;
mod time;
mod view;
mod workspace;

pub use access::Access;
pub(crate) use actor::Actor;
pub(crate) use board::{Board, BoardSummary, Counts, Orchestration};
pub(crate) use card::{
    Automation, Execution, ExecutionMode, ExecutionStatus, Launch, LaunchPhase, Metadata, Placement, ProtocolState,
    Stale, Summary, WorkerProtocol,
};
pub use card::{Card, Tally, TemplateId};
pub use claim::ClaimKey;
pub(crate) use claim::{Claim, KeyHash, Redacted};
pub(crate) use diagnostics::{Diagnostic, DiagnosticKind};
pub(crate) use entries::{Artifact, Attempt, AttemptStatus, Entry, LogLevel, Proof, ProofStatus, WorkerLog};
pub use entries::{Attachment, Comment, Link, LinkType, List};
pub use error::{Error, Result};
pub(crate) use event::LoggedEvent;
pub use event::{Event, EventKind};
pub(crate) use ids::new_secret;
pub use ids::{BoardId, CardId, ChatId, new_id};
pub(crate) use names::names;
pub(crate) use notification::Subscription;
pub use notification::{Notification, NotificationKind};
pub(crate) use parse::parsed;
pub(crate) use redact::{REDACTED, redact_keys};
pub(crate) use session::SessionKey;
pub use session::SessionState;
pub(crate) use shortening::shorten;
pub use status::{Priority, Status};
pub(crate) use text::{Labels, Name, Note, Notes, Text, Title, Words};
pub use time::{HOUR, MINUTE, Millis, SECOND, now};
pub use view::CardView;
pub(crate) use view::{History, Omitted};
pub(crate) use workspace::{Workspace, WorkspaceAccess, WorkspaceKind};
