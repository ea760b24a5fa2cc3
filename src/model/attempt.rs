//! An attempt: one try by one agent at one card.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::names::names;
use super::status::Status;
use super::text::Text;
use super::time::Millis;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attempt {
    pub id: String,
    /// `None` for an attempt that someone else runs, and only tells us about.
    pub phase: Option<Phase>,
    /// `None` while it runs. A stopped attempt has its ending before its worker has gone.
    pub ending: Option<Ending>,
    /// What is to happen to the card when the attempt is settled.
    pub verdict: Option<Verdict>,
    /// Why it ended without success.
    pub error: Option<Text<800>>,

    pub agent_id: Option<String>,
    pub engine: Option<Text<160>>,
    pub model: Option<Text<160>>,
    pub mode: Option<AttemptMode>,
    pub session_key: Option<String>,
    /// The session key that we asked for, if the agent chose another.
    pub requested_session_key: Option<String>,
    pub run_id: Option<String>,
    /// The id that an outside client gave it.
    pub client_id: Option<String>,

    pub started_at: Millis,
    /// When the agent took the work.
    pub accepted_at: Option<Millis>,
    /// When it was last heard of.
    pub updated_at: Millis,
    pub ended_at: Option<Millis>,

    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// Absent where the agent reported none, which is not the same as free.
    pub cost_usd: Option<f64>,

    pub branch: Option<String>,
    pub commits: Option<Commits>,
    /// What differs between the commits, in a line.
    pub changes: Option<String>,
}

impl Attempt {
    pub fn is_running(&self) -> bool {
        self.ending.is_none()
    }

    /// Whether we launched it and have yet to settle it. Until then its branch may still change.
    pub fn is_open(&self) -> bool {
        self.phase.is_some_and(|phase| phase != Phase::Settled)
    }
}

names! {
    /// The stages of an attempt that we launch, in order.
    pub enum Phase("phase") {
        /// The card is claimed, and its folder is being made.
        Preparing = "preparing",
        /// Its worker may be running.
        Working = "working",
        /// The worker's last process has gone, and what it left is committed.
        Frozen = "frozen",
        /// The card has moved, and the agent's slot is free.
        Settled = "settled",
    }
}

names! {
    pub enum Ending("ending") {
        Completed = "completed",
        /// Completed, and sent to a person for review.
        Submitted = "submitted",
        /// The worker ended its turn without reporting.
        Unreported = "unreported",
        /// The worker needs an answer.
        Asked = "asked",
        /// A person or a client blocked the card.
        Blocked = "blocked",
        Failed = "failed",
        /// The agent cannot work at all, and is held.
        Unusable = "unusable",
        /// Some of the work could not be committed.
        Unsaved = "unsaved",
        /// An import or a client says that it failed.
        FailedElsewhere = "failed_elsewhere",
        /// The worker gave the card back.
        Released = "released",
        Stopped = "stopped",
        /// A restart cut it short.
        Interrupted = "interrupted",
        /// The card was taken back from the worker.
        Withdrawn = "withdrawn",
    }
}

impl Ending {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Completed | Self::Submitted)
    }

    /// Whether it counts against the card's retries.
    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::Asked | Self::Blocked | Self::Failed | Self::Unusable | Self::Unsaved | Self::FailedElsewhere
        )
    }

    /// Whether the worker chose it.
    pub fn is_reported(self) -> bool {
        self.is_success() || matches!(self, Self::Asked | Self::Released)
    }
}

/// How work on a card ends, and where that sends the card.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub ending: Ending,
    pub column: Status,
    /// The summary, the question or the cause.
    pub words: Option<String>,
}

impl Verdict {
    pub fn blocked(ending: Ending, cause: impl Into<String>) -> Self {
        Self {
            ending,
            column: Status::Blocked,
            words: Some(cause.into()),
        }
    }
}

names! {
    #[derive(Default)]
    pub enum AttemptMode("execution mode") {
        #[default]
        Autonomous = "autonomous",
        Manual = "manual",
    }
}

/// Where an attempt's work is in git.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commits {
    /// Our own name for the repository.
    pub project: String,
    /// What the card's changes are counted from.
    pub base: String,
    /// The branch's tip when the attempt began, and from `frozen` on the commit that holds its work.
    pub head: String,
}
