//! Identifiers, typed by what they identify.

use std::fmt;
use std::str::FromStr;

use ring::digest::{SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Deserializer, Serialize};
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

pub(super) use string_id;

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
}
