//! Decides a worker's permission requests: our tools pass, and so does what the sandbox bounds or the operator has
//! listed. The rest is asked.

use std::path::{Component, Path};

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, SelectedPermissionOutcome, ToolCall, ToolKind,
};
use serde_json::{Value, json};

use crate::dispatch::settings::AgentSettings;

pub(super) const SERVER_NAME: &str = "workboard";

#[derive(Debug, PartialEq)]
pub(super) enum Ruling {
    Allow,
    /// A person must see this action.
    Ask(String),
}

/// `root` is the worker's folder.
pub(super) fn rule(call: &ToolCall, agent: &AgentSettings, root: &Path) -> Ruling {
    let server = server(call);
    if server == Some(SERVER_NAME) || (server.is_none() && agent.runs_unasked() && stays_inside(call)) {
        return Ruling::Allow;
    }
    let field = |name| call.raw_input.as_ref()?.get(name)?.as_str();
    let Some(command) = field("command").filter(|_| call.kind == ToolKind::Execute && server.is_none()) else {
        return Ruling::Ask(describe(call));
    };
    match field("cwd").filter(|cwd| !lies_in(Path::new(cwd), root)) {
        Some(elsewhere) => Ruling::Ask(format!("{command}\n(in {elsewhere})")),
        None if agent.allow.iter().flatten().any(|entry| covers(entry, command)) => Ruling::Allow,
        None => Ruling::Ask(command.to_owned()),
    }
}

/// A search may be one of the web. A call that says nothing of itself is Codex's to an MCP server, which we missed.
fn stays_inside(call: &ToolCall) -> bool {
    let is_described = !call.title.is_empty() || call.raw_input.is_some();
    match call.kind {
        ToolKind::Execute => is_described,
        ToolKind::Read | ToolKind::Edit | ToolKind::Delete | ToolKind::Move => true,
        _ => false,
    }
}

/// An entry of `allow` is a whole command, or ends in the word `*`, which stands for any plain arguments.
fn covers(entry: &str, command: &str) -> bool {
    let (entry, command) = (entry.trim(), command.trim());
    let Some(start) = entry
        .strip_suffix('*')
        .filter(|start| start.is_empty() || start.ends_with(' '))
    else {
        return entry == command;
    };
    let spaced = format!("{} ", command.strip_suffix(" 2>&1").unwrap_or(command));
    // Quotes are not looked into, so an argument that only seems to start a command is asked about too.
    let is_plain = |letter: char| !letter.is_control() && !";&|<>()`$".contains(letter);
    spaced
        .strip_prefix(start)
        .is_some_and(|arguments| arguments.chars().all(is_plain))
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

    fn ruling_for(settings: &str, mut call: Value) -> Ruling {
        call["toolCallId"] = "t".into();
        rule(
            &serde_json::from_value(call).unwrap(),
            &toml::from_str(settings).unwrap(),
            Path::new("/shop"),
        )
    }

    fn ruling(call: Value) -> Ruling {
        ruling_for("allow = ['cargo test']", call)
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
    fn a_star_takes_arguments_but_no_second_command() {
        for command in ["cargo test", "cargo test -p shop 'a b'", "cargo test --lib 2>&1"] {
            assert!(covers("cargo test *", command), "{command}");
        }
        for rest in [
            "s", "; x", " && x", " | x", " & x", "\nx", " a\nx", " $(x)", " `x`", " <(x)", " > x", " ${x@P}",
        ] {
            assert!(!covers("cargo test *", &format!("cargo test{rest}")), "{rest}");
        }
        assert!(covers("ls src/*", "ls src/*") && !covers("ls src/*", "ls src/a"));
    }

    #[test]
    fn in_the_sandbox_only_what_leaves_it_is_asked() {
        let command = json!({ "title": "make", "kind": "execute", "rawInput": { "command": "make" } });
        assert_eq!(ruling_for("", command.clone()), Ruling::Allow);
        assert_eq!(
            ruling_for("", json!({ "title": "Write", "kind": "edit" })),
            Ruling::Allow
        );
        for settings in ["allow = []", "isolation = 'none'"] {
            assert_eq!(ruling_for(settings, command.clone()), Ruling::Ask("make".into()));
        }
        let server = json!({ "claudeCode": { "mcpServer": { "name": "mail" } } });
        for leaving in [
            json!({ "title": "Fetch", "kind": "fetch" }),
            json!({ "title": "Search the web", "kind": "search" }),
            json!({ "title": "Send", "kind": "execute", "_meta": server }),
            json!({ "title": "", "kind": "execute" }),
        ] {
            assert!(matches!(ruling_for("", leaving.clone()), Ruling::Ask(_)), "{leaving}");
        }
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
