//! What stops the bot, each with its fix.

use reqwest::StatusCode;
use serenity::gateway::GatewayError;

use super::rest::Failure;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(
        "Discord does not accept the token in DISCORD_TOKEN. At https://discord.com/developers/applications open \
         the application's Bot page, press Reset Token and use that; the client secret and public key are not it"
    )]
    BadToken,
    #[error(
        "discord.message_content is on, but the application does not have that intent. At \
         https://discord.com/developers/applications turn on Message Content Intent on the Bot page, or set \
         message_content = false: slash commands, mentions and DMs work without it"
    )]
    MissingIntent,
    #[error("the connection to Discord failed: {0}")]
    Connection(GatewayError),
    #[error(transparent)]
    Request(Failure),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        if failure.has_status(StatusCode::UNAUTHORIZED) {
            Self::BadToken
        } else {
            Self::Request(failure)
        }
    }
}

impl From<GatewayError> for Error {
    fn from(error: GatewayError) -> Self {
        match error {
            GatewayError::InvalidAuthentication => Self::BadToken,
            GatewayError::DisallowedGatewayIntents => Self::MissingIntent,
            other => Self::Connection(other),
        }
    }
}
