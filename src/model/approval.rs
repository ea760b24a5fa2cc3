//! A person's approval of a commit, and the landing that follows it.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::actor::Actor;
use super::names::names;
use super::text::{Note, Text};
use super::time::Millis;

/// It lasts until the card next moves, other than by landing.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    /// The id of the attempt whose work was approved.
    pub attempt: String,
    pub commit: String,
    pub by: Actor,
    pub at: Millis,
    /// Absent on a board that lands nothing.
    pub landing: Option<Landing>,
}

impl Approval {
    pub fn is_queued(&self) -> bool {
        matches!(self.landing, Some(Landing::Queued | Landing::Sending))
    }

    /// Whether both record one act of approval, however far its landing has come.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.attempt, self.at) == (&other.attempt, other.at)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Landing {
    /// It waits its turn, or is being checked.
    Queued,
    /// It may be going out, so it cannot be taken back. Only the landing itself ends this state.
    Sending,
    /// It is in review again, and another approval tries again.
    Stuck { cause: Note },
    /// `check` is the command that we saw pass on `commit`.
    Landed {
        branch: String,
        commit: String,
        check: Option<Text<200>>,
    },
    /// The base had the work before it was approved.
    Found { branch: String, commit: String },
    /// A pull request is open.
    Opened { url: Text<2000> },
    /// The work adds nothing to the base.
    Empty,
}

names! {
    /// Where approved work goes.
    pub enum Land("land") {
        /// Into the local base branch.
        Merge = "merge",
        /// Into the base branch on the remote.
        Push = "push",
        PullRequest = "pull-request",
    }
}
