//! The configured agents, and which of them takes a card. No other agent is ever started.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::reason::Reason;
use super::runtimes::{AcpRuntime, Gateway, Host, OpenclawRuntime, Runtime, Sessions};
use super::scrub::Scrubber;
use super::settings::{AgentSettings, Agents, RuntimeKind, Settings};
use crate::model::{BoardId, Card, Error, Result};
use crate::sandbox::{Launcher, Private};
use crate::store::{OpenAttempt, Store, Tx};

/// Folders that hold too much else to be hidden for the sake of a config file.
const SHARED_FOLDERS: &[&str] = &["/", "/etc", "/usr/local/etc"];

pub(super) struct Agent {
    pub name: String,
    pub settings: AgentSettings,
    pub runtime: Box<dyn Runtime>,
    /// It has taken a card since this process began, and has not been held since.
    pub proven: AtomicBool,
    /// The config names its boards, so it takes no others.
    pub lists_boards: bool,
}

impl Agent {
    fn serves(&self, board: &BoardId) -> bool {
        self.settings.boards().contains(board)
    }

    /// Its running cards, and its workers that are still ending after their cards moved on.
    pub(super) fn filled_slots(&self, tx: &Tx, open_attempts: &[OpenAttempt]) -> Result<u32> {
        let ending = open_attempts
            .iter()
            .filter(|open| open.agent == self.name && !open.fills_slot)
            .count();
        Ok(tx
            .filled_slots(&self.name, self.settings.slots.get())?
            .saturating_add(ending as u32))
    }

    pub(super) async fn check(&self) -> Result<String, String> {
        match &self.settings.workspace {
            Some(path) if !path.is_dir() => Err(format!(
                "There is no folder at {}. Correct `workspace`.",
                path.display()
            )),
            _ => self.runtime.check().await,
        }
    }
}

/// Which agent a start should use. With nothing set, the card's own.
#[derive(Clone, Debug, Default)]
pub struct AgentChoice {
    /// An agent's name, or a runtime's if one agent has it.
    pub agent: Option<String>,
    /// As `agent`, or a vendor such as `anthropic` or `openai`.
    pub provider: Option<String>,
    pub model: Option<String>,
}

impl AgentChoice {
    pub(super) fn is_made(&self) -> bool {
        self.agent.is_some() || self.provider.is_some() || self.model.is_some()
    }

    fn fits(&self, agent: &Agent) -> bool {
        let vendor = match agent.settings.runtime {
            RuntimeKind::Claude => Some("anthropic"),
            RuntimeKind::Codex => Some("openai"),
            RuntimeKind::Acp | RuntimeKind::Openclaw => None,
        };
        // OpenClaw writes a model as `provider/model`.
        let model = agent.settings.model.as_deref();
        let (provider, bare_model) = model.and_then(|model| model.split_once('/')).unzip();
        let is_one_of = |asked: &Option<String>, names: &[Option<&str>]| {
            asked
                .as_ref()
                .is_none_or(|asked| names.iter().flatten().any(|name| name.eq_ignore_ascii_case(asked)))
        };
        let (name, runtime) = (Some(agent.name.as_str()), Some(agent.settings.runtime.as_str()));
        is_one_of(&self.agent, &[name, runtime])
            && is_one_of(&self.provider, &[name, runtime, vendor, provider])
            && is_one_of(&self.model, &[model, bare_model])
    }
}

pub(super) struct AgentList {
    agents: Vec<Arc<Agent>>,
    default: Option<String>,
    host: Arc<Host>,
    pub sessions: Sessions,
}

impl AgentList {
    pub(super) fn new(
        store: &Store,
        settings: &Settings,
        agents: Agents,
        config: Option<&Path>,
        scrubber: &Scrubber,
    ) -> Self {
        let database = store.path().canonicalize().unwrap_or_else(|_| store.path().into());
        // The whole folder, since journals, keys and backups appear in it while a worker runs.
        let mut ours: Vec<_> = database.parent().into_iter().map(Into::into).collect();
        if let Some(config) = config.and_then(|config| std::path::absolute(config).ok()) {
            let is_shared = |folder: &Path| {
                SHARED_FOLDERS.iter().any(|shared| folder == Path::new(shared))
                    || std::env::home_dir().is_some_and(|home| folder == home)
            };
            ours.extend(config.parent().filter(|folder| !is_shared(folder)).map(Into::into));
            ours.push(config);
        }
        let private = Private {
            ours,
            workspaces: (agents.values().map(|agent| &agent.workspace))
                .chain(settings.boards.values().map(|board| &board.workspace))
                .flatten()
                .cloned()
                .collect(),
        };
        let host = Arc::new(Host {
            launcher: Launcher::new(private),
            sign_ins: Default::default(),
            database,
            stop_grace: settings.stop_grace(),
            scrubber: scrubber.clone(),
        });
        let mut gateways = Vec::new();
        let with_workspace = settings
            .boards
            .iter()
            .filter(|(id, board)| board.workspace.is_some() && **id != BoardId::default());
        let usual_boards: Vec<_> = [BoardId::default()]
            .into_iter()
            .chain(with_workspace.map(|(id, _)| id.clone()))
            .collect();
        let agent = |(name, mut settings): (String, AgentSettings)| {
            let lists_boards = settings.boards.is_some();
            settings.boards.get_or_insert_with(|| usual_boards.clone());
            let runtime: Box<dyn Runtime> = if settings.runtime == RuntimeKind::Openclaw {
                let gateway = Arc::new(Gateway::new(&name, &settings, store));
                gateways.push(Arc::clone(&gateway));
                Box::new(OpenclawRuntime {
                    gateway,
                    stop_grace: host.stop_grace,
                })
            } else {
                Box::new(AcpRuntime {
                    agent: settings.clone(),
                    host: Arc::clone(&host),
                })
            };
            Arc::new(Agent {
                name,
                settings,
                runtime,
                proven: false.into(),
                lists_boards,
            })
        };
        let agents = agents.into_iter().map(agent).collect();
        let sessions = Sessions::new(store.clone(), gateways, scrubber.clone());
        Self {
            agents,
            default: settings.default_agent.clone(),
            host,
            sessions,
        }
    }

