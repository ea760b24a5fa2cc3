//! A card's present state. Its history is stored apart and joined to it in a [`CardView`](super::CardView).

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::actor::Actor;
use super::approval::Approval;
use super::attempt::{Attempt, Ending};
use super::claim::Claim;
use super::diagnostics::Diagnostic;
use super::entries::List;
use super::ids::{BoardId, CardId};
use super::input;
use super::names::names;
use super::queue::Queued;
use super::repeat::Repeat;
use super::status::{Priority, Status};
use super::text::{Text, Title};
use super::time::Millis;
use super::workspace::{Workspace, WorkspaceAccess};

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub id: CardId,
    pub title: String,
    pub notes: Option<String>,
    pub status: Status,
    pub priority: Priority,
    #[serde(default)]
    pub labels: Vec<String>,
    pub position: i64,
    pub agent_id: Option<String>,
    pub session_key: Option<String>,
    pub run_id: Option<String>,
    pub task_id: Option<String>,
    pub source_url: Option<String>,
    pub created_at: Millis,
    /// Grows with every change, whatever the clock does, so it is also the card's revision.
    pub updated_at: Millis,
    pub started_at: Option<Millis>,
    pub completed_at: Option<Millis>,
    pub status_changed_at: Option<Millis>,
    pub created_by: Option<Actor>,
    pub placement: Option<Placement>,
    /// The latest attempt. Saving the card also writes it to the card's list of attempts.
    #[serde(skip)]
    pub attempt: Option<Attempt>,
    /// On the wire, it shares one object with the history.
    #[serde(skip)]
    pub metadata: Metadata,
    /// Where the card is filed. On the wire it is `metadata.automation.boardId`.
    #[serde(skip)]
    pub board: BoardId,
    #[serde(skip)]
    pub tally: Tally,
    /// The store's own number for the card; 0 until it is stored.
    #[serde(skip)]
    pub row: i64,
}

impl Card {
    pub fn new(id: CardId, title: Title, now: Millis) -> Self {
        Self {
            id,
            title: title.into(),
            notes: None,
            status: Status::default(),
            priority: Priority::default(),
            labels: Vec::new(),
            position: 0,
            agent_id: None,
            session_key: None,
            run_id: None,
            task_id: None,
            source_url: None,
            attempt: None,
            created_at: now,
            updated_at: now,
            started_at: None,
            completed_at: None,
            status_changed_at: None,
            created_by: None,
            placement: None,
            metadata: Metadata::default(),
            board: BoardId::default(),
            tally: Tally::default(),
            row: 0,
        }
    }

    pub fn set_board(&mut self, board: BoardId) {
        self.metadata.automation.board_id = Some(board.clone());
        self.board = board;
    }

    pub fn is_archived(&self) -> bool {
        self.metadata.archived_at.is_some()
    }

    pub fn is_queued(&self) -> bool {
        self.metadata.queued.is_some()
    }

    /// When it came to its column. The store indexes this.
    pub fn in_column_since(&self) -> Millis {
        self.status_changed_at.or(self.completed_at).unwrap_or(self.created_at)
    }

    pub fn session(&self) -> Option<&str> {
        self.session_key
            .as_deref()
            .or_else(|| self.linked_attempt()?.session_key.as_deref())
    }

    pub fn run(&self) -> Option<&str> {
        self.run_id
            .as_deref()
            .or_else(|| self.linked_attempt()?.run_id.as_deref())
    }

    /// Whoever holds its claim, or else its agent.
    pub fn worker(&self) -> Option<&str> {
        let owner = self.metadata.claim.as_ref().map(|claim| claim.owner_id.as_str());
        owner.or(self.agent_id.as_deref())
    }

    pub fn live_claim(&self, now: Millis) -> Option<&Claim> {
        self.metadata.claim.as_ref().filter(|claim| claim.is_live(now))
    }

    /// The latest attempt, unless the card was taken back from it.
    pub fn linked_attempt(&self) -> Option<&Attempt> {
        self.attempt
            .as_ref()
            .filter(|attempt| attempt.ending != Some(Ending::Withdrawn))
    }

    pub fn running_attempt(&self) -> Option<&Attempt> {
        self.attempt.as_ref().filter(|attempt| attempt.is_running())
    }
}

/// What a list shows of a card.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub id: CardId,
    pub board: BoardId,
    pub title: String,
    pub status: Status,
    pub priority: Priority,
    pub labels: Vec<String>,
    pub agent_id: Option<String>,
    pub position: i64,
    pub updated_at: Millis,
    pub archived: bool,
    /// Parents that are not done yet.
    pub open_parents: u32,
    pub is_landing: bool,
    pub is_queued: bool,
    pub in_column_since: Millis,
}

