//! Reading parsed JSON or TOML into our types, with errors that say where and use no Rust names.
//!
//! serde_json's own reader does neither, and it takes a list where an object belongs. With serde_path_to_error on top,
//! each type was also compiled four times over.

use std::fmt::{self, Display};

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, Expected, MapAccess, SeqAccess, Unexpected,
    Visitor,
};
use serde::forward_to_deserialize_any;
use serde_json::{Value, map};

pub(crate) fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Misread> {
    T::deserialize(Node::Value(value))
}

/// Why a value was refused. It prints without its path.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.problem)]
pub(crate) struct Misread(Box<Fault>);

#[derive(Debug)]
struct Fault {
    problem: String,
    /// From the root down.
    steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

impl Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(out),
            Self::Index(index) => index.fmt(out),
        }
    }
}

impl Misread {
    pub(crate) fn steps(&self) -> &[Step] {
        &self.0.steps
    }

    /// As in `channels[2].id`. It is empty for the root.
    pub(crate) fn path(&self) -> String {
        let written = |(depth, step): (usize, &Step)| match step {
            Step::Index(index) => format!("[{index}]"),
            Step::Key(key) if depth == 0 => key.clone(),
            Step::Key(key) => format!(".{key}"),
        };
        self.steps().iter().enumerate().map(written).collect()
    }

    fn new(problem: String) -> Self {
        let steps = Vec::new();
        Self(Box::new(Fault { problem, steps }))
    }

    fn under_key(mut self, key: &str) -> Self {
        self.0.steps.insert(0, Step::Key(key.into()));
        self
    }

    fn under_index(mut self, index: usize) -> Self {
        self.0.steps.insert(0, Step::Index(index));
        self
    }
}

impl de::Error for Misread {
    fn custom<T: Display>(problem: T) -> Self {
        Self::new(problem.to_string())
    }

    fn invalid_type(found: Unexpected, wanted: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(value) => value.to_string(),
            Unexpected::Unsigned(number) => number.to_string(),
            Unexpected::Signed(number) => number.to_string(),
            Unexpected::Float(number) => format!("{number:?}"),
            Unexpected::Str(text) => format!("the text {text:?}"),
            Unexpected::Unit => "null".into(),
            Unexpected::Seq => "a list".into(),
            Unexpected::Map => FIELDS.into(),
            other => other.to_string(),
        };
        Self::new(format!("takes {}, not {found}", in_plain_words(&wanted.to_string())))
    }

    fn invalid_value(found: Unexpected, wanted: &dyn Expected) -> Self {
        Self::invalid_type(found, wanted)
    }
}

/// JSON calls this an object, and TOML a table.
pub(crate) const FIELDS: &str = "a set of named fields";

/// `wanted` is how a type describes itself to serde.
fn in_plain_words(wanted: &str) -> String {
    let least = usize::from(wanted.starts_with("a nonzero "));
    match wanted.trim_start_matches("a nonzero ") {
        "u8" => format!("a whole number from {least} to {}", u8::MAX),
        "u16" => format!("a whole number from {least} to {}", u16::MAX),
        "u32" => format!("a whole number from {least} to {}", u32::MAX),
        "u64" | "usize" => format!("a whole number from {least} up"),
        "i32" | "i64" => "a whole number".into(),
        "f64" => "a number".into(),
        "a boolean" => "true or false".into(),
        "a string" | "path string" => "text".into(),
        "a sequence" => "a list".into(),
        "a map" => FIELDS.into(),
        name if name.starts_with("struct ") => FIELDS.into(),
        name if name.starts_with("enum ") => "a name".into(),
        _ => wanted.into(),
    }
}

#[derive(Clone, Copy)]
enum Node<'a> {
    Key(&'a str),
    Value(&'a Value),
}

impl<'a> Node<'a> {
    fn text(self) -> Option<&'a str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Value(value) => value.as_str(),
        }
    }

    fn refuse(self, wanted: &dyn Expected) -> Misread {
        let found = match self {
            Self::Key(text) => Unexpected::Str(text),
            Self::Value(Value::String(text)) => Unexpected::Str(text),
            Self::Value(Value::Null) => Unexpected::Unit,
            Self::Value(Value::Bool(value)) => Unexpected::Bool(*value),
            Self::Value(Value::Number(number)) => Unexpected::Other(&number.to_string()),
            Self::Value(Value::Array(_)) => Unexpected::Seq,
            Self::Value(Value::Object(_)) => Unexpected::Map,
        };
        Misread::invalid_type(found, wanted)
    }
}

