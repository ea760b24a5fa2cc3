//! What differs between Claude, Codex and any other ACP agent.
//!
//! Left to themselves, both start in a mode where a model approves actions, and both run commands named in the
//! checkout's own config. The presets turn these off.

use agent_client_protocol::v1::schema::Meta;
use serde_json::{Value, json};

use crate::dispatch::settings::RuntimeKind;
use crate::project::Folder;
use crate::sandbox::State;

pub(super) struct Preset {
    pub program: &'static str,
    /// The npm package that provides the program.
    pub package: &'static str,
    /// The mode in which it edits its folder freely and asks us about the rest.
    pub mode: &'static str,
    pub state: State,
}

const CLAUDE: Preset = Preset {
    program: "claude-agent-acp",
    package: "@agentclientprotocol/claude-agent-acp",
    mode: "acceptEdits",
    state: State {
        variable: "CLAUDE_CONFIG_DIR",
        folder: ".claude",
        settings: &["settings.json", "CLAUDE.md", "agents", "skills"],
        sign_in: ".credentials.json",
    },
};

const CODEX: Preset = Preset {
    program: "codex-acp",
    package: "@agentclientprotocol/codex-acp",
    mode: "workspace-write",
    state: State {
        variable: "CODEX_HOME",
        folder: ".codex",
        settings: &["config.toml", "AGENTS.md"],
        sign_in: "auth.json",
    },
};

pub(super) fn of(kind: RuntimeKind) -> Option<&'static Preset> {
    match kind {
        RuntimeKind::Claude => Some(&CLAUDE),
        RuntimeKind::Codex => Some(&CODEX),
        RuntimeKind::Acp | RuntimeKind::Openclaw => None,
    }
}

/// Variables that the preset sets, given the names of those passed on.
pub(super) fn environment(kind: RuntimeKind, passed: &[String], folder: &Folder) -> Vec<(&'static str, String)> {
    match kind {
        RuntimeKind::Claude => vec![("DISABLE_AUTOUPDATER", "1".into())],
        RuntimeKind::Codex => {
            // Codex looks up trust by the working directory, then by the checkout that a worktree belongs to.
            let checkouts = folder.git_paths.iter().filter_map(|path| path.parent());
            let projects: Meta = checkouts
                .chain([folder.cwd.as_path(), folder.root.as_path()])
                .map(|path| {
                    (
                        path.to_string_lossy().into_owned(),
                        json!({ "trust_level": "untrusted" }),
                    )
                })
                .collect();
            let config = json!({ "projects": projects, "shell_environment_policy": { "inherit": "core" } });
            let mut variables = vec![
                ("NO_BROWSER", "1".into()),
                ("INITIAL_AGENT_MODE", CODEX.mode.into()),
                ("CODEX_CONFIG", config.to_string()),
            ];
            if passed
                .iter()
                .any(|name| name == "CODEX_API_KEY" || name == "OPENAI_API_KEY")
            {
                variables.push(("DEFAULT_AUTH_REQUEST", json!({ "methodId": "api-key" }).to_string()));
            }
            variables
        }
        RuntimeKind::Acp | RuntimeKind::Openclaw => Vec::new(),
    }
}

/// The `_meta` of `session/new`.
pub(super) fn session_meta(kind: RuntimeKind) -> Option<Meta> {
    let options: Value = json!({ "options": { "settingSources": ["user"], "strictMcpConfig": true } });
    (kind == RuntimeKind::Claude).then(|| Meta::from_iter([("claudeCode".to_owned(), options)]))
}
