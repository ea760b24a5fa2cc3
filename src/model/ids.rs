//! Identifiers, typed by what they identify.

use std::fmt;
use std::str::FromStr;

use ring::digest::{SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::error::{Error, Result};
use super::input::inline_schema;
use super::parse::parsed;
use super::shortening::shorten;
use super::text::Text;

/// A random UUID, for any record.
pub fn new_id() -> String {
    Uuid::new_v4()
        .hyphenated()
        .encode_lower(&mut Uuid::encode_buffer())
        .to_owned()
}

/// `BYTES` unguessable bytes from the system, in hex, for a key or a token.
pub(crate) fn new_secret<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| Error::internal("the system gave no random bytes"))?;
    Ok(hex::encode(bytes))
}

macro_rules! string_id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

string_id! {
    /// A card's whole id. Ours are random UUIDs, because people type the first few characters.
    CardId
}

impl CardId {
    pub fn random() -> Self {
        Self(new_id())
    }

    /// The id of the card that captures a session. It is the one OpenClaw derives, so that imports meet.
    pub fn of_session(session_key: &str) -> Self {
        let hash = digest(
            &SHA256,
            format!("openclaw.workboard.session-capture.v1\0{session_key}").as_bytes(),
        );
        let bytes = std::array::from_fn(|index| hash.as_ref()[index]);
        Self(uuid::Builder::from_custom_bytes(bytes).into_uuid().to_string())
    }

    /// The first eight characters, as shown to people.
    pub fn short(&self) -> &str {
        &self.0[..self.0.char_indices().nth(8).map_or(self.0.len(), |(offset, _)| offset)]
    }
}

impl FromStr for CardId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<Text<120>>().map(|text| Self(text.into()))
    }
}

impl<'de> Deserialize<'de> for CardId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

inline_schema!(CardId, { "type": "string" });

string_id! {
    /// A board's name, in lower case. A board needs no record to hold cards.
    BoardId
}

impl BoardId {
    const DEFAULT: &str = "default";

    pub fn is_default(&self) -> bool {
        self.0 == Self::DEFAULT
    }
}

impl Default for BoardId {
    fn default() -> Self {
        Self(Self::DEFAULT.to_owned())
    }
}

impl FromStr for BoardId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = text.trim().to_ascii_lowercase();
        let valid = id.len() <= 80
            && id.starts_with(|first: char| first.is_ascii_alphanumeric())
            && id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        if !valid {
            return Err(Error::invalid(format!(
                "\"{}\" is not a board name: use up to 80 of a-z, 0-9, dot, dash and underscore, \
                 starting with a letter or digit",
                shorten(text, 40)
            )));
        }
        Ok(Self(id))
    }
}

impl<'de> Deserialize<'de> for BoardId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

inline_schema!(BoardId, { "type": "string", "maxLength": 80 });

string_id! {
    /// A person, role or channel on a chat platform: `discord:111` or `discord:role:222`.
    ChatId
}

impl ChatId {
    /// A person or a channel.
    pub fn discord(id: u64) -> Self {
        Self(format!("discord:{id}"))
    }

    pub fn discord_role(id: u64) -> Self {
        Self(format!("discord:role:{id}"))
    }

    /// Discord's own number for this person or channel. `None` for a role.
    pub fn discord_id(&self) -> Option<u64> {
        self.0.strip_prefix("discord:")?.parse().ok()
    }

    pub fn discord_role_id(&self) -> Option<u64> {
        self.0.strip_prefix("discord:role:")?.parse().ok()
    }
}

impl FromStr for ChatId {
    type Err = Error;

    /// A bare number, which is what Discord's "Copy ID" gives, names a person or a channel.
    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let number = |digits: &str| digits.parse().ok().filter(|&id| id > 0);
        match lower.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [id] | ["discord", id] => number(id).map(Self::discord),
            ["discord", "role", id] => number(id).map(Self::discord_role),
            _ => None,
        }
        .ok_or_else(|| {
            let text = shorten(text, 40);
            Error::invalid(format!(
                "\"{text}\" is not an id: write \"discord:NUMBER\" or \"discord:role:NUMBER\""
            ))
        })
    }
}

impl<'de> Deserialize<'de> for ChatId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_captured_session_gets_the_id_that_openclaw_gives_it() {
        assert_eq!(
            CardId::of_session("agent:main:main").as_str(),
            "7d9cf88a-e251-8de6-92ba-9c7f87d9dddd"
        );
    }

    #[test]
    fn board_names_are_folded_and_cannot_be_paths() {
        assert_eq!(" Ops.EU ".parse::<BoardId>().unwrap().as_str(), "ops.eu");
        for bad in ["", "-x", "../x", "a/b", "a b", &"a".repeat(81)] {
            assert!(matches!(bad.parse::<BoardId>(), Err(Error::Invalid(_))), "{bad}");
        }
    }

    #[test]
    fn chat_ids_read_as_people_write_them() {
        for written in ["discord:111", " Discord: 111", "111"] {
            assert_eq!(written.parse::<ChatId>().unwrap(), ChatId::discord(111));
        }
        assert_eq!("discord:Role:2".parse::<ChatId>().unwrap(), ChatId::discord_role(2));
        for bad in ["discord:0", "discord:ada", "slack:1", ""] {
            assert!(matches!(bad.parse::<ChatId>(), Err(Error::Invalid(_))), "{bad}");
        }
    }
}
