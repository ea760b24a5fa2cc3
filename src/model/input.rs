//! Reading parameters from JSON, with errors that name the field and what it takes.

use std::cell::Cell;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::error::{Error, Result};
use super::shortening::shorten;
use super::text::{Name, Text};
use super::tree::{self, Misread};

/// The largest integer that a JavaScript client holds exactly.
pub const MAX_WHOLE: i64 = (1 << 53) - 1;

/// Reads one parameter type out of a request's parameters. Keys that it does not know are ignored.
pub fn params<T: DeserializeOwned>(value: &Value) -> Result<T> {
    Ok(tree::read(value)?)
}

impl From<Misread> for Error {
    fn from(error: Misread) -> Self {
        let problem = Self::invalid(shorten(&error.to_string(), 300));
        match error.steps() {
            [] => problem,
            _ => problem.in_field(&error.path()),
        }
    }
}

thread_local! {
    /// Serde has no way to pass a setting down to a field's reader, so [`strictly`] leaves it here.
    static IS_STRICT: Cell<bool> = const { Cell::new(false) };
}

/// Runs `read` with the lenient readers below refusing what they would ignore, so that an import can report it.
pub(crate) fn strictly<T>(read: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_STRICT.set(self.0);
        }
    }

    let _restore = Restore(IS_STRICT.replace(true));
    read()
}

/// Reads a string or `null`, and ignores any other value. Every lenient reader goes through here.
fn string_or_ignored<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Patch<T>, D::Error> {
    match Value::deserialize(deserializer)? {
        value @ (Value::Null | Value::String(_)) => Patch::from_value(value),
        other if IS_STRICT.get() => Err(D::Error::custom(format_args!("should be text, but is {other}"))),
        _ => Ok(Patch::Keep),
    }
}

/// Gives a type a schema that is written in place, since not every model provider follows `$ref`.
macro_rules! inline_schema {
    ($name:ty, $schema:tt) => {
        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

pub(crate) use inline_schema;

/// An optional text. Clients count on anything blank, or not a string, meaning "not given".
pub fn text<'de, D: Deserializer<'de>, const MAX: usize>(deserializer: D) -> Result<Option<Text<MAX>>, D::Error> {
    text_patch(deserializer).map(Patch::into_option)
}

/// A text that `null` or a blank clears. What is not a string leaves it alone.
pub fn text_patch<'de, D: Deserializer<'de>, const MAX: usize>(deserializer: D) -> Result<Patch<Text<MAX>>, D::Error> {
    string_or_ignored(deserializer)
}

/// An optional value, where `null` and a blank mean "not given" and anything else must be right.
pub fn optional<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<T>, D::Error> {
    Patch::deserialize(deserializer).map(Patch::into_option)
}

/// An optional id or key. As with [`text`], what is not a string means "not given".
pub fn word<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<T>, D::Error> {
    string_or_ignored(deserializer).map(Patch::into_option)
}

/// A value that may be left out, but may not be `null`.
pub fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A time, which 0 clears just as `null` does.
pub fn time_patch<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Patch<Whole<0>>, D::Error> {
    Ok(match Patch::deserialize(deserializer)? {
        Patch::Set(Whole::<0>(0)) => Patch::Clear,
        patch => patch,
    })
}

/// An optional `Name`, for a record that holds it as a plain string.
pub fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(text(deserializer)?.map(|name: Name| name.into()))
}

/// As [`optional`], for a value with a default.
pub fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(deserializer: D) -> Result<T, D::Error> {
    optional(deserializer).map(Option::unwrap_or_default)
}

/// A change to an optional field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Patch<T> {
    #[default]
    Keep,
    Clear,
    Set(T),
}

impl<T> Patch<T> {
    pub fn into_option(self) -> Option<T> {
        match self {
            Self::Set(value) => Some(value),
            Self::Keep | Self::Clear => None,
        }
    }

    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }

    pub fn apply<F: From<T>>(&self, field: &mut Option<F>)
    where
        T: Clone,
    {
        if !self.is_keep() {
            *field = self.clone().into_option().map(F::from);
        }
    }
}

impl<T: DeserializeOwned> Patch<T> {
    fn from_value<E: de::Error>(value: Value) -> Result<Self, E> {
        match value {
            Value::Null => Ok(Self::Clear),
            Value::String(text) if text.trim().is_empty() => Ok(Self::Clear),
            value => params(&value).map(Self::Set).map_err(E::custom),
        }
    }
}

impl<T> From<Option<T>> for Patch<T> {
    /// Sets what is given, and keeps what is not.
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Keep, Self::Set)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_value(Value::deserialize(deserializer)?)
    }
}

impl<T: JsonSchema> JsonSchema for Patch<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("Patch{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// A number, rounded down and raised to at least `MIN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Whole<const MIN: i64>(i64);

impl<const MIN: i64> Whole<MIN> {
    pub fn new(number: i64) -> Self {
        Self(number.clamp(MIN, MAX_WHOLE))
    }

    pub fn get(self) -> i64 {
        self.0
    }
}

impl<const MIN: i64> From<Whole<MIN>> for i64 {
    fn from(number: Whole<MIN>) -> Self {
        number.0
    }
}

impl<'de, const MIN: i64> Deserialize<'de> for Whole<MIN> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = Value::deserialize(deserializer)?
            .as_f64()
            .ok_or_else(|| D::Error::custom("takes a number"))?;
        Ok(Self::new(number.floor() as i64))
    }
}

inline_schema!(Whole<0>, { "type": "integer", "minimum": 0 });
inline_schema!(Whole<1>, { "type": "integer", "minimum": 1 });
