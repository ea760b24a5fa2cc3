//! Turns a session's updates into reports, and remembers tool calls for the permission requests that refer to them.

use std::collections::VecDeque;

use agent_client_protocol::v1::schema::{
    ContentBlock, SessionUpdate, ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate,
};
use serde_json::Value;

use super::failure::Signs;
use crate::dispatch::runtimes::reporter::Reporter;

/// Unfinished tool calls remembered at once.
const OPEN_CALLS: usize = 32;

pub(super) struct Updates {
    reporter: Reporter,
    calls: VecDeque<ToolCall>,
    /// Codex ends a turn that failed at its provider as it ends any other. This is the only sign.
    pub provider_failed: bool,
    /// What earlier attempts have cost of the session's total. `None` until the session is open.
    cost_before: Option<f64>,
    pub signs: Signs,
}

impl Updates {
    pub(super) fn new(reporter: Reporter) -> Self {
        Self {
            reporter,
            calls: VecDeque::new(),
            provider_failed: false,
            cost_before: None,
            signs: Signs::default(),
        }
    }

    /// The session is open. The updates until now only replayed its history.
    pub(super) fn begin(&mut self, cost_before: f64) {
        self.cost_before = Some(cost_before);
    }

    pub(super) fn take(&mut self, update: SessionUpdate) {
        let Some(cost_before) = &mut self.cost_before else {
            return;
        };
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(content) = chunk.content {
                    self.reporter.said(&content.text);
                }
            }
            SessionUpdate::ToolCall(call) => self.remember(call, ""),
            SessionUpdate::ToolCallUpdate(update) => {
                let mut call = self.forget(&update.tool_call_id);
                let earlier_title = title(&call).to_owned();
                merge(&mut call, update);
                self.remember(call, &earlier_title);
            }
            SessionUpdate::UsageUpdate(usage) => {
                if let Some(model) = usage.meta.as_ref().and_then(|meta| meta.get("_claude/model")?.as_str()) {
                    self.reporter.answered_by(model);
                }
                if let Some(cost) = usage.cost.filter(|cost| cost.currency.eq_ignore_ascii_case("USD")) {
                    // A total that has fallen is from an agent that counts each of its processes apart.
                    if cost.amount < *cost_before {
                        *cost_before = 0.0;
                    }
                    self.reporter.cost(cost.amount - *cost_before);
                    self.reporter
                        .conversed(|conversation| conversation.cost_usd = cost.amount);
                }
            }
            SessionUpdate::SessionInfoUpdate(info) => {
                let status = info
                    .meta
                    .as_ref()
                    .and_then(|meta| meta.get("codex")?.pointer("/threadStatus/type"));
                self.provider_failed |= status.and_then(Value::as_str) == Some("systemError");
            }
            _ => {}
        }
    }

    /// The whole call that a permission request is about. A request repeats only some of its fields.
    pub(super) fn completed(&self, asked: ToolCallUpdate) -> ToolCall {
        let known = self.calls.iter().find(|call| call.tool_call_id == asked.tool_call_id);
        let mut call = known
            .cloned()
            .unwrap_or_else(|| ToolCall::new(asked.tool_call_id.clone(), ""));
        merge(&mut call, asked);
        call
    }

    fn forget(&mut self, id: &ToolCallId) -> ToolCall {
        let index = self.calls.iter().position(|call| call.tool_call_id == *id);
        index
            .and_then(|index| self.calls.remove(index))
            .unwrap_or_else(|| ToolCall::new(id.clone(), ""))
    }

    fn remember(&mut self, call: ToolCall, earlier_title: &str) {
        if !["", earlier_title].contains(&title(&call)) {
            self.reporter.did(&call.title);
        }
        if !matches!(call.status, ToolCallStatus::Completed | ToolCallStatus::Failed) {
            self.calls.push_front(call);
            self.calls.truncate(OPEN_CALLS);
        }
    }
}

/// Empty while it is a placeholder: Claude announces a call before the model has written its input.
fn title(call: &ToolCall) -> &str {
    let has_no_input = call
        .raw_input
        .as_ref()
        .and_then(Value::as_object)
        .is_some_and(|input| input.is_empty());
    if has_no_input && call.status == ToolCallStatus::Pending {
        ""
    } else {
        &call.title
    }
}

fn merge(call: &mut ToolCall, update: ToolCallUpdate) {
    call.update(update.fields);
    call.meta
        .get_or_insert_default()
        .extend(update.meta.unwrap_or_default());
}
