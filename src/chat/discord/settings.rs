//! The `[discord]` section of the config, and the bot's token.

use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use super::error::Error;
use super::rest::Rest;

/// The environment variable that holds the bot's token.
pub(crate) const TOKEN_VARIABLE: &str = "DISCORD_TOKEN";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A REST proxy or test server that takes Discord's place.
    api_base: Option<ApiBase>,
    /// Also read `/workboard ...` typed as plain text, which takes a privileged intent.
    pub(super) message_content: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Url")]
struct ApiBase(Url);

impl TryFrom<Url> for ApiBase {
    type Error = &'static str;

    fn try_from(url: Url) -> Result<Self, Self::Error> {
        let is_base = matches!(url.scheme(), "http" | "https") && url.query().is_none() && url.fragment().is_none();
        is_base
            .then_some(Self(url))
            .ok_or("api_base is an http or https address, such as http://127.0.0.1:9000")
    }
}

impl Settings {
    pub(super) fn has_api_base(&self) -> bool {
        self.api_base.is_some()
    }

    pub(super) fn rest(&self, token: &Token) -> Result<Rest, Error> {
        let authorization = HeaderValue::from_str(token.authorization()).map_err(|_| Error::BadToken)?;
        Ok(Rest::new(self.api_base.as_ref().map(|base| &base.0), authorization)?)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Token(SecretString);

impl Token {
    /// Takes a token as people paste it: with spaces or quotes around it, or `Bot ` in front.
    pub(crate) fn from_environment() -> Option<Self> {
        let pasted = std::env::var_os(TOKEN_VARIABLE)?;
        let pasted = pasted.to_string_lossy();
        let token = pasted
            .trim()
            .trim_matches(['"', '\''])
            .trim_start_matches("Bot ")
            .trim();
        (!token.is_empty()).then(|| Self(format!("Bot {token}").into()))
    }

    pub(super) fn authorization(&self) -> &str {
        self.0.expose_secret()
    }
}
