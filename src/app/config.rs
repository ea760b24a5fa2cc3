//! The config file: finding it, reading it, and saying where it is wrong.
//!
//! Each part declares its own settings. No error quotes a line of the file or a long value, in case a secret was
//! pasted there.

use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use directories::ProjectDirs;
use serde::Deserialize;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use crate::auth::{self, ChannelSettings, LimitSettings, Policy};
use crate::chat::{Bots, discord, slack, telegram};
use crate::dispatch::{self, Agents, Boards};
use crate::gateway;
use crate::model::tree::{self, FIELDS, Misread};
use crate::model::{PlatformId, Who, redact_given};

const LARGEST_FILE: u64 = 1 << 20;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    store: StoreSettings,
    discord: Option<discord::Settings>,
    slack: Option<slack::Settings>,
    telegram: Option<telegram::Settings>,
    pub auth: auth::Settings,
    pub channels: Vec<ChannelSettings>,
    pub limits: LimitSettings,
    pub gateway: gateway::Settings,
    pub dispatch: dispatch::Settings,
    pub agents: Agents,
    /// Once read, these are in `dispatch`.
    boards: Boards,
    /// The file that this came from, if there was one.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoreSettings {
    path: Option<PathBuf>,
}

impl Config {
    /// Reads `file`, or else the one in the platform's config folder if it is there. `database` overrides its own.
    pub fn load(file: Option<&Path>, database: Option<&Path>) -> anyhow::Result<Self> {
        let usual = || folders().map(|folders| folders.config_dir().join("config.toml"));
        let mut config = match file.map(Path::to_owned).or_else(usual) {
            None => Self::default(),
            Some(path) => match read_file(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && file.is_none() => Self::default(),
                read => Self::parse(&read.with_context(|| format!("cannot read {}", path.display()))?, &path)?,
            },
        };
        if let Some(database) = database {
            config.store.path = Some(path::absolute(database)?);
        }
        Ok(config)
    }

    fn parse(text: &str, file: &Path) -> anyhow::Result<Self> {
        let place = |offset: usize| {
            format!(
                "{}, line {}",
                file.display(),
                text.get(..offset).unwrap_or_default().matches('\n').count() + 1
            )
        };
        let unreadable = |error: toml::de::Error| {
            anyhow!(
                "{}: {}",
                place(error.span().map_or(0, |span| span.start)),
                error.message()
            )
        };
        let document = DeTable::parse(text).map_err(unreadable)?;
        let values = toml::Value::deserialize(toml::Deserializer::from(document.clone())).map_err(unreadable)?;
        let document = DeValue::Table(document.into_inner());
        let mut config: Self = tree::read(&to_json(values)).map_err(|error| {
            let (offset, given) = find(error.steps().iter().map(ToString::to_string), &document);
            let problem = redact(error.to_string(), given);
            anyhow!("{}, key {}: {problem}{}", place(offset), error.path(), advice(&error))
        })?;
        config.dispatch.boards = std::mem::take(&mut config.boards);
        if let Err(problem) = config.validate() {
            let key = problem.split([' ', ':']).next().unwrap_or_default();
            let (offset, _) = find(key.split(['.', '[', ']']).map(str::to_owned), &document);
            bail!("{}: {problem}", place(offset));
        }

        let file = path::absolute(file)?;
        let folder = file.parent().unwrap_or(&file);
        config.store.path = config.store.path.map(|path| dispatch::resolve_path(&path, folder));
        config.agents.values_mut().for_each(|agent| agent.resolve_paths(folder));
        for board in config.dispatch.boards.values_mut() {
            board.workspace = board
                .workspace
                .as_deref()
                .map(|path| dispatch::resolve_path(path, folder));
        }
        config.file = Some(file);
        Ok(config)
    }

