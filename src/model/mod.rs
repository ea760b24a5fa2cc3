//! Validated types and pure rules. Nothing here does I/O, and every rule is handed the time.
//!
//! Records serialise to the JSON that OpenClaw's Workboard clients expect.

mod actor;
mod board;
mod card;
mod claim;
mod diagnostics;
mod entries;
mod error;
mod event;
mod ids;
pub mod input;
mod names;
mod notification;
mod rules;
mod session;
mod status;
mod text;
mod time;
mod view;
mod workspace;

pub use actor::{Access, Actor};
pub use board::{Board, BoardSummary, Counts, Orchestration};
pub use card::{
    Automation, Card, Execution, ExecutionKind, ExecutionMode, ExecutionStatus, Launch, LaunchPhase, Metadata,
    Placement, ProtocolState, Stale, Summary, Tally, TemplateId, WorkerProtocol,
};
pub use claim::{Claim, ClaimKey, KeyHash, REDACTED, Redacted, redact_keys};
pub use diagnostics::{Diagnostic, DiagnosticAction, DiagnosticKind, Severity};
pub use entries::{
    Artifact, Attachment, Attempt, AttemptStatus, Comment, Entry, Link, LinkType, List, LogLevel, Proof, ProofStatus,
    WorkerLog,
};
pub use error::{Error, Result};
pub use event::{Event, EventKind, LoggedEvent};
pub use ids::{BoardId, CardId, ChatId, new_id, new_secret};
pub(crate) use names::names;
pub use notification::{Notification, NotificationKind, Subscription};
pub use rules::UNASSIGNED_OWNER;
pub use session::{SessionKey, SessionState};
pub use status::{Priority, Status};
pub use text::{Labels, Name, Note, Notes, Text, Title, Words, shorten};
pub use time::{HOUR, MINUTE, Millis, SECOND, now};
pub use view::{CardView, History, Omitted};
pub use workspace::{Workspace, WorkspaceAccess, WorkspaceKind};
