//! The config file: finding it, reading it, and saying where it is wrong.
//!
//! Each part declares its own settings. No error quotes a line of the file, in case a secret was pasted there.

use std::path::{self, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, anyhow, bail};
use directories::ProjectDirs;
use serde::Deserialize;

use crate::auth::{self, ChannelSettings, LimitSettings, Policy};
use crate::chat::discord;
use crate::dispatch::{self, Agents};
use crate::gateway;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    store: StoreSettings,
    pub discord: Option<discord::Settings>,
    pub auth: auth::Settings,
    pub channels: Vec<ChannelSettings>,
    pub limits: LimitSettings,
    pub gateway: gateway::Settings,
    pub dispatch: dispatch::Settings,
    pub agents: Agents,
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
            Some(path) => match fs::read_to_string(&path) {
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
        let located = |error: &toml::de::Error, key: String| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!("{}, line {}{key}: {}", file.display(), before.matches('\n').count() + 1, error.message())
        };
        let document = toml::Deserializer::parse(text).map_err(|error| located(&error, String::new()))?;
        let mut config: Self = serde_path_to_error::deserialize(document)
            .map_err(|error| located(error.inner(), format!(", key {}", error.path())))?;
        config.validate().with_context(|| file.display().to_string())?;

        let file = path::absolute(file)?;
        let folder = file.parent().unwrap_or(&file);
        config.store.path = config.store.path.map(|path| dispatch::resolve_path(&path, folder));
        config.agents.values_mut().for_each(|agent| agent.resolve_paths(folder));
        config.file = Some(file);
        Ok(config)
    }

    fn validate(&self) -> anyhow::Result<()> {
        for (index, channel) in self.channels.iter().enumerate() {
            if self.channels[..index].iter().any(|earlier| earlier.id == channel.id) {
                bail!("channels[{index}].id: {} is listed twice, and a channel has one board", channel.id);
            }
        }
        self.dispatch.validate(&self.agents).map_err(anyhow::Error::msg)
    }

    pub fn database(&self) -> anyhow::Result<PathBuf> {
        let usual = || folders().map(|folders| folders.data_dir().join("board.db"));
        self.store.path.clone().or_else(usual).context("there is no home folder to keep the board in: pass --db PATH")
    }

    /// Whether anything here is of use only with a Discord bot.
    pub fn mentions_discord(&self) -> bool {
        self.discord.is_some()
            || !(self.channels.is_empty() && self.auth.owners.is_empty() && self.auth.grants.is_empty())
    }

    pub(super) fn policy(&self) -> Policy {
        Policy {
            auth: self.auth.clone(),
            channels: self.channels.clone(),
            limits: self.limits.clone(),
            agents: self.agents.iter().map(|(name, agent)| (name.clone(), agent.rules())).collect(),
        }
    }
}

fn folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "workboard")
}
