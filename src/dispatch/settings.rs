//! The `[dispatch]` and `[agents.*]` sections of the config file.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use url::Url;

use super::boards::Boards;
use crate::auth::AgentRules;
use crate::model::{BoardId, PlatformId, redact_given};
use crate::sandbox::{HostRule, Isolation};

/// The `[agents.*]` sections by agent name.
pub type Agents = BTreeMap<String, AgentSettings>;

/// The `[dispatch]` section.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Workers that one pass may start.
    pub max_starts: NonZeroUsize,
    /// Workers at any moment, over all boards.
    pub max_running: NonZeroUsize,
    /// Start ready cards without being asked.
    pub auto: bool,
    /// Takes unassigned cards. With one agent configured, that one does.
    pub default_agent: Option<String>,
    /// Starts per day of the host's time zone.
    pub daily_starts: u32,
    /// No worker starts once the day's reported cost reaches this.
    pub daily_spend_usd: Option<f64>,
    /// From asking a worker to stop until it is killed.
    pub stop_grace_seconds: u32,
    /// How long a worker's request waits for an answer.
    pub permission_timeout_seconds: u32,
    /// These have sections of their own in the file.
    #[serde(skip)]
    pub boards: Boards,
}

const THREE: NonZeroUsize = NonZeroUsize::new(3).expect("not zero");

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_starts: THREE,
            max_running: THREE,
            auto: false,
            default_agent: None,
            daily_starts: 100,
            daily_spend_usd: None,
            stop_grace_seconds: 10,
            permission_timeout_seconds: 600,
            boards: Boards::new(),
        }
    }
}

impl Settings {
    /// Checks what the types cannot. The error names the key at fault.
    pub fn validate(&self, agents: &Agents) -> Result<(), String> {
        if let Some(name) = self
            .default_agent
            .as_ref()
            .filter(|name| !agents.keys().any(|agent| agent.eq_ignore_ascii_case(name)))
        {
            let problem = format!("dispatch.default_agent is \"{name}\", but there is no [agents.{name}] section");
            return Err(redact_given(&problem, name));
        }
        if self.daily_spend_usd.is_some_and(|cap| !cap.is_finite() || cap < 0.0) {
            return Err("dispatch.daily_spend_usd must be an amount of 0 or more".into());
        }
        for (name, board) in &self.boards {
            board.validate().map_err(|problem| format!("boards.{name}.{problem}"))?;
        }
        for (name, agent) in agents {
            if agents
                .keys()
                .any(|other| other != name && other.eq_ignore_ascii_case(name))
            {
                return Err(format!(
                    "agents.{name} differs from another agent's name only in letter case"
                ));
            }
            agent.validate().map_err(|problem| format!("agents.{name}.{problem}"))?;
        }
        Ok(())
    }

    pub(super) fn stop_grace(&self) -> Duration {
        Duration::from_secs(self.stop_grace_seconds.into())
    }

    pub(super) fn permission_timeout(&self) -> Duration {
        Duration::from_secs(self.permission_timeout_seconds.into())
    }
}

/// How an agent is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuntimeKind {
    /// Any command that speaks the Agent Client Protocol on its standard streams.
    #[default]
    Acp,
    /// ACP with Claude's usual command and safe settings.
    Claude,
    /// ACP with Codex's usual command and safe settings.
    Codex,
    /// An agent behind an OpenClaw Gateway.
    Openclaw,
}

impl RuntimeKind {
    /// The name in the config file, which attempts record as their engine.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Acp => "acp",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Openclaw => "openclaw",
        }
    }
}

