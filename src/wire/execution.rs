//! A card's `execution`: its latest attempt, which a client may also write.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{Attempt, AttemptMode, Card, Ending, Millis, Text, input, names, new_id};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Execution {
    #[serde(deserialize_with = "input::or_default")]
    id: String,
    #[serde(deserialize_with = "any_kind")]
    kind: ExecutionKind,
    #[serde(deserialize_with = "input::or_default")]
    mode: AttemptMode,
    #[serde(deserialize_with = "input::or_default")]
    status: ExecutionStatus,
    #[serde(deserialize_with = "input::text")]
    engine: Option<Text<160>>,
    #[serde(deserialize_with = "input::text")]
    model: Option<Text<160>>,
    #[serde(deserialize_with = "input::name")]
    pub(crate) session_key: Option<String>,
    #[serde(deserialize_with = "input::name")]
    run_id: Option<String>,
    started_at: Millis,
    updated_at: Millis,
}

names! {
    #[derive(Default)]
    enum ExecutionKind("execution kind") {
        #[default]
        AgentSession = "agent-session",
    }
}

names! {
    #[derive(Default)]
    enum ExecutionStatus("execution status") {
        #[default]
        Idle = "idle",
        Running = "running",
        Review = "review",
        Blocked = "blocked",
        Done = "done",
    }
}

impl ExecutionStatus {
    fn of(ending: Option<Ending>) -> Self {
        match ending {
            None => Self::Running,
            Some(Ending::Completed) => Self::Done,
            Some(Ending::Submitted | Ending::Unreported) => Self::Review,
            Some(ending) if ending.is_failure() => Self::Blocked,
            Some(_) => Self::Idle,
        }
    }

    fn ending(self) -> Option<Ending> {
        match self {
            Self::Running => None,
            Self::Done => Some(Ending::Completed),
            Self::Review => Some(Ending::Submitted),
            Self::Blocked => Some(Ending::Blocked),
            Self::Idle => Some(Ending::Stopped),
        }
    }
}

impl Execution {
    pub(crate) fn of(card: &Card) -> Option<Self> {
        let attempt = card.linked_attempt()?;
        Some(Self {
            id: attempt.client_id.clone().unwrap_or_else(|| attempt.id.clone()),
            kind: ExecutionKind::AgentSession,
            mode: attempt.mode.unwrap_or_default(),
            status: ExecutionStatus::of(attempt.ending),
            engine: attempt.engine.clone(),
            model: attempt.model.clone(),
            session_key: attempt.session_key.clone(),
            run_id: attempt.run_id.clone(),
            started_at: attempt.started_at,
            updated_at: attempt.updated_at,
        })
    }

    pub(crate) fn is_running(&self) -> bool {
        self.status == ExecutionStatus::Running
    }

    /// The id of the attempt that it tells of.
    pub(crate) fn attempt_id(&self) -> &str {
        self.run_id.as_ref().or(self.session_key.as_ref()).unwrap_or(&self.id)
    }

    /// Fills in what a client left out. One that names nothing to identify it is no execution.
    pub(crate) fn completed(mut self, current: Option<&Self>, now: Millis) -> Option<Self> {
        let described = self.engine.is_some() || self.model.is_some();
        if self.id.is_empty() && !described && self.session_key.is_none() && self.run_id.is_none() {
            return None;
        }
        if self.id.is_empty() {
            self.id = current.map_or_else(new_id, |current| current.id.clone());
        }
        if self.updated_at <= 0 {
            // All that is known of such a run is when it began, so its silence counts from then.
            let only_began = self.is_running() && self.started_at > 0;
            self.updated_at = if only_began { self.started_at } else { now };
        }
        if self.started_at <= 0 {
            let same_run = current.filter(|current| current.run_id == self.run_id);
            self.started_at = same_run.map_or(now, |current| current.started_at);
        }
        Some(self)
    }

    /// The attempt that it tells of. `known` is our record of that attempt, which holds more than an execution can.
    pub(crate) fn into_attempt(self, known: Option<Attempt>) -> Attempt {
        let id = self.attempt_id().to_owned();
        let known = known.unwrap_or_default();
        let agrees = ExecutionStatus::of(known.ending) == self.status && known.ending != Some(Ending::Withdrawn);
        Attempt {
            id,
            ending: if agrees { known.ending } else { self.status.ending() },
            client_id: Some(self.id),
            mode: Some(self.mode),
            engine: self.engine,
            model: self.model,
            session_key: self.session_key,
            run_id: self.run_id,
            started_at: self.started_at,
            updated_at: self.updated_at,
            ..known
        }
    }
}

/// There is only one kind, whatever a client calls it.
fn any_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ExecutionKind, D::Error> {
    IgnoredAny::deserialize(deserializer).map(|_| ExecutionKind::AgentSession)
}
