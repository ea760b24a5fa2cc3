//! What differs between Claude, Codex and any other ACP agent.
//!
//! Left to themselves, both start in a mode where a model approves actions, run commands named in the checkout's own
//! config, and call hosts other than their model's. The presets turn these off.

use agent_client_protocol::v1::schema::Meta;
use serde_json::json;

use crate::dispatch::settings::{AgentSettings, RuntimeKind};
use crate::project::Folder;
use crate::sandbox::{self, Job, Mount};

/// Where a preset's agent finds its state for one run, so that no run reads or changes another's.
pub(super) const STATE_FOLDER: &str = "/run/agent";

/// The oldest release of Node that the presets' packages run on.
pub(super) const OLDEST_NODE: u32 = 22;

pub(super) struct Preset {
    pub program: &'static str,
    /// The npm package that provides the program.
    pub package: &'static str,
    /// The variables that give it a key, or a provider that needs no sign-in.
    keys: &'static [&'static str],
    pub model_hosts: &'static [&'static str],
    /// Hosts that it calls for ends of its own, and works without.
    pub side_hosts: &'static [&'static str],
    pub state: State,
    pub sign_in: SignInFile,
}

/// Where an agent keeps its settings and sign-in.
pub(super) struct State {
    /// The variable that names the folder.
    pub variable: &'static str,
    /// The folder when the variable is not set, under the home folder.
    pub folder: &'static str,
    /// The operator's own settings in it.
    pub settings: &'static [&'static str],
    /// Its folder of conversations, which is all that is kept between runs.
    pub transcripts: &'static str,
}

pub(super) struct SignInFile {
    pub name: &'static str,
    /// A JSON pointer to the token that a renewal uses up and replaces.
    pub refresh_token: &'static str,
    pub renewal_host: &'static str,
    /// The agent uses this file even when it is given a key.
    pub wins_over_a_key: bool,
}

pub(super) const CLAUDE: Preset = Preset {
    program: "claude-agent-acp",
    package: "@agentclientprotocol/claude-agent-acp",
    keys: &[
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_FOUNDRY",
        "CLAUDE_CODE_USE_VERTEX",
    ],
    model_hosts: &["api.anthropic.com"],
    side_hosts: &["mcp-proxy.anthropic.com", "statsig.anthropic.com"],
    state: State {
        variable: "CLAUDE_CONFIG_DIR",
        folder: ".claude",
        settings: &["settings.json", "CLAUDE.md", "agents", "skills"],
        transcripts: "projects",
    },
    sign_in: SignInFile {
        name: ".credentials.json",
        refresh_token: "/claudeAiOauth/refreshToken",
        renewal_host: "platform.claude.com",
        wins_over_a_key: false,
    },
};

const CODEX: Preset = Preset {
    program: "codex-acp",
    package: "@agentclientprotocol/codex-acp",
    keys: &["CODEX_API_KEY", "OPENAI_API_KEY"],
    // It lists its models at the second even when it has a key, and a refusal delays every turn by seconds.
    model_hosts: &["api.openai.com", "chatgpt.com"],
    side_hosts: &["ab.chatgpt.com"],
    state: State {
        variable: "CODEX_HOME",
        folder: ".codex",
        settings: &["config.toml", "AGENTS.md"],
        transcripts: "sessions",
    },
    sign_in: SignInFile {
        name: "auth.json",
        refresh_token: "/tokens/refresh_token",
        renewal_host: "auth.openai.com",
        wins_over_a_key: true,
    },
};

const CODEX_WORKSPACE_MODE: &str = "workspace-write";
/// The profile of [`codex_system_config`].
const CODEX_SANDBOX_MODE: &str = "permission-profile:card";

pub(super) fn of(kind: RuntimeKind) -> Option<&'static Preset> {
    match kind {
        RuntimeKind::Claude => Some(&CLAUDE),
        RuntimeKind::Codex => Some(&CODEX),
        RuntimeKind::Acp | RuntimeKind::Openclaw => None,
    }
}

impl Preset {
    pub(super) fn has_key(&self, agent: &AgentSettings) -> bool {
        agent.env.iter().any(|name| self.keys.contains(&name.as_str()))
    }
}

/// The operator's mode, or else the one in which the agent works freely in its folder and asks us about the rest.
pub(super) fn mode(agent: &AgentSettings) -> Option<&str> {
    agent.mode.as_deref().or(match agent.runtime {
        RuntimeKind::Claude => Some("acceptEdits"),
        RuntimeKind::Codex if agent.is_isolated() => Some(CODEX_SANDBOX_MODE),
        RuntimeKind::Codex => Some(CODEX_WORKSPACE_MODE),
        RuntimeKind::Acp | RuntimeKind::Openclaw => None,
    })
}

