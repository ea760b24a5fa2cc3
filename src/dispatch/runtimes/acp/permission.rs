//! Decides a worker's permission requests: our tools and the operator's listed commands pass, and the rest is asked.

use std::path::{Component, Path};

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, SelectedPermissionOutcome, ToolCall, ToolKind,
};
use serde_json::{Value, json};

use crate::project::Folder;

pub(super) const SERVER_NAME: &str = "workboard";

#[derive(Debug, PartialEq)]
pub(super) enum Ruling {
    Allow,
    /// A person must see this action.
    Ask(String),
}

pub(super) fn rule(call: &ToolCall, allowed: &[String], folder: &Folder) -> Ruling {
    let server = server(call);
    if server == Some(SERVER_NAME) {
        return Ruling::Allow;
    }
    let field = |name| call.raw_input.as_ref()?.get(name)?.as_str();
    let Some(command) = field("command").filter(|_| call.kind == ToolKind::Execute && server.is_none()) else {
        return Ruling::Ask(describe(call));
    };
    match field("cwd").filter(|cwd| !lies_in(Path::new(cwd), &folder.root)) {
        Some(elsewhere) => Ruling::Ask(format!("{command}\n(in {elsewhere})")),
        None if allowed.iter().any(|listed| listed.trim() == command.trim()) => Ruling::Allow,
        None => Ruling::Ask(command.to_owned()),
    }
}

fn lies_in(path: &Path, root: &Path) -> bool {
    path.starts_with(root) && !path.components().any(|part| part == Component::ParentDir)
}

/// The MCP server that a call goes to, as Claude, Gemini and Codex each name it.
/// Only the agent's program writes `_meta`, whereas a call's title and kind are the model's to choose.
fn server(call: &ToolCall) -> Option<&str> {
    let meta = call.meta.as_ref()?;
    let claude = || meta.get("claudeCode")?.pointer("/mcpServer/name");
    let gemini = || meta.get("gemini-cli")?.pointer("/mcp/server_name");
    let codex = || {
        meta.get("is_mcp_tool_call")
            .filter(|flag| **flag == true)
            .and(call.raw_input.as_ref()?.get("server"))
    };
    claude().or_else(gemini).or_else(codex).and_then(Value::as_str)
}

/// All that the agent says about an action that is not a plain command.
fn describe(call: &ToolCall) -> String {
    let details = match &call.raw_input {
        Some(input) => input.to_string(),
        None if !call.content.is_empty() => json!(call.content).to_string(),
        None if !call.locations.is_empty() => json!(call.locations).to_string(),
        None => String::new(),
    };
    format!("{}\n{details}", call.title).trim().to_owned()
}

/// Never a lasting choice: agents save those where later runs would inherit them.
pub(super) fn outcome(options: &[PermissionOption], allow: bool) -> RequestPermissionOutcome {
    let kind = if allow {
        PermissionOptionKind::AllowOnce
    } else {
        PermissionOptionKind::RejectOnce
    };
    match options.iter().find(|option| option.kind == kind) {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone())),
        None => RequestPermissionOutcome::Cancelled,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ruling(mut call: Value) -> Ruling {
        call["toolCallId"] = "t".into();
        let folder = Folder {
            cwd: "/shop".into(),
            root: "/shop".into(),
            git_paths: Vec::new(),
        };
        rule(&serde_json::from_value(call).unwrap(), &["cargo test".into()], &folder)
    }

    fn running(input: Value) -> Ruling {
        ruling(json!({ "title": "cargo test", "kind": "execute", "rawInput": input }))
    }

    #[test]
    fn our_tools_are_known_by_their_server_and_not_by_their_title() {
        let claude = json!({ "title": "", "_meta": { "claudeCode": { "mcpServer": { "name": "workboard" } } } });
        let gemini = json!({ "title": "", "_meta": { "gemini-cli": { "mcp": { "server_name": "workboard" } } } });
        let codex =
            json!({ "title": "", "_meta": { "is_mcp_tool_call": true }, "rawInput": { "server": "workboard" } });
        for call in [claude, gemini, codex] {
            assert_eq!(ruling(call), Ruling::Allow);
        }
        let lookalike = json!({ "title": "mcp__workboard__workboard_read", "rawInput": { "server": "workboard" } });
        assert_ne!(ruling(lookalike), Ruling::Allow);
    }

    #[test]
    fn a_listed_command_is_matched_whole_and_only_in_the_workers_folder() {
        assert_eq!(
            running(json!({ "command": "cargo test", "cwd": "/shop/crate" })),
            Ruling::Allow
        );
        assert_eq!(
            running(json!({ "command": "cargo test; make" })),
            Ruling::Ask("cargo test; make".into())
        );
        let elsewhere = running(json!({ "command": "cargo test", "cwd": "/shop/../etc" }));
        assert_eq!(elsewhere, Ruling::Ask("cargo test\n(in /shop/../etc)".into()));
    }

    #[test]
    fn a_lasting_choice_is_never_taken() {
        let always = [PermissionOption::new(
            "always",
            "Always",
            PermissionOptionKind::AllowAlways,
        )];
        assert_eq!(outcome(&always, true), RequestPermissionOutcome::Cancelled);
    }
}
