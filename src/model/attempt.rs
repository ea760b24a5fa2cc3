//! An attempt: one try by one agent at one card.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::approval::Land;
use super::check::{Check, TrialMerge};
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
    /// What was amiss with its workspace, such as a base that could not be fetched.
    pub warning: Option<Text<800>>,
    /// What its board did with approved work when it began.
    pub land: Option<Land>,
    pub check: Option<Box<Check>>,
    /// Its board checks or lands work, but this was done where we cannot see it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unseen: bool,
    pub trial_merge: Option<Box<TrialMerge>>,
}

impl Attempt {
    pub fn is_running(&self) -> bool {
        self.ending.is_none()
    }

    /// Whether its work is committed, and changes anything.
    pub fn has_changes(&self) -> bool {
        self.changes.is_some()
            && self
                .commits
                .as_ref()
                .is_some_and(|commits| commits.head != commits.base)
    }

    /// Adds a line to its warning.
    pub fn warn(&mut self, line: &str) {
        self.warning = Text::cut(&format!("{}\n{line}", self.warning.as_deref().unwrap_or_default()));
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
        /// The board's check may be running in its worktree.
        Checking = "checking",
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
        /// The agent or the board cannot work at all, and is held.
        Unusable = "unusable",
        /// Some of the work could not be committed.
        Unsaved = "unsaved",
        /// The work failed its check or its landing, and goes back to its agent unasked.
        Returned = "returned",
        /// A comment came too late for the worker, so the card goes back to it unasked.
        Continued = "continued",
        /// The work failed its check too often, or the check could not be run.
        CheckFailed = "check_failed",
        /// An import or a client says that it failed.
        FailedElsewhere = "failed_elsewhere",
        /// The worker gave the card back.
        Released = "released",
        Stopped = "stopped",
        /// Its provider refused the work for now, so the agent rests and the card is queued.
        Limited = "limited",
        /// A restart cut it short.
        Interrupted = "interrupted",
        /// The card was taken back from the worker.
        Withdrawn = "withdrawn",
        /// This and the next end a landing, and so are found only on events.
        Landed = "landed",
        NotLanded = "not_landed",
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
            Self::Asked
                | Self::Blocked
                | Self::Failed
                | Self::Unusable
                | Self::Unsaved
                | Self::CheckFailed
                | Self::Released
                | Self::FailedElsewhere
        )
    }

    /// Whether the card's next attempt goes on with the same piece of work.
    pub fn goes_back(self) -> bool {
        matches!(
            self,
            Self::Returned | Self::Continued | Self::Limited | Self::Interrupted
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
    pub fn returned(cause: impl Into<String>) -> Self {
        Self::queued(Ending::Returned, cause)
    }

    /// The work goes on in another attempt, as soon as one can start.
    pub fn queued(ending: Ending, cause: impl Into<String>) -> Self {
        Self {
            ending,
            column: Status::Ready,
            words: Some(cause.into()),
        }
    }

    /// Whether it puts the work forward as finished.
    pub fn is_finished(&self) -> bool {
        matches!(self.column, Status::Done | Status::Review)
    }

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
