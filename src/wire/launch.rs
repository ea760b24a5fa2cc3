//! A card's `metadata.automation.launch`: how the start of its last worker went.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::model::{Attempt, Millis, names};

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Launch {
    phase: LaunchPhase,
    requested_session_key: String,
    provisional_run_id: String,
    prepared_at: Millis,
    accepted_at: Option<Millis>,
    accepted_session_key: Option<String>,
    accepted_run_id: Option<String>,
    failed_at: Option<Millis>,
    reason: Option<String>,
}

names! {
    enum LaunchPhase("launch phase") {
        Prepared = "prepared",
        Accepted = "accepted",
        Failed = "failed",
    }
}

impl Launch {
    /// That of the newest of `attempts` that we launched.
    pub(crate) fn of(attempts: &[Attempt]) -> Option<Self> {
        let attempt = attempts.iter().rfind(|attempt| attempt.phase.is_some())?;
        let requested = attempt.requested_session_key.as_ref().or(attempt.session_key.as_ref());
        let prepared = Self {
            phase: LaunchPhase::Prepared,
            requested_session_key: requested.cloned().unwrap_or_default(),
            provisional_run_id: attempt.id.clone(),
            prepared_at: attempt.started_at,
            accepted_at: None,
            accepted_session_key: None,
            accepted_run_id: None,
            failed_at: None,
            reason: None,
        };
        Some(match attempt.accepted_at {
            Some(at) => Self {
                phase: LaunchPhase::Accepted,
                accepted_at: Some(at),
                accepted_session_key: attempt.session_key.clone(),
                accepted_run_id: attempt.run_id.clone(),
                ..prepared
            },
            None if attempt.is_open() => prepared,
            None => Self {
                phase: LaunchPhase::Failed,
                failed_at: attempt.ended_at,
                reason: attempt.error.clone().map(String::from),
                ..prepared
            },
        })
    }

    pub(crate) fn to_json(&self) -> Value {
        serde_json::to_value(self).expect("a launch holds only strings and numbers")
    }
}