/// Whether the agent puts its commands in a sandbox of its own, inside ours.
pub(super) fn nests_a_sandbox(agent: &AgentSettings) -> bool {
    agent.runtime == RuntimeKind::Codex && mode(agent) != Some("agent-full-access")
}

/// Adds the preset's variables and files.
pub(super) fn apply(agent: &AgentSettings, folder: &Folder, job: &mut Job) {
    let mut variables = Vec::new();
    match agent.runtime {
        RuntimeKind::Claude => {
            variables.push(("DISABLE_AUTOUPDATER", "1".into()));
            // Its memory lies among the transcripts, where one attempt could leave instructions for the next.
            variables.push(("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1".into()));
            variables.extend(
                agent
                    .is_isolated()
                    .then(|| ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into())),
            );
        }
        RuntimeKind::Codex => {
            variables.push(("NO_BROWSER", "1".into()));
            variables.push(("INITIAL_AGENT_MODE", CODEX_WORKSPACE_MODE.into()));
            variables.push(("CODEX_CONFIG", codex_config(agent, folder)));
            let use_key = || ("DEFAULT_AUTH_REQUEST", json!({ "methodId": "api-key" }).to_string());
            variables.extend(CODEX.has_key(agent).then(use_key));
            let config = Mount::File(codex_system_config(agent).into());
            job.site.mounts.push(("/etc/codex/config.toml".into(), config));
        }
        RuntimeKind::Acp | RuntimeKind::Openclaw => {}
    }
    job.variables.extend(
        variables
            .into_iter()
            .map(|(name, value): (_, String)| (name.into(), value.into())),
    );
}

fn codex_config(agent: &AgentSettings, folder: &Folder) -> String {
    // Codex looks up trust by the working directory, then by the checkout that a worktree belongs to.
    let checkouts = folder.git_paths.iter().filter_map(|path| path.parent());
    let projects: Meta = (checkouts.chain([folder.cwd.as_path(), folder.root.as_path()]))
        .map(|path| {
            (
                path.to_string_lossy().into_owned(),
                json!({ "trust_level": "untrusted" }),
            )
        })
        .collect();
    // Its commands must not get its key. In the sandbox they need more than its core variables, such as the proxy's.
    let variables = if agent.is_isolated() {
        json!({ "inherit": "all", "exclude": agent.env })
    } else {
        json!({ "inherit": "core" })
    };
    json!({ "projects": projects, "shell_environment_policy": variables }).to_string()
}

/// Codex takes a permission profile only from a file. The operator's own config can override the rest.
///
/// In its `workspace-write` mode, commands could reach neither the proxy nor a server of their own. Its web search
/// runs at the provider, where nobody can be asked.
fn codex_system_config(agent: &AgentSettings) -> String {
    let writable = agent.writable.iter().filter_map(|path| path.canonicalize().ok());
    let writable: std::collections::BTreeSet<_> = writable.chain([sandbox::HOME.into()]).collect();
    let writable: String = (writable.iter().filter_map(|path| path.to_str()))
        .map(|path| format!("{} = 'write'\n", json!(path)))
        .collect();
    format!(
        "default_permissions = 'card'\n\
         web_search = 'disabled'\n\
         check_for_update_on_startup = false\n\
         analytics.enabled = false\n\
         features = {{ plugins = false, apps = false }}\n\
         [permissions.card]\n\
         extends = ':workspace'\n\
         network.enabled = true\n\
         [permissions.card.filesystem]\n\
         '{STATE_FOLDER}/{}' = 'deny'\n\
         {writable}",
        CODEX.sign_in.name
    )
}

/// The `_meta` of `session/new`.
pub(super) fn session_meta(agent: &AgentSettings, folder: &Folder) -> Option<Meta> {
    let mut options = json!({ "settingSources": ["user"], "strictMcpConfig": true });
    if agent.is_isolated() {
        // These leave the sandbox by way of the provider, whatever the operator's own settings allow.
        options["settings"] = json!({ "permissions": { "ask": ["WebFetch", "WebSearch"] } });
    }
    if agent.runs_unasked() {
        options["allowedTools"] = json!(["Bash", "Read", "Edit", "Write", "mcp__workboard"]);
    } else {
        // In a rule, an absolute path begins with two slashes.
        options["allowedTools"] = json!([format!("Read(/{}/**)", folder.files().display())]);
    }
    (agent.runtime == RuntimeKind::Claude)
        .then(|| Meta::from_iter([("claudeCode".into(), json!({ "options": options }))]))
}
