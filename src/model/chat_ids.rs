//! Ids on the chat platforms, typed by what they identify. Each is written `PLATFORM:OWN`, where `OWN` is the
//! platform's own id.

use std::fmt;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::error::{Error, Result};
use super::ids::string_id;
use super::names::names;
use super::shortening::shorten;

names! {
    pub enum PlatformId("platform") {
        Discord = "discord",
        Slack = "slack",
        Telegram = "telegram",
    }
}

impl PlatformId {
    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Discord => "Discord",
            Self::Slack => "Slack",
            Self::Telegram => "Telegram",
        }
    }

    /// The environment variables that hold its bot's secrets.
    pub fn token_variables(self) -> &'static [&'static str] {
        match self {
            Self::Discord => &["DISCORD_TOKEN"],
            Self::Slack => &["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"],
            Self::Telegram => &["TELEGRAM_TOKEN"],
        }
    }

    /// `own` as the platform spells it, if it has the shape of that kind of id.
    fn spelling(self, kind: Kind, own: &str) -> Option<String> {
        let number = |digits: &str| digits.parse::<u64>().ok().filter(|&id| id > 0).map(|id| id.to_string());
        let lettered = |id: &str, initials: &[char]| {
            let id = id.to_ascii_uppercase();
            let is_id = id.starts_with(initials) && id.len() > 1 && id.bytes().all(|it| it.is_ascii_alphanumeric());
            is_id.then_some(id)
        };
        match (self, kind) {
            (_, Kind::Message) => (!own.is_empty()).then(|| own.to_owned()),
            (Self::Discord, _) | (Self::Telegram, Kind::Person) => number(own),
            (Self::Slack, Kind::Person) => lettered(own, &['U', 'W']),
            (Self::Slack, Kind::Role) => lettered(own, &['S']),
            (Self::Telegram, Kind::Role) => None,
            (_, Kind::Channel) if own.contains('/') => {
                let (whole, part) = own.split_once('/')?;
                let is_part = part.starts_with(|it| ('1'..='9').contains(&it))
                    && part.bytes().all(|it| it.is_ascii_digit() || it == b'.');
                Some(format!("{}/{part}", self.spelling(kind, whole).filter(|_| is_part)?))
            }
            (Self::Slack, Kind::Channel) => lettered(own, &['C', 'G', 'D']),
            (Self::Telegram, Kind::Channel) => own.parse::<i64>().ok().filter(|&id| id != 0).map(|id| id.to_string()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Person,
    Role,
    Channel,
    Message,
}

impl Kind {
    const fn marker(self) -> &'static str {
        match self {
            Self::Role => "role:",
            _ => "",
        }
    }

    /// A bare number, which is what Discord's "Copy ID" gives, is one of Discord's.
    fn read(self, text: &str) -> Option<String> {
        let (platform, own) = match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [own] if self != Self::Role => ("discord", own),
            [platform, own] if self != Self::Role => (platform, own),
            [platform, role, own] if self == Self::Role && role.eq_ignore_ascii_case("role") => (platform, own),
            _ => return None,
        };
        let platform: PlatformId = platform.to_ascii_lowercase().parse().ok()?;
        Some(format!("{platform}:{}{}", self.marker(), platform.spelling(self, own)?))
    }
}

fn not_an_id(text: &str, wanted: &str) -> Error {
    Error::invalid(format!("\"{}\" is not an id of {wanted}", shorten(text, 40)))
}

/// Takes a number too, since that is how people paste Discord's ids into TOML.
fn from_text_or_number<'de, D: Deserializer<'de>, T: FromStr<Err = Error>>(deserializer: D) -> Result<T, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => text.parse(),
        other => other.to_string().parse(),
    }
    .map_err(D::Error::custom)
}

