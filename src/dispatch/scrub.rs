//! Takes claim keys, and the secrets that we gave to workers, out of workers' text.
//!
//! This stops accidents. A worker that means to leak a secret can encode it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use parking_lot::RwLock;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::secret_values::{is_secret, secrets_in};
use super::settings::Agents;
use crate::model::{REDACTED, redact_keys};
use crate::project::Rules;

/// A larger file, or a folder with more, is data or dependencies and not settings.
const LARGEST_SETTINGS: u64 = 64 * 1024;
const MOST_SETTINGS_FILES: usize = 100;

/// Clones share what they know.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scrubber(Arc<RwLock<Vec<SecretString>>>);

impl Scrubber {
    /// Knows the values of the variables that the agents' settings name.
    pub(crate) fn for_agents(agents: &Agents) -> Self {
        let names = agents
            .values()
            .flat_map(|agent| agent.env.iter().chain(&agent.token_env));
        Self::of(names.filter_map(|name| Some((name.as_str(), std::env::var(name).ok()?))))
    }

    pub(super) fn of<'a>(variables: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let secret = variables
            .into_iter()
            .filter(|(name, value)| is_secret(name, value.trim()));
        let scrubber = Self::default();
        scrubber.learn(secret.map(|(_, value)| value.trim().to_owned()));
        scrubber
    }

    /// Learns the secrets in the files that a board copies. They are read each time, since the operator may change
    /// them.
    pub(super) fn learn_copied(&self, rules: &Rules) {
        let lists = rules.copy.iter().map(|entry| rules.files_to_copy(entry));
        for file in lists.filter(|files| files.len() <= MOST_SETTINGS_FILES).flatten() {
            let file = rules.workspace.clone().unwrap_or_default().join(file);
            if file
                .symlink_metadata()
                .is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SETTINGS)
            {
                self.learn_from(&String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()));
            }
        }
    }

    /// `settings` is the text of a file such as `.env`.
    pub(super) fn learn_from(&self, settings: &str) {
        self.learn(secrets_in(settings));
    }

    fn learn(&self, values: impl IntoIterator<Item = String>) {
        let mut known = self.0.write();
        known.extend(values.into_iter().map(SecretString::from));
        // The longest goes first, since one secret may hold another.
        known.sort_by(|one, other| {
            let (one, other) = (one.expose_secret(), other.expose_secret());
            (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other))
        });
        known.dedup_by(|one, other| one.expose_secret() == other.expose_secret());
    }

    pub(super) fn secrets(&self) -> Vec<SecretString> {
        self.0.read().clone()
    }

    pub(crate) fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0
            .read()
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
    pub(crate) fn scrub_json(&self, value: &mut Value) {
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
