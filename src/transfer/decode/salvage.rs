//! Reading a record in which some values are not what the model takes.
//!
//! The model's types say what is valid, and nothing is restated here. A value that one refuses is tried in other
//! spellings, then shorter, and last left out. Only a record that cannot do without it fails.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::keys::keys_of;
use crate::model::input::MAX_WHOLE;
use crate::model::{Error, Result, shorten, tree};
use crate::transfer::report::Skip;

/// Each repair parses the record again, so their number is limited.
const MOST_REPAIRS: usize = 64;

/// What was changed or left out of one record.
#[derive(Default)]
pub(super) struct Repairs(Vec<(Skip, String)>);

impl IntoIterator for Repairs {
    type Item = (Skip, String);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// A value that was refused.
struct RefusedValue {
    /// A JSON pointer to it.
    at: String,
    problem: String,
}

impl Repairs {
    pub(super) fn note(&mut self, why: Skip, what: impl Display) {
        self.0.push((why, what.to_string()));
    }

    pub(super) fn read<T: DeserializeOwned>(&mut self, record: &mut Value) -> Result<T> {
        if !record.is_object() {
            return Err(Error::invalid("should be a JSON object"));
        }
        self.note_unknown_keys::<T>(record);
        let mut left_out: Option<RefusedValue> = None;
        for _ in 0..MOST_REPAIRS {
            let mut fault = match attempt(record) {
                Ok(repaired) => return Ok(repaired),
                Err(fault) => fault,
            };
            // If removing a value made its parent invalid, report what was wrong with that value.
            if let Some(cause) = left_out.take().filter(|cause| parent(&cause.at) == fault.at) {
                self.0.pop();
                fault.problem = cause.problem;
            }
            if fault.at.is_empty() {
                return Err(Error::invalid(fault.problem));
            }
            if !self.mend(record, &fault.at, |it| attempt::<T>(it).err())
                && remove(record, &fault.at).is_some_and(|value| !is_blank(&value))
            {
                self.note(Skip::BadValue, &fault.problem);
                left_out = Some(fault);
            }
        }
        Err(Error::invalid(format!(
            "more than {MOST_REPAIRS} of its values are not valid"
        )))
    }

    /// As [`Self::read`], for a part that its record can do without.
    pub(super) fn read_part<T: DeserializeOwned>(&mut self, part: &mut Value, name: impl Display) -> Option<T> {
        let mut own = Self::default();
        let outcome = own.read(part);
        match &outcome {
            Ok(_) => own
                .into_iter()
                .for_each(|(why, what)| self.note(why, format_args!("{name}: {what}"))),
            Err(problem) => self.note(Skip::BadValue, format_args!("{name}: {problem}")),
        }
        outcome.ok()
    }

    pub(super) fn note_unknown_keys<T: DeserializeOwned>(&mut self, record: &Value) {
        let known = keys_of::<T>();
        for key in record
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .filter(|key| !known.contains(&key.as_str()))
        {
            self.note(Skip::Unknown, format_args!("the key \"{key}\""));
        }
    }

    /// Tries other spellings and shorter forms of the value at `at`. If none is accepted, restores it and returns
    /// false.
    fn mend(&mut self, record: &mut Value, at: &str, fault_in: fn(&Value) -> Option<RefusedValue>) -> bool {
        let Some(original) = record.pointer(at).cloned() else {
            return false;
        };
        let mut takes = |candidate: Value| {
            if let Some(slot) = record.pointer_mut(at) {
                *slot = candidate;
            }
            fault_in(record).is_none_or(|fault| fault.at != at)
        };
        if spellings(&original).into_iter().any(&mut takes) {
            return true;
        }
        if let Some(text) = original
            .as_str()
            .filter(|text| !text.trim().is_empty() && takes(shorten(text, 1).into()))
        {
            let length = text.chars().count();
            let (mut fits, mut too_long) = (1, length);
            while fits + 1 < too_long {
                let middle = fits.midpoint(too_long);
                *(if takes(shorten(text, middle).into()) {
                    &mut fits
                } else {
                    &mut too_long
                }) = middle;
            }
            self.note(
                Skip::Adjusted,
                format_args!("{} was cut from {length} characters to {fits}", dotted(at)),
            );
            return takes(shorten(text, fits).into());
        }
        takes(original)
    }
}

/// Brings every time within what a JavaScript client can hold, so that no arithmetic on one overflows.
pub(super) fn clamp_times(value: &mut Value, repairs: &mut Repairs) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| clamp_times(item, repairs)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match field.as_f64() {
                    Some(time)
                        if !(0.0..=MAX_WHOLE as f64).contains(&time) && (name.ends_with("At") || name == "at") =>
                    {
                        repairs.note(Skip::Adjusted, format_args!("{name} was {field}, which is not a time"));
                        *field = (time as i64).clamp(0, MAX_WHOLE).into();
                    }
                    _ => clamp_times(field, repairs),
                }
            }
        }
        _ => {}
    }
}

fn attempt<T: DeserializeOwned>(record: &Value) -> Result<T, RefusedValue> {
    Ok(tree::read(record)?)
}

impl From<tree::Misread> for RefusedValue {
    fn from(error: tree::Misread) -> Self {
        let at: String = error.steps().iter().map(|step| format!("/{step}")).collect();
        let problem = shorten(&error.to_string(), 200).into_owned();
        Self {
            problem: if at.is_empty() {
                problem
            } else {
                format!("{}: {problem}", dotted(&at))
            },
            at,
        }
    }
}

/// What the same value looks like when another program has saved it.
fn spellings(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(number) => number
            .as_f64()
            .map(|number| Value::from(number as i64))
            .into_iter()
            .chain([number.to_string().into()])
            .collect(),
        Value::String(text) => {
            let number = text
                .trim()
                .parse::<i64>()
                .ok()
                .filter(|number| (0..=MAX_WHOLE).contains(number));
            number
                .map(Value::from)
                .into_iter()
                .chain([text.trim().to_lowercase().into()])
                .collect()
        }
        _ => Vec::new(),
    }
}

fn remove(record: &mut Value, at: &str) -> Option<Value> {
    let (around, step) = at.rsplit_once('/')?;
    match record.pointer_mut(around)? {
        Value::Object(fields) => fields.remove(step),
        Value::Array(items) => step
            .parse()
            .ok()
            .filter(|&index| index < items.len())
            .map(|index| items.remove(index)),
        _ => None,
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn parent(at: &str) -> &str {
    at.rsplit_once('/').map_or("", |(around, _)| around)
}

fn dotted(at: &str) -> String {
    at.trim_start_matches('/').replace('/', ".")
}
