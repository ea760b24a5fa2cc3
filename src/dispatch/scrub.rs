//! Takes claim keys, and the secrets that we gave to workers, out of workers' text.
//!
//! This stops accidents. A worker that means to leak a secret can encode it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::settings::Agents;
use crate::model::{REDACTED, redact_keys};

/// Parts of a variable's name that mark its value as a secret.
const SECRET_NAMES: &[&str] = &["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH"];
/// Replacing anything shorter would garble ordinary words and numbers.
const SHORTEST_SECRET: usize = 6;
/// From this length a value counts as a secret whatever its name, unless it is a path or an API's address.
const LONG_VALUE: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Scrubber(Arc<[SecretString]>);

impl Scrubber {
    /// Knows the values of the variables that the agents' settings name.
    pub fn for_agents(agents: &Agents) -> Self {
        let names = agents
            .values()
            .flat_map(|agent| agent.env.iter().chain(&agent.token_env));
        Self::of(names.filter_map(|name| Some((name.as_str(), std::env::var(name).ok()?))))
    }

    pub(super) fn of<'a>(variables: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let secret = variables
            .into_iter()
            .filter(|(name, value)| is_secret(name, value.trim()));
        let mut values: Vec<_> = secret.map(|(_, value)| value.trim().to_owned()).collect();
        // One secret may hold another.
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values.into_iter().map(SecretString::from).collect())
    }

    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0
            .iter()
            .map(ExposeSecret::expose_secret)
            .fold(redact_keys(text), |text, secret| {
                if text.contains(secret) {
                    text.replace(secret, REDACTED).into()
                } else {
                    text
                }
            })
    }

    /// Scrubs every string in `value`.
    pub fn scrub_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(clean) = self.scrub(text) {
                    *text = clean;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.scrub_json(field)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    if SECRET_NAMES.iter().any(|part| name.contains(part)) {
        value.len() >= SHORTEST_SECRET
    } else {
        // Whoever is asked to allow a command must be able to see where it connects.
        let is_address = name.ends_with("BASE_URL") && !value.contains(['@', '?']);
        value.len() >= LONG_VALUE && !value.starts_with('/') && !is_address
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ClaimKey;

    #[test]
    fn secrets_go_and_ordinary_settings_stay() {
        let variables = [
            ("api_key", "hunter2\n"),
            ("DSN", "pg://u:hunter2@db"),
            ("NODE_ENV", "production"),
        ];
        let scrubber = Scrubber::of(variables.map(|(name, value)| (name, value.to_owned())));
        let text = format!(
            "production: hunter2, pg://u:hunter2@db, {}",
            ClaimKey::generate().unwrap().expose()
        );
        assert!(
            !is_secret("ANTHROPIC_BASE_URL", "https://proxy.example") && is_secret("BASE_URL", "https://u:p@example")
        );
        let mut said = serde_json::json!({ "proof": [{ "note": text }] });
        scrubber.scrub_json(&mut said);
        assert_eq!(
            said["proof"][0]["note"],
            "production: [redacted], [redacted], [redacted]"
        );
    }
}
