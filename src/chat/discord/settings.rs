//! The `[discord]` section of the config, and the bot's token.

use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::error::Error;
use super::rest::Rest;
use crate::chat::http::{ApiBase, secret_in};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    api_base: Option<ApiBase>,
    /// Also read `/workboard ...` typed as plain text, which takes a privileged intent.
    pub(super) message_content: bool,
}

impl Settings {
    pub(super) fn has_api_base(&self) -> bool {
        self.api_base.is_some()
    }

    pub(super) fn rest(&self, token: &Token) -> Result<Rest, Error> {
        let authorization = HeaderValue::from_str(token.authorization()).map_err(|_| Error::BadToken)?;
        Ok(Rest::new(self.api_base.as_ref(), authorization)?)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Token(SecretString);

impl Token {
    /// People paste it with `Bot ` in front, or without.
    pub(super) fn from_environment() -> Result<Self, Error> {
        let pasted = secret_in("DISCORD_TOKEN").ok_or(Error::BadToken)?;
        Ok(Self(
            format!("Bot {}", pasted.expose_secret().trim_start_matches("Bot ").trim()).into(),
        ))
    }

    pub(super) fn authorization(&self) -> &str {
        self.0.expose_secret()
    }
}