/// One `[agents.NAME]` section.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    pub runtime: RuntimeKind,
    /// The program and its arguments. The presets have their own.
    pub command: Vec<String>,
    /// A git checkout gives each card a worktree. Without one, each card gets a scratch folder.
    pub workspace: Option<PathBuf>,
    /// Environment variables passed on, beside a short base list.
    pub env: Vec<String>,
    /// The boards it takes cards from. Left out: `default`, and every board with a `workspace`.
    pub boards: Option<Vec<BoardId>>,
    /// The only commands that it may run without asking. Left out, it runs any in the sandbox and none outside.
    pub allow: Option<Vec<String>>,
    pub isolation: Isolation,
    /// Paths that an isolated worker may read, beside the system and its toolchains.
    pub readable: Vec<PathBuf>,
    /// Paths outside its workspace that an isolated worker may change.
    pub writable: Vec<PathBuf>,
    /// Exceptions to what an isolated worker may see.
    pub hidden: Vec<PathBuf>,
    /// Hosts that an isolated worker reaches without asking, beside its model's.
    pub network: Vec<HostRule>,
    /// For each process of an isolated worker.
    pub memory_mb: Option<NonZeroU32>,
    /// Processes and threads of an isolated worker.
    pub max_processes: Option<NonZeroU32>,
    /// For each temporary folder of an isolated worker.
    pub temp_mb: Option<NonZeroU32>,
    /// The ACP session mode. The presets have their own.
    pub mode: Option<String>,
    pub model: Option<String>,
    /// For an agent that reports tokens and no cost.
    pub price: Option<Price>,
    /// Cards it works on at once.
    pub slots: NonZeroU32,
    /// Its finished cards go to `review`, never straight to `done`.
    pub require_review: bool,
    pub max_runtime_seconds: NonZeroU32,
    /// The OpenClaw Gateway's address.
    pub url: Option<Url>,
    /// The environment variable that holds the OpenClaw Gateway's token.
    pub token_env: Option<String>,
    /// The agent's id on the OpenClaw Gateway, if that is not its name here.
    pub agent_id: Option<String>,
    /// The name that the OpenClaw Gateway's config gives our MCP server, if that is not `workboard`.
    pub mcp_server: Option<String>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: f64,
    output: f64,
}

impl Price {
    pub(super) fn of(self, input_tokens: u64, output_tokens: u64) -> f64 {
        (self.input * input_tokens as f64 + self.output * output_tokens as f64) / 1e6
    }
}

const AN_HOUR: NonZeroU32 = NonZeroU32::new(3600).expect("not zero");

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            runtime: RuntimeKind::default(),
            command: Vec::new(),
            workspace: None,
            env: Vec::new(),
            boards: None,
            allow: None,
            isolation: Isolation::default(),
            readable: Vec::new(),
            writable: Vec::new(),
            hidden: Vec::new(),
            network: Vec::new(),
            memory_mb: None,
            max_processes: None,
            temp_mb: None,
            mode: None,
            model: None,
            price: None,
            slots: NonZeroU32::MIN,
            require_review: false,
            max_runtime_seconds: AN_HOUR,
            url: None,
            token_env: None,
            agent_id: None,
            mcp_server: None,
        }
    }
}

impl AgentSettings {
    /// Makes every path absolute: `~` is the home folder, and relative paths start at `base`.
    pub fn resolve_paths(&mut self, base: &Path) {
        let lists = [&mut self.readable, &mut self.writable, &mut self.hidden];
        for path in self.workspace.iter_mut().chain(lists.into_iter().flatten()) {
            *path = resolve_path(path, base);
        }
        // A worker runs in its card's folder, where `./agent.py` would name a file that the last worker wrote.
        for (index, word) in self.command.iter_mut().enumerate() {
            let is_program_path = index == 0 && word.contains('/');
            if is_program_path || ["./", "../", "~/"].iter().any(|start| word.starts_with(start)) {
                *word = resolve_path(Path::new(word), base).to_string_lossy().into_owned();
            }
        }
    }

    /// Empty until the dispatcher has filled in the usual ones, if it lists none.
    pub(super) fn boards(&self) -> &[BoardId] {
        self.boards.as_deref().unwrap_or_default()
    }

    /// What the board enforces for this agent, whoever launched it.
    pub fn rules(&self) -> AgentRules {
        AgentRules {
            slots: self.slots.get(),
            require_review: self.require_review,
        }
    }

    /// Whether its workers run in our sandbox. We cannot confine those behind an OpenClaw Gateway.
    pub(super) fn is_isolated(&self) -> bool {
        self.isolation == Isolation::Bubblewrap && self.runtime != RuntimeKind::Openclaw
    }