macro_rules! chat_id {
    ($(#[$meta:meta])* $name:ident, $kind:expr, $wanted:literal) => {
        string_id! { $(#[$meta])* $name }

        impl $name {
            /// For an id that the platform itself has sent.
            pub fn new(platform: PlatformId, own: impl fmt::Display) -> Self {
                Self(format!("{platform}:{}{own}", $kind.marker()))
            }

            pub fn platform(&self) -> PlatformId {
                let is_it = |platform: &&PlatformId| self.0.starts_with(platform.as_str());
                *PlatformId::ALL.iter().find(is_it).expect("an id is made with its platform")
            }

            /// The platform's own id, or `None` if this is another platform's.
            pub fn on(&self, platform: PlatformId) -> Option<&str> {
                let marked = self.0.strip_prefix(platform.as_str())?.strip_prefix(':')?;
                marked.strip_prefix($kind.marker())
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                $kind.read(text).map(Self).ok_or_else(|| not_an_id(text, $wanted))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                from_text_or_number(deserializer)
            }
        }
    };
}

chat_id! {
    PersonId, Kind::Person, "a person: write \"discord:111\", \"slack:U111\" or \"telegram:111\""
}

chat_id! {
    /// A Discord role or a Slack user group.
    RoleId, Kind::Role, "a role: write \"discord:role:222\" or \"slack:role:S222\""
}

chat_id! {
    /// A channel, a group or a DM. After a slash comes a part of it: a Telegram topic or a Slack thread.
    ChannelId, Kind::Channel,
    "a channel: write \"discord:333\", \"slack:C333\", \"telegram:-100333\" or, for a topic, \"telegram:-100333/7\""
}

chat_id! {
    /// Unique on its platform, and not only in its channel.
    MessageId, Kind::Message, "a message"
}

impl ChannelId {
    /// The channel that this is a part of.
    pub fn whole(&self) -> Option<Self> {
        self.0.split_once('/').map(|(whole, _)| Self(whole.to_owned()))
    }
}

/// Whom access can be given to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(untagged)]
pub enum Who {
    Person(PersonId),
    Role(RoleId),
}

impl Who {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Person(person) => person.as_str(),
            Self::Role(role) => role.as_str(),
        }
    }

    pub fn platform(&self) -> PlatformId {
        match self {
            Self::Person(person) => person.platform(),
            Self::Role(role) => role.platform(),
        }
    }

    pub fn person(&self) -> Option<&PersonId> {
        match self {
            Self::Person(person) => Some(person),
            Self::Role(_) => None,
        }
    }
}

impl FromStr for Who {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const WANTED: &str = "a person or a role: write \"discord:111\", \"discord:role:222\", \"slack:U111\", \
                              \"slack:role:S222\" or \"telegram:111\"";
        (text.parse().map(Self::Person))
            .or_else(|_| text.parse().map(Self::Role))
            .map_err(|_: Error| not_an_id(text, WANTED))
    }
}

impl<'de> Deserialize<'de> for Who {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text_or_number(deserializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_read_as_people_write_them() {
        for (written, id) in [
            (" Discord: 111", "discord:111"),
            ("111", "discord:111"),
            ("discord:Role:2", "discord:role:2"),
            ("Slack:u1a", "slack:U1A"),
            ("slack:role:s2", "slack:role:S2"),
            ("telegram: 0111", "telegram:111"),
        ] {
            assert_eq!(written.parse::<Who>().unwrap().as_str(), id);
        }
        let topic: ChannelId = "Telegram:-100222/7".parse().unwrap();
        assert_eq!(topic.on(PlatformId::Telegram), Some("-100222/7"));
        assert_eq!(topic.on(PlatformId::Slack), None);
        assert_eq!(topic.whole().unwrap().as_str(), "telegram:-100222");
    }

    #[test]
    fn one_kind_of_id_is_not_taken_for_another() {
        for bad in [
            "",
            "discord:0",
            "discord:ada",
            "slack:1",
            "slack:C1",
            "slack:S1",
            "telegram:-100222",
            "telegram:@ada",
            "telegram:role:1",
            "irc:1",
        ] {
            assert!(matches!(bad.parse::<Who>(), Err(Error::Invalid(_))), "{bad}");
        }
        for bad in [
            "slack:U1",
            "discord:role:2",
            "discord:1/2",
            "telegram:-1/",
            "telegram:-1/2/3",
        ] {
            assert!(matches!(bad.parse::<ChannelId>(), Err(Error::Invalid(_))), "{bad}");
        }
    }
}
