//! The parts of a Gateway's answers that we read, and what they mean.

use serde::Deserialize;
use serde_json::Value;

use super::advice;
use crate::board::SessionReport;
use crate::dispatch::runtimes::runtime::Outcome;
use crate::model::{MINUTE, Millis, SessionState, now};
use crate::protocol::Event;

/// A session that says it is running, with no run, is stale after this much silence.
pub(super) const STALE_AFTER: Millis = 30 * MINUTE;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SessionPage {
    pub sessions: Vec<Session>,
    pub next_offset: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Session {
    pub key: String,
    pub label: Option<String>,
    pub display_name: Option<String>,
    pub derived_title: Option<String>,
    updated_at: Option<Millis>,
    status: Option<String>,
    pub has_active_run: bool,
    active_run_ids: Option<Vec<String>>,
    aborted_last_run: bool,
    last_run_id: Option<String>,
    last_run_error: Option<String>,
}

impl Session {
    pub(super) fn report(&self, clock_lag: Millis) -> SessionReport {
        let at = self.updated_at.unwrap_or_default().saturating_add(clock_lag);
        let state = match self.status.as_deref().unwrap_or_default() {
            _ if self.has_active_run => SessionState::Active,
            "running" if now().saturating_sub(at) >= STALE_AFTER => SessionState::Stale,
            "running" | "queued" => SessionState::Active,
            "failed" | "killed" | "timeout" => SessionState::Failed,
            _ if self.aborted_last_run => SessionState::Failed,
            "done" => SessionState::Finished,
            _ => SessionState::Idle,
        };
        let run_id = match state {
            SessionState::Finished | SessionState::Failed => self.last_run_id.clone(),
            _ => self.active_run_ids.iter().flatten().next().cloned(),
        };
        let error = self.last_run_error.clone().filter(|_| state == SessionState::Failed);
        SessionReport {
            state,
            at,
            session_key: Some(self.key.clone()),
            run_id,
            task_id: None,
            error,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct TaskPage {
    pub tasks: Vec<Task>,
}

/// The Gateway's lasting record of a run. It alone outlives a crash.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Task {
    id: String,
    status: String,
    pub run_id: Option<String>,
    session_key: Option<String>,
    /// Where the work is done, if `session_key` only asked for it.
    child_session_key: Option<String>,
    /// The protocol allows text here too, which no Gateway that we know sends.
    #[serde(default)]
    updated_at: Value,
    pub error: Option<String>,
}

impl Task {
    pub(super) const LIVE: [&str; 2] = ["queued", "running"];

    pub(super) fn in_event(event: &Event) -> Option<Self> {
        Self::deserialize(&event.payload["task"])
            .ok()
            .filter(|_| event.event == "task")
    }

    pub(super) fn is_live(&self) -> bool {
        Self::LIVE.contains(&self.status.as_str())
    }

    pub(super) fn session(&self) -> Option<&str> {
        self.child_session_key.as_deref().or(self.session_key.as_deref())
    }

    /// For a task that has ended, and whose run the Gateway has forgotten.
    pub(super) fn outcome(&self) -> Outcome {
        match self.status.as_str() {
            "completed" => Outcome::Ended,
            "cancelled" => Outcome::Interrupted,
            "timed_out" => Outcome::Failed(TIMED_OUT.into()),
            _ => advice::run_failed(self.error.as_deref().unwrap_or(NO_CAUSE)),
        }
    }

    pub(super) fn report(&self, clock_lag: Millis) -> SessionReport {
        let state = match self.status.as_str() {
            _ if self.is_live() => SessionState::Active,
            "completed" => SessionState::Finished,
            _ => SessionState::Failed,
        };
        SessionReport {
            state,
            at: self.updated_at.as_i64().unwrap_or_default().saturating_add(clock_lag),
            session_key: self.session().map(Into::into),
            run_id: self.run_id.clone(),
            task_id: Some(self.id.clone()),
            error: self.error.clone().filter(|_| state == SessionState::Failed),
        }
    }
}

const TIMED_OUT: &str = "The Gateway ended the run at its time limit.";
const NO_CAUSE: &str = "the Gateway gave no cause";

/// The answer to `agent.wait`, or the last event of a run. Only `ended_at` marks an end.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct RunEnd {
    pub ended_at: Option<Millis>,
    status: Option<String>,
    stop_reason: Option<String>,
    aborted: bool,
    error: Option<String>,
}

impl RunEnd {
    pub(super) fn outcome(&self) -> Outcome {
        let (status, stop_reason) = (self.status.as_deref(), self.stop_reason.as_deref());
        if status == Some("timeout") || stop_reason == Some("timeout") {
            Outcome::Failed(TIMED_OUT.into())
        } else if self.aborted || matches!(stop_reason, Some("rpc" | "aborted")) {
            Outcome::Failed("The run was aborted on the Gateway.".into())
        } else if self.error.is_some() || status == Some("error") {
            advice::run_failed(self.error.as_deref().unwrap_or(NO_CAUSE))
        } else {
            Outcome::Ended
        }
    }
}

/// An `agent` event: something that a run did.
pub(super) struct RunEvent<'a> {
    pub run_id: &'a str,
    session_key: Option<&'a str>,
    at: Millis,
    pub step: Step<'a>,
}

pub(super) enum Step<'a> {
    Began,
    /// The whole of the current message so far.
    Said(&'a str),
    Did(&'a str),
    Ended(RunEnd),
}

impl<'a> RunEvent<'a> {
    pub(super) fn parse(event: &'a Event) -> Option<Self> {
        let payload = Some(&event.payload).filter(|_| event.event == "agent")?;
        let data = &payload["data"];
        let step = match (payload["stream"].as_str()?, data["phase"].as_str().unwrap_or_default()) {
            ("lifecycle", "start") => Step::Began,
            // An earlier end may still be followed by a retry, on this model or another.
            ("lifecycle", "end" | "error") if data["executionSettled"] == true => {
                Step::Ended(RunEnd::deserialize(data).ok()?)
            }
            ("assistant", _) => Step::Said(data["text"].as_str()?),
            ("item", "start") if data["kind"] == "tool" => Step::Did(data["title"].as_str()?),
            _ => return None,
        };
        let (run_id, session_key) = (payload["runId"].as_str()?, payload["sessionKey"].as_str());
        Some(Self {
            run_id,
            session_key,
            at: payload["ts"].as_i64()?,
            step,
        })
    }

    pub(super) fn report(&self, clock_lag: Millis) -> Option<SessionReport> {
        let (state, error) = match &self.step {
            Step::Began => (SessionState::Active, None),
            Step::Ended(end) if end.outcome() == Outcome::Ended => (SessionState::Finished, None),
            Step::Ended(end) => (SessionState::Failed, end.error.clone()),
            Step::Said(_) | Step::Did(_) => return None,
        };
        let (session_key, run_id) = (self.session_key.map(Into::into), Some(self.run_id.into()));
        Some(SessionReport {
            state,
            at: self.at.saturating_add(clock_lag),
            session_key,
            run_id,
            task_id: None,
            error,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct History {
    /// Oldest first.
    pub messages: Vec<Message>,
    pub next_offset: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    role: String,
    /// Text, or a list of parts.
    content: Value,
    pub usage: Option<Usage>,
    #[serde(rename = "__openclaw")]
    tags: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub cost: Cost,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Cost {
    /// In dollars. It is 0 for a model whose price the Gateway does not know.
    pub total: f64,
}

impl Message {
    pub(super) fn run_id(&self) -> Option<&str> {
        self.tags["runId"].as_str()
    }

    /// Its words, if it has any and is from `role`.
    pub(super) fn words_of(&self, role: &str) -> Option<String> {
        let parts = self
            .content
            .as_array()
            .into_iter()
            .flatten()
            .filter(|part| part["type"] == "text");
        let texts: Vec<_> = self
            .content
            .as_str()
            .into_iter()
            .chain(parts.filter_map(|part| part["text"].as_str()))
            .collect();
        Some(texts.join("\n")).filter(|words| self.role == role && !words.trim().is_empty())
    }
}
