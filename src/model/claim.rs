//! A claim on a card, and the key that proves it. The key is no part of the card and only its hash is stored.

use std::fmt;
use std::str::FromStr;

use ring::digest::{SHA256, digest};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_with::skip_serializing_none;

use super::error::{Error, Result};
use super::ids::new_secret;
use super::input::inline_schema;
use super::parse::parsed;
use super::redact::{KEY_BYTES, KEY_PREFIX, REDACTED, hex_run};
use super::time::Millis;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub owner_id: String,
    #[serde(default)]
    pub token: Redacted,
    pub claimed_at: Millis,
    pub last_heartbeat_at: Millis,
    pub expires_at: Option<Millis>,
    /// Our dispatcher launched the worker, and so enforces its run-time limit itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub supervised: bool,
}

impl Claim {
    pub fn is_live(&self, now: Millis) -> bool {
        self.expiry().is_none_or(|expiry| now < expiry)
    }

    /// A supervised claim ends with its worker, which we watch, and never because the clock jumped or the host slept.
    pub fn expiry(&self) -> Option<Millis> {
        self.expires_at.filter(|_| !self.supervised)
    }

    /// Extends the claim by the lifetime it was made with.
    pub fn renew(&mut self, now: Millis) {
        let beat = now.max(self.last_heartbeat_at + 1);
        self.expires_at = self
            .expires_at
            .map(|expiry| beat.saturating_add(expiry - self.last_heartbeat_at));
        self.last_heartbeat_at = beat;
    }
}

/// Stands where clients expect a token. It writes `[redacted]`, and forgets whatever it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Redacted;

impl Serialize for Redacted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(REDACTED)
    }
}

impl<'de> Deserialize<'de> for Redacted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self)
    }
}

/// A secret: it neither prints nor serialises.
#[derive(Clone)]
pub struct ClaimKey(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyHash(pub [u8; 32]);

impl ClaimKey {
    pub fn generate() -> Result<Self> {
        Ok(Self(format!("{KEY_PREFIX}{}", new_secret::<KEY_BYTES>()?)))
    }

    /// Whether `text` has the shape of a key that we generate.
    pub fn resembles(text: &str) -> bool {
        text.strip_prefix(KEY_PREFIX)
            .is_some_and(|rest| rest.len() == 2 * KEY_BYTES && hex_run(rest) == rest.len())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> KeyHash {
        let hash = digest(&SHA256, self.0.as_bytes());
        KeyHash(std::array::from_fn(|index| hash.as_ref()[index]))
    }
}

impl FromStr for ClaimKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        // OpenClaw masks whatever it takes for a token in a transcript, and its model may then send the mask.
        if text == REDACTED || text == "***" || text.contains('…') {
            return Err(Error::invalid(
                "this is a masked copy of the claim key: pass the whole key, as first given",
            ));
        }
        if text.is_empty() || text.chars().count() > 160 {
            return Err(Error::invalid("a claim key has 1 to 160 characters"));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Debug for ClaimKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

impl<'de> Deserialize<'de> for ClaimKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

inline_schema!(ClaimKey, { "type": "string" });

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::redact::redact_keys;

    #[test]
    fn keys_are_taken_out_of_text_and_never_print() {
        let key = ClaimKey::generate().unwrap();
        assert!(ClaimKey::resembles(key.expose()));
        let text = format!("my key is {0}, again {0}; wbk_cafe is a word", key.expose());
        assert_eq!(
            redact_keys(&text),
            "my key is [redacted], again [redacted]; wbk_cafe is a word"
        );
        assert_eq!(format!("{key:?}"), REDACTED);
    }
}