impl From<&Card> for Summary {
    fn from(card: &Card) -> Self {
        Self {
            id: card.id.clone(),
            board: card.board.clone(),
            title: card.title.clone(),
            status: card.status,
            priority: card.priority,
            labels: card.labels.clone(),
            agent_id: card.agent_id.clone(),
            position: card.position,
            updated_at: card.updated_at,
            archived: card.is_archived(),
            open_parents: card.tally.open_parents,
            is_landing: card.is_landing(),
            is_queued: card.is_queued(),
            in_column_since: card.in_column_since(),
        }
    }
}

names! {
    /// Why a card does not go where its parents and schedule alone would put it.
    pub enum Placement("placement") {
        /// Promoted over a hold. It lasts until a person next moves the card.
        Forced = "forced",
        /// Put in the backlog by a person. It lasts as long as the card stays there.
        Parked = "parked",
        /// Its last parent was deleted, so there is nothing left to wait for.
        Orphaned = "orphaned",
    }
}

/// Counts that the store keeps, so that no rule or view has to count rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// By [`List`], in its order.
    pub entries: [u32; List::ALL.len()],
    pub events: u32,
    pub notifications: u32,
    pub parents: u32,
    pub open_parents: u32,
    pub children: u32,
    pub failed_proof: u32,
}

impl Tally {
    pub fn of(&self, list: List) -> u32 {
        self.entries[list as usize]
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    #[serde(skip_serializing_if = "is_default")]
    pub automation: Automation,
    pub claim: Option<Claim>,
    pub worker_protocol: Option<WorkerProtocol>,
    pub stale: Option<Stale>,
    /// As of the last refresh. [`Card::findings`] gives the present ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    pub template_id: Option<TemplateId>,
    pub archived_at: Option<Millis>,
    #[serde(skip_serializing_if = "is_default")]
    pub failure_count: u32,
    /// An agent whose work needs review has had the card, so from then on only a person can finish it.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_review: bool,
    pub approval: Option<Box<Approval>>,
    pub queued: Option<Queued>,
    /// Only a queued card has one.
    pub repeat: Option<Box<Repeat>>,
    /// Its agent is to split it into steps, which its approval queues.
    #[serde(skip_serializing_if = "is_default")]
    pub is_plan: bool,
    /// For a card that a worker made, the person's card that it comes from, through any number of others.
    pub root_card_id: Option<CardId>,
    /// The time of the session report behind the present status, if one is.
    pub lifecycle_status_source_updated_at: Option<Millis>,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Automation {
    /// Absent if no board was ever named. Change it with [`Card::set_board`].
    pub board_id: Option<BoardId>,
    pub tenant: Option<String>,
    pub created_by_card_id: Option<CardId>,
    pub idempotency_key: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<String>,
    pub workspace: Option<Workspace>,
    pub workspace_access: Option<WorkspaceAccess>,
    pub max_runtime_seconds: Option<i64>,
    pub max_retries: Option<i64>,
    pub scheduled_at: Option<Millis>,
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub created_card_ids: Vec<String>,
    /// How a launch went that no attempt of ours records, kept as it was imported.
    pub launch: Option<serde_json::Value>,
    /// Only imported cards have this and `last_dispatch_at`.
    pub dispatch_count: Option<i64>,
    pub last_dispatch_at: Option<Millis>,
}

names! {
    pub enum TemplateId("template") {
        Bugfix = "bugfix",
        Docs = "docs",
        Release = "release",
        PrReview = "pr_review",
        Plugin = "plugin",
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkerProtocol {
    pub state: ProtocolState,
    #[serde(default = "super::now")]
    pub updated_at: Millis,
    #[serde(default, deserialize_with = "input::text")]
    pub detail: Option<Text<800>>,
}

names! {
    pub enum ProtocolState("worker protocol state") {
        Idle = "idle",
        Running = "running",
        Completed = "completed",
        Blocked = "blocked",
        Violated = "violated",
    }
}

/// The linked session says that it is running, but shows no sign of it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stale {
    #[serde(default = "super::now")]
    pub detected_at: Millis,
    pub last_session_updated_at: Option<Millis>,
    pub reason: Text<240>,
}

impl Stale {
    /// The id that OpenClaw's subscribers know it by.
    pub fn notification_id(&self, card: &CardId) -> String {
        format!("stale:{card}:{}", self.detected_at)
    }
}
