//! An entry of `metadata.attempts`.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{Attempt, AttemptMode, Check, Commits, Ending, Land, Millis, Phase, Text, TrialMerge, names};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AttemptEntry {
    id: String,
    status: AttemptStatus,
    started_at: Millis,
    ended_at: Option<Millis>,
    engine: Option<Text<160>>,
    mode: Option<AttemptMode>,
    model: Option<Text<160>>,
    session_key: Option<String>,
    run_id: Option<String>,
    error: Option<Text<800>>,

    // OpenClaw has none of the rest.
    agent_id: Option<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cost_usd: Option<f64>,
    branch: Option<String>,
    changes: Option<String>,
    phase: Option<Phase>,
    ending: Option<Ending>,
    accepted_at: Option<Millis>,
    requested_session_key: Option<String>,
    project: Option<String>,
    base_commit: Option<String>,
    head_commit: Option<String>,
    warning: Option<Text<800>>,
    land: Option<Land>,
    check: Option<Box<Check>>,
    unseen: Option<bool>,
    trial_merge: Option<Box<TrialMerge>>,
}

names! {
    #[derive(Default)]
    enum AttemptStatus("attempt status") {
        #[default]
        Running = "running",
        Succeeded = "succeeded",
        Failed = "failed",
        Blocked = "blocked",
        Stopped = "stopped",
    }
}

impl AttemptStatus {
    fn of(ending: Option<Ending>) -> Self {
        match ending {
            None => Self::Running,
            Some(Ending::FailedElsewhere | Ending::Returned) => Self::Failed,
            Some(ending) if ending.is_success() => Self::Succeeded,
            Some(ending) if ending.is_failure() => Self::Blocked,
            Some(_) => Self::Stopped,
        }
    }

    fn ending(self) -> Option<Ending> {
        match self {
            Self::Running => None,
            Self::Succeeded => Some(Ending::Completed),
            Self::Failed => Some(Ending::FailedElsewhere),
            Self::Blocked => Some(Ending::Blocked),
            Self::Stopped => Some(Ending::Stopped),
        }
    }
}

impl From<&Attempt> for AttemptEntry {
    fn from(attempt: &Attempt) -> Self {
        let attempt = attempt.clone();
        let commits = attempt.commits.as_ref();
        Self {
            id: attempt.id,
            status: AttemptStatus::of(attempt.ending),
            started_at: attempt.started_at,
            ended_at: attempt.ended_at,
            engine: attempt.engine,
            mode: attempt.mode,
            model: attempt.model,
            session_key: attempt.session_key,
            run_id: attempt.run_id,
            error: attempt.error,
            agent_id: attempt.agent_id,
            input_tokens: attempt.input_tokens,
            output_tokens: attempt.output_tokens,
            cost_usd: attempt.cost_usd,
            branch: attempt.branch,
            changes: attempt.changes,
            phase: attempt.phase,
            // Of an attempt that someone else ran, we know no more than its status says.
            ending: attempt.phase.and(attempt.ending),
            accepted_at: attempt.accepted_at,
            requested_session_key: attempt.requested_session_key,
            project: commits.map(|commits| commits.project.clone()),
            base_commit: commits.map(|commits| commits.base.clone()),
            head_commit: commits.map(|commits| commits.head.clone()),
            warning: attempt.warning,
            land: attempt.land,
            check: attempt.check,
            unseen: attempt.is_unseen.then_some(true),
            trial_merge: attempt.trial_merge,
        }
    }
}

impl From<AttemptEntry> for Attempt {
    fn from(entry: AttemptEntry) -> Self {
        let exact = entry
            .ending
            .filter(|&ending| AttemptStatus::of(Some(ending)) == entry.status);
        let ending = exact.or(entry.status.ending());
        // These name a folder and reach git's command line, so anything but hex is dropped.
        let hex =
            |id: Option<String>| id.filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let commits = || {
            Some(Commits {
                project: hex(entry.project)?,
                base: hex(entry.base_commit)?,
                head: hex(entry.head_commit)?,
            })
        };
        Self {
            commits: commits(),
            id: entry.id,
            // No worker of ours is behind an attempt that arrives from outside, so it cannot be open.
            phase: entry.phase.and(ending).map(|_| Phase::Settled),
            ending,
            verdict: None,
            error: entry.error,
            agent_id: entry.agent_id,
            engine: entry.engine,
            model: entry.model,
            mode: entry.mode,
            session_key: entry.session_key,
            requested_session_key: entry.requested_session_key,
            run_id: entry.run_id,
            client_id: None,
            started_at: entry.started_at,
            accepted_at: entry.accepted_at,
            updated_at: entry.ended_at.unwrap_or(entry.started_at),
            ended_at: entry.ended_at,
            input_tokens: entry.input_tokens,
            output_tokens: entry.output_tokens,
            cost_usd: entry.cost_usd,
            branch: entry.branch,
            changes: entry.changes,
            warning: entry.warning,
            land: entry.land,
            check: entry.check,
            is_unseen: entry.unseen == Some(true),
            trial_merge: entry.trial_merge,
        }
    }
}
