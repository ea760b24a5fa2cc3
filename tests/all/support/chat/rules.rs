//! Reading what the bot sent, and refusing it.

use std::ops::RangeInclusive;

use serde_json::Value;

pub type Verdict<T = ()> = Result<T, Refusal>;

/// An error answer.
pub struct Refusal {
    pub status: u16,
    /// Only Discord has these.
    pub code: u32,
    pub message: String,
    /// Whether a correct bot would never have been given it.
    pub is_bots_fault: bool,
}

impl Refusal {
    pub fn new(status: u16, code: u32, message: &str) -> Self {
        Self {
            status,
            code,
            message: message.to_owned(),
            is_bots_fault: false,
        }
    }

    pub fn broken(rule: &str) -> Self {
        Self {
            is_bots_fault: true,
            ..Self::new(400, 0, rule)
        }
    }
}

pub fn require(holds: bool, rule: &str) -> Verdict {
    holds.then_some(()).ok_or_else(|| Refusal::broken(rule))
}

pub fn within(count: usize, range: RangeInclusive<usize>, what: &str) -> Verdict {
    match range.contains(&count) {
        true => Ok(()),
        false => Err(Refusal::broken(&format!("{what}: {count} is not in {range:?}"))),
    }
}

pub fn sized(value: &Value, range: RangeInclusive<usize>, what: &str) -> Verdict {
    within(text(value).trim().chars().count(), range, what)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
