//! The event log: one entry for each thing that changed, written with the change.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::actor::Actor;
use super::attempt::Ending;
use super::chat_ids::ChannelId;
use super::ids::{BoardId, CardId};
use super::names::names;
use super::status::Status;
use super::time::Millis;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub id: String,
    pub kind: EventKind,
    pub at: Millis,
    pub from_status: Option<Status>,
    pub to_status: Option<Status>,
    pub session_key: Option<String>,
    pub run_id: Option<String>,
    /// Absent only on events imported from OpenClaw.
    pub actor: Option<Actor>,
    /// The whole summary or reason behind `moved` and `stale`. For `edited`, a line that names the
    /// fields, and then any text that was replaced, which the store gives only to people who may write.
    pub detail: Option<String>,
    /// How the work ended, if this move or notification is the end of it.
    #[serde(skip)]
    pub ending: Option<Ending>,
}

impl Event {
    #[must_use]
    pub fn without_replaced_text(mut self) -> Self {
        if let (EventKind::Edited, Some(detail)) = (self.kind, &mut self.detail) {
            detail.truncate(detail.find('\n').unwrap_or(detail.len()));
        }
        self
    }
}

/// An event as a follower of the log reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedEvent {
    /// The cursor: it only grows, in the order of the commits.
    pub sequence: i64,
    /// Absent for `deleted`, whose `detail` is the id that the card had.
    pub card: Option<CardId>,
    pub board: BoardId,
    /// The channel from which the change was made.
    pub origin: Option<ChannelId>,
    /// It arrived by import, so it is history and not news.
    pub imported: bool,
    pub event: Event,
}

names! {
    pub enum EventKind("event kind") {
        Created = "created",
        Edited = "edited",
        Moved = "moved",
        Linked = "linked",
        Specified = "specified",
        Decomposed = "decomposed",
        Claimed = "claimed",
        Released = "released",
        Approved = "approved",
        Queued = "queued",
        Unqueued = "unqueued",
        /// Its `detail` is an `Announcement`, as JSON.
        Announced = "announced",
        Heartbeat = "heartbeat",
        ExecutionUpdated = "execution_updated",
        AttemptStarted = "attempt_started",
        AttemptUpdated = "attempt_updated",
        CommentAdded = "comment_added",
        LinkAdded = "link_added",
        ProofAdded = "proof_added",
        ArtifactAdded = "artifact_added",
        AttachmentAdded = "attachment_added",
        Diagnostic = "diagnostic",
        Notification = "notification",
        Dispatch = "dispatch",
        Orchestration = "orchestration",
        ProtocolViolation = "protocol_violation",
        Archived = "archived",
        Unarchived = "unarchived",
        Stale = "stale",
        Deleted = "deleted",
    }
}