impl<'a> Deserializer<'a> for Node<'a> {
    type Error = Misread;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self {
            Self::Key(_) | Self::Value(Value::String(_)) => self.deserialize_str(visitor),
            Self::Value(Value::Null) => visitor.visit_unit(),
            Self::Value(Value::Bool(value)) => visitor.visit_bool(*value),
            Self::Value(Value::Number(number)) => match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(negative)) => visitor.visit_i64(negative),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Self::Value(Value::Array(_)) => self.deserialize_seq(visitor),
            Self::Value(Value::Object(_)) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.text() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => Err(self.refuse(&visitor)),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        self.deserialize_str(visitor)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        let Self::Value(Value::Array(items)) = self else {
            return Err(self.refuse(&visitor));
        };
        let mut list = Items { items, next: 0 };
        let read = visitor.visit_seq(&mut list)?;
        if list.next < items.len() {
            return Err(Misread::invalid_length(items.len(), &"fewer items"));
        }
        Ok(read)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self {
            Self::Value(Value::Object(fields)) => visitor.visit_map(Fields::of(fields)),
            _ => Err(self.refuse(&visitor)),
        }
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misread> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misread> {
        match (self.text(), self) {
            (Some(name), _) => visitor.visit_enum(StrDeserializer::new(name)),
            (_, Self::Value(Value::Object(fields))) if fields.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Fields::of(fields)))
            }
            _ => Err(self.refuse(&visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self {
            Self::Value(Value::Null) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Misread> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misread> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct
    }
}

struct Items<'a> {
    items: &'a [Value],
    next: usize,
}

impl<'a> SeqAccess<'a> for Items<'a> {
    type Error = Misread;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misread> {
        let index = self.next;
        let Some(item) = self.items.get(index) else {
            return Ok(None);
        };
        self.next += 1;
        let read = seed.deserialize(Node::Value(item));
        read.map(Some).map_err(|error| error.under_index(index))
    }
}

struct Fields<'a> {
    rest: map::Iter<'a>,
    current: (&'a str, &'a Value),
}

impl<'a> Fields<'a> {
    fn of(fields: &'a map::Map<String, Value>) -> Self {
        Self {
            rest: fields.iter(),
            current: ("", &Value::Null),
        }
    }
}

impl<'a> MapAccess<'a> for Fields<'a> {
    type Error = Misread;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misread> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.current = (key, value);
        let read = seed.deserialize(Node::Key(key));
        read.map(Some).map_err(|error| error.under_key(key))
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Misread> {
        let (key, value) = self.current;
        let read = seed.deserialize(Node::Value(value));
        read.map_err(|error| error.under_key(key))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::num::NonZeroU16;

    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default, deny_unknown_fields)]
    struct Shelf {
        count: Option<NonZeroU16>,
        open: bool,
        size: (i64, f64),
        marks: BTreeMap<Label, Mark>,
        inner: Vec<Shelf>,
        rest: Value,
    }

    #[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
    struct Label(String);

    #[derive(Debug, Deserialize, PartialEq)]
    enum Mark {
        Plain,
        Price(u32),
        Moved { to: String },
    }

    #[test]
    fn it_reads_what_serde_json_reads() {
        let given = json!({
            "count": 3, "open": true, "size": [-2, 1], "inner": [{ "count": null }], "rest": { "a": [0.5, null, "b"] },
            "marks": { "a": "Plain", "b": { "Price": 7 }, "c": { "Moved": { "to": "top" } } },
        });
        assert_eq!(read::<Shelf>(&given).unwrap(), Shelf::deserialize(&given).unwrap());
    }

    #[test]
    fn a_refusal_says_where_and_what_belongs_there() {
        for (given, said) in [
            (
                json!({ "count": 0 }),
                "count: takes a whole number from 1 to 65535, not 0",
            ),
            (
                json!({ "open": "yes" }),
                "open: takes true or false, not the text \"yes\"",
            ),
            (json!({ "size": [1.0, 2] }), "size[0]: takes a whole number, not 1.0"),
            (
                json!({ "size": [1, 2, 3] }),
                "size: invalid length 3, expected fewer items",
            ),
            (json!({ "marks": { "a": 1 } }), "marks.a: takes a name, not 1"),
            (
                json!({ "inner": [{}, { "inner": 4 }] }),
                "inner[1].inner: takes a list, not 4",
            ),
            (
                json!({ "inner": [[3, true]] }),
                "inner[0]: takes a set of named fields, not a list",
            ),
        ] {
            let error = read::<Shelf>(&given).unwrap_err();
            assert_eq!(format!("{}: {error}", error.path()), said);
        }
    }
}
