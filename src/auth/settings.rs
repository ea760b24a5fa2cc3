//! The `[auth]`, `[[channels]]` and `[limits]` parts of the config.

use std::num::NonZeroU32;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use crate::model::{Access, BoardId, ChannelId, Error, Result, Who, parsed};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// While this names nobody on Discord, the Discord application's own owners are the owners there.
    pub owners: Vec<Who>,
    pub grants: Vec<GrantSettings>,
    pub tokens: Vec<TokenSettings>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GrantSettings {
    pub to: Who,
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenSettings {
    pub name: String,
    /// The environment variable that holds the secret.
    pub env: String,
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChannelSettings {
    pub id: ChannelId,
    #[serde(default)]
    pub board: BoardId,
    /// Left out, everyone in the channel may read. An empty list means nobody without a grant.
    pub readers: Option<Vec<Who>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitSettings {
    pub commands_per_minute: NonZeroU32,
}

impl Default for LimitSettings {
    fn default() -> Self {
        Self {
            commands_per_minute: const { NonZeroU32::new(30).expect("30 is not zero") },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Read,
    Write,
    Admin,
    /// Grants nothing by itself: each call must show a claim key.
    Worker,
}

impl Scope {
    const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Admin, Self::Worker];

    pub fn access(self) -> Option<Access> {
        match self {
            Self::Read => Some(Access::Read),
            Self::Write => Some(Access::Write),
            Self::Admin => Some(Access::Admin),
            Self::Worker => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        self.access().map_or("worker", Access::as_str)
    }

    /// The most that any of `scopes` allows.
    pub fn highest(scopes: &[Self]) -> Option<Access> {
        scopes.iter().filter_map(|scope| scope.access()).max()
    }
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let found = Self::ALL
            .into_iter()
            .find(|scope| scope.as_str().eq_ignore_ascii_case(word.trim()));
        found.ok_or_else(|| Error::unknown_word("scope", word, &Self::ALL.map(Self::as_str)))
    }
}

impl<'de> Deserialize<'de> for Scope {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}
