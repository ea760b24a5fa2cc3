//! What we found out about an attempt's work ourselves, as opposed to what its worker says.

use std::fmt;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::text::Text;

/// One run of a board's `check`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub command: Text<200>,
    /// Absent in a folder that git does not track.
    pub commit: Option<String>,
    #[serde(flatten)]
    pub result: CheckResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum CheckResult {
    Passed,
    /// `code` is absent if a signal ended it.
    Failed {
        code: Option<i32>,
    },
    TimedOut {
        seconds: u32,
    },
    /// It could not be started, or the card moved on before it ended.
    Unfinished,
}

impl fmt::Display for CheckResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => write!(out, "passed"),
            Self::Failed { code: Some(code) } => write!(out, "failed with exit code {code}"),
            Self::Failed { code: None } => write!(out, "was killed"),
            Self::TimedOut { seconds } => write!(
                out,
                "timed out after {:#}",
                SignedDuration::from_secs((*seconds).into())
            ),
            Self::Unfinished => write!(out, "did not run to its end"),
        }
    }
}

/// Whether the work merges into its base, as that stood when the work was frozen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrialMerge {
    pub branch: String,
    pub commit: String,
    /// The first few files that conflict. With none, it merges cleanly.
    #[serde(default)]
    pub conflicts: Vec<String>,
}