    /// The same agents, each run by what `runtime` makes.
    #[cfg(test)]
    pub(super) fn run_by(self, runtime: impl Fn() -> Box<dyn Runtime>) -> Self {
        let replace = |agent: Arc<Agent>| {
            Arc::new(Agent {
                runtime: runtime(),
                ..Arc::into_inner(agent).unwrap()
            })
        };
        Self {
            agents: self.agents.into_iter().map(replace).collect(),
            ..self
        }
    }

    pub(super) fn host(&self) -> &Host {
        &self.host
    }

    pub(super) fn is_empty(&self) -> bool {
        self.agents.is_empty()
    }

    /// The configured agent whose worker made this card, if one did.
    pub(super) fn maker_of(&self, card: &Card) -> Option<&Arc<Agent>> {
        let name = card.created_by.as_ref()?.agent()?;
        self.agents.iter().find(|agent| agent.name.eq_ignore_ascii_case(name))
    }

    /// The agents that take cards from `board`; with `None`, all.
    pub(super) fn serving(&self, board: Option<&BoardId>) -> impl Iterator<Item = &Arc<Agent>> {
        self.agents
            .iter()
            .filter(move |agent| board.is_none_or(|board| agent.serves(board)))
    }

    /// The agent that takes a card of `board` that is assigned to `name`. Phones capitalise, so letter case is ignored.
    pub(super) fn taking(&self, board: &BoardId, name: Option<&str>) -> Result<&Arc<Agent>, Reason> {
        let mut serving = self.agents.iter().filter(|agent| agent.serves(board));
        if let Some(name) = name {
            let missing = || Reason::NoSuchAgent {
                agent: name.into(),
                board: board.clone(),
            };
            return serving
                .find(|agent| agent.name.eq_ignore_ascii_case(name))
                .ok_or_else(missing);
        }
        let default = serving.clone().find(|agent| {
            self.default
                .as_ref()
                .is_some_and(|name| agent.name.eq_ignore_ascii_case(name))
        });
        match (default, serving.next(), serving.next()) {
            (Some(agent), ..) | (None, Some(agent), None) => Ok(agent),
            (None, Some(_), Some(_)) => Err(Reason::Unassigned),
            (None, None, _) => Err(Reason::BoardUnserved(board.clone())),
        }
    }

    /// The agent of `board` that fits `choice`: the one so named, else the card's own, else the first.
    pub(super) fn chosen(&self, board: &BoardId, choice: &AgentChoice, assigned: Option<&str>) -> Result<&Arc<Agent>> {
        let named = choice.agent.as_deref().or(choice.provider.as_deref());
        let preferred = [named, assigned]
            .into_iter()
            .filter_map(|name| self.taking(board, name).ok());
        let serving = || self.agents.iter().filter(|agent| agent.serves(board));
        preferred
            .chain(serving())
            .find(|agent| choice.fits(agent))
            .ok_or_else(|| {
                let asked: Vec<_> = [&choice.agent, &choice.provider, &choice.model]
                    .into_iter()
                    .flatten()
                    .cloned()
                    .collect();
                let known: Vec<_> = serving().map(|agent| agent.name.as_str()).collect();
                let known = if known.is_empty() {
                    "none".into()
                } else {
                    known.join(", ")
                };
                Error::invalid(format!(
                    "No agent of this board matches {}. It has: {known}.",
                    asked.join(" ")
                ))
            })
    }

    /// The agent that an earlier process ran, or a stand-in that can end what is left of one no longer configured.
    pub(super) fn for_recovery(&self, name: &str) -> Arc<Agent> {
        self.agents
            .iter()
            .find(|agent| agent.name == name)
            .cloned()
            .unwrap_or_else(|| {
                let settings = AgentSettings::default();
                let runtime = Box::new(AcpRuntime {
                    agent: settings.clone(),
                    host: Arc::clone(&self.host),
                });
                Arc::new(Agent {
                    name: name.into(),
                    settings,
                    runtime,
                    proven: false.into(),
                    lists_boards: false,
                })
            })
    }
}