    fn validate(&self) -> Result<(), String> {
        let is_token = |name: &str| PlatformId::ALL.iter().any(|it| it.token_variables().contains(&name));
        if let Some(name) = self
            .env
            .iter()
            .find(|name| is_token(name) || name.starts_with("WORKBOARD_"))
        {
            return Err(format!("env names {name}, which a worker must not have"));
        }
        if let Some(name) = self.token_env.as_deref().filter(|name| is_token(name)) {
            return Err(format!("token_env names {name}, which is the chat bot's own"));
        }
        if self
            .env
            .iter()
            .any(|name| name.is_empty() || name.contains(['=', '\0']))
        {
            return Err("env takes the names of environment variables, not their values".into());
        }
        if self
            .price
            .iter()
            .flat_map(|price| [price.input, price.output])
            .any(|usd| !usd.is_finite() || usd < 0.0)
        {
            return Err("price takes dollars for a million tokens, as in { input = 1.25, output = 10 }".into());
        }
        let remote = self.runtime == RuntimeKind::Openclaw;
        let misplaced = [
            ("command", remote && !self.command.is_empty()),
            ("env", remote && !self.env.is_empty()),
            (
                "allow",
                remote && self.allow.as_ref().is_some_and(|listed| !listed.is_empty()),
            ),
            ("mode", remote && self.mode.is_some()),
            ("readable", remote && !self.readable.is_empty()),
            ("writable", remote && !self.writable.is_empty()),
            ("hidden", remote && !self.hidden.is_empty()),
            ("url", !remote && self.url.is_some()),
            ("token_env", !remote && self.token_env.is_some()),
            ("agent_id", !remote && self.agent_id.is_some()),
            ("mcp_server", !remote && self.mcp_server.is_some()),
        ];
        if let Some((key, _)) = misplaced.iter().find(|(_, wrong)| *wrong) {
            return Err(format!(
                "{key} does not apply to runtime = \"{}\"",
                self.runtime.as_str()
            ));
        }
        let of_the_sandbox = [
            ("network", !self.network.is_empty()),
            ("memory_mb", self.memory_mb.is_some()),
            ("max_processes", self.max_processes.is_some()),
            ("temp_mb", self.temp_mb.is_some()),
        ];
        if let Some((key, _)) = of_the_sandbox.iter().find(|(_, is_set)| *is_set && !self.is_isolated()) {
            return Err(format!(
                "{key} would not be enforced, since this agent does not run in the sandbox"
            ));
        }
        if self.runtime == RuntimeKind::Acp && self.command.is_empty() {
            return Err("command is missing: give one, or set runtime to \"claude\", \"codex\" or \"openclaw\"".into());
        }
        Ok(self.url.as_ref().map_or(Ok(()), crate::protocol::check_url)?)
    }
}

/// A path from the config: `~` is the home folder, and a relative one starts at `base`.
pub(crate) fn resolve_path(path: &Path, base: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(dispatch: &str, agents: &str) -> String {
        let settings: Settings = toml::from_str(dispatch).unwrap();
        settings.validate(&toml::from_str(agents).unwrap()).unwrap_err()
    }

    #[test]
    fn a_mistake_is_refused_by_its_key() {
        assert!(problem("default_agent = 'ghost'", "").starts_with("dispatch.default_agent"));
        assert!(problem("daily_spend_usd = nan", "").starts_with("dispatch.daily_spend_usd"));
        assert!(problem("", "a = {}").starts_with("agents.a.command is missing"));
        assert!(problem("", "a = { runtime = 'claude', env = ['DISCORD_TOKEN'] }").starts_with("agents.a.env"));
        assert!(problem("", "a = { runtime = 'openclaw', allow = ['ls'] }").starts_with("agents.a.allow"));
        let unconfined = "a = { runtime = 'claude', isolation = 'none', network = ['example.org'] }";
        assert!(problem("", unconfined).starts_with("agents.a.network would not be enforced"));
    }

    #[test]
    fn a_value_in_env_is_not_repeated_in_the_error() {
        assert!(!problem("", "a = { runtime = 'codex', env = ['KEY=hunter2'] }").contains("hunter2"));
    }

    #[test]
    fn paths_start_at_the_config_file() {
        let mut agent: AgentSettings =
            toml::from_str("command = ['node', './a.js', 'x/y']\nworkspace = 'shop'").unwrap();
        agent.resolve_paths(Path::new("/srv"));
        assert_eq!(agent.command, ["node", "/srv/./a.js", "x/y"]);
        assert_eq!(agent.workspace.unwrap(), Path::new("/srv/shop"));
    }
}
