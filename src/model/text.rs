//! Text that has been checked once, on its way in. Lengths count characters.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::error::{Error, Result};
use super::parse::parsed;
use super::redact::redact_keys;
use super::shortening::shorten;

pub(crate) type Title = Text<180>;
pub(crate) type Notes = Text<4000>;
/// A comment, a summary or a reason.
pub(crate) type Note = Text<2000>;
/// Another system's name for something: an agent, a session, a run, a task.
pub(crate) type Name = Text<1000>;
pub(crate) type Labels = Words<40, 12>;

/// Trimmed, not blank, at most `MAX` characters, and free of claim keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Text<const MAX: usize>(String);

impl<const MAX: usize> Text<MAX> {
    /// For text that a program wrote, which is better cut than refused. `None` if it is blank.
    pub fn cut(text: &str) -> Option<Self> {
        let text = redact_keys(text.trim());
        (!text.is_empty()).then(|| Self(shorten(&text, MAX).into_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<const MAX: usize> FromStr for Text<MAX> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Error::invalid("must not be blank"));
        }
        if text.len() > MAX && text.chars().count() > MAX {
            return Err(Error::invalid(format!(
                "takes at most {MAX} characters, not {}",
                text.chars().count()
            )));
        }
        Ok(Self(redact_keys(text).into_owned()))
    }
}

impl<const MAX: usize> Deref for Text<MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const MAX: usize> From<Text<MAX>> for String {
    fn from(text: Text<MAX>) -> Self {
        text.0
    }
}

impl<const MAX: usize> fmt::Display for Text<MAX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl<'de, const MAX: usize> Deserialize<'de> for Text<MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

impl<const MAX: usize> JsonSchema for Text<MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Text{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "maxLength": MAX })
    }
}

/// At most `COUNT` distinct texts of at most `LENGTH` characters, given as an array or with commas between.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words<const LENGTH: usize, const COUNT: usize>(Vec<String>);

impl<const LENGTH: usize, const COUNT: usize> Words<LENGTH, COUNT> {
    pub fn new<'a>(given: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut words = Vec::new();
        for word in given.into_iter().filter(|word| !word.trim().is_empty()) {
            let word = String::from(
                word.parse::<Text<LENGTH>>()
                    .map_err(|error| error.in_field("each entry"))?,
            );
            if words.contains(&word) {
                continue;
            }
            if words.len() == COUNT {
                return Err(Error::invalid(format!("takes at most {COUNT} entries")));
            }
            words.push(word);
        }
        Ok(Self(words))
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0
    }
}

impl<const LENGTH: usize, const COUNT: usize> FromStr for Words<LENGTH, COUNT> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text.split(','))
    }
}

impl<'de, const LENGTH: usize, const COUNT: usize> Deserialize<'de> for Words<LENGTH, COUNT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse(),
            Value::Array(items) if items.iter().all(Value::is_string) => {
                Self::new(items.iter().flat_map(Value::as_str))
            }
            _ => Err(Error::invalid("takes an array of strings, or one string with commas")),
        }
        .map_err(D::Error::custom)
    }
}

impl<const LENGTH: usize, const COUNT: usize> JsonSchema for Words<LENGTH, COUNT> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Words{LENGTH}x{COUNT}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "array", "maxItems": COUNT, "items": { "type": "string", "maxLength": LENGTH } })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_count_characters_after_trimming() {
        assert_eq!(" 🚀🚀🚀 ".parse::<Text<3>>().unwrap().as_str(), "🚀🚀🚀");
        assert_eq!(
            "🚀🚀🚀🚀".parse::<Text<3>>().unwrap_err().to_string(),
            "takes at most 3 characters, not 4"
        );
        assert_eq!(
            "\u{a0}\n".parse::<Text<3>>().unwrap_err().to_string(),
            "must not be blank"
        );
    }

    #[test]
    fn words_drop_blanks_and_repeats_but_never_the_overflow() {
        assert_eq!(" a, b,,a".parse::<Words<1, 2>>().unwrap().into_vec(), ["a", "b"]);
        assert_eq!(
            "a,b,c".parse::<Words<1, 2>>().unwrap_err().to_string(),
            "takes at most 2 entries"
        );
    }
}