    /// What no single key can show. The error starts with the key at fault.
    fn validate(&self) -> Result<(), String> {
        for (index, channel) in self.channels.iter().enumerate() {
            if self.channels[..index].iter().any(|earlier| earlier.id == channel.id) {
                return Err(format!(
                    "channels[{index}].id: {} is listed twice, and a channel has one board",
                    channel.id
                ));
            }
            if let Some(stray) = channel
                .readers
                .iter()
                .flatten()
                .find(|it| it.platform() != channel.id.platform())
            {
                return Err(format!(
                    "channels[{index}].readers: {} is not on the platform of {}",
                    stray.as_str(),
                    channel.id
                ));
            }
        }
        self.dispatch.validate(&self.agents)
    }

    pub fn database(&self) -> anyhow::Result<PathBuf> {
        let usual = || folders().map(|folders| folders.data_dir().join("board.db"));
        self.store
            .path
            .clone()
            .or_else(usual)
            .context("there is no home folder to keep the board in: pass --db PATH")
    }

    pub(super) fn bots(&self) -> Bots {
        let sections = [
            self.discord.as_ref().map(|_| PlatformId::Discord),
            self.slack.as_ref().map(|_| PlatformId::Slack),
            self.telegram.as_ref().map(|_| PlatformId::Telegram),
        ];
        let people = self
            .auth
            .owners
            .iter()
            .chain(self.auth.grants.iter().map(|grant| &grant.to));
        let of_ids = people
            .map(Who::platform)
            .chain(self.channels.iter().map(|channel| channel.id.platform()));
        Bots {
            discord: self.discord.clone().unwrap_or_default(),
            slack: self.slack.clone().unwrap_or_default(),
            telegram: self.telegram.clone().unwrap_or_default(),
            configured: sections.into_iter().flatten().chain(of_ids).collect(),
        }
    }

    pub(super) fn policy(&self) -> Policy {
        Policy {
            auth: self.auth.clone(),
            channels: self.channels.clone(),
            limits: self.limits.clone(),
            agents: self
                .agents
                .iter()
                .map(|(name, agent)| (name.clone(), agent.rules()))
                .collect(),
        }
    }
}

/// How to write the heading of a section, if that is what is wrong.
fn advice(error: &Misread) -> String {
    let (problem, path) = (error.to_string(), error.path());
    let section = path.split('.').next().unwrap_or_default();
    if problem == format!("takes a list, not {FIELDS}") && matches!(&*path, "auth.grants" | "auth.tokens" | "channels")
    {
        format!(". Head each one [[{path}]], with double brackets")
    } else if problem.starts_with(&format!("takes {FIELDS}"))
        && matches!(section, "agents" | "boards")
        && error.steps().len() <= 2
    {
        format!(". Head each one [{section}.NAME], with single brackets")
    } else {
        String::new()
    }
}

/// Where a key such as `channels[1].id` is written, or else the nearest table that should hold it. Then its value.
fn find<'a>(steps: impl Iterator<Item = String>, document: &'a DeValue<'a>) -> (usize, &'a DeValue<'a>) {
    let (mut value, mut offset) = (document, 0);
    for step in steps.filter(|step| !step.is_empty()) {
        let Some(inner) = value
            .get(step.as_str())
            .or_else(|| value.get(step.parse::<usize>().ok()?))
        else {
            break;
        };
        (value, offset) = (inner.get_ref(), inner.span().start);
    }
    (offset, value)
}

fn redact(message: String, given: &DeValue) -> String {
    match given {
        DeValue::String(text) => redact_given(&message, text),
        DeValue::Array(items) => items.iter().map(|it| it.get_ref()).fold(message, redact),
        DeValue::Table(fields) => fields.values().map(|it| it.get_ref()).fold(message, redact),
        _ => message,
    }
}

/// JSON has no dates, `nan` or `inf`. As text, they are refused where a number belongs.
fn to_json(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => number.to_string().into(),
        toml::Value::Boolean(value) => value.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect(),
        toml::Value::Table(fields) => fields.into_iter().map(|(key, value)| (key, to_json(value))).collect(),
    }
}

fn read_file(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(File::open(path)?.take(LARGEST_FILE + 1))?;
    if text.len() as u64 > LARGEST_FILE {
        return Err(io::Error::other(format!(
            "a config takes at most {} MiB",
            LARGEST_FILE >> 20
        )));
    }
    Ok(text)
}

fn folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "workboard")
}
