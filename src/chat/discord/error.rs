//! What stops the bot, each with its fix.

use reqwest::StatusCode;
use serenity::constants::close_codes;

use super::rest::Failure;
use super::socket::Lost;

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
    #[error("the bot is in more servers than Discord allows on one connection. Take it out of some")]
    TooManyServers,
    #[error("Discord no longer accepts the way that this release connects (close code {0}). Upgrade workboard")]
    Outdated(u16),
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

impl Error {
    /// `None` if connecting again may help.
    pub(super) fn from_lost(lost: &Lost) -> Option<Self> {
        match *lost {
            Lost::Closed(close_codes::AUTHENTICATION_FAILED) => Some(Self::BadToken),
            Lost::Closed(close_codes::DISALLOWED_GATEWAY_INTENTS) => Some(Self::MissingIntent),
            Lost::Closed(close_codes::SHARDING_REQUIRED) => Some(Self::TooManyServers),
            Lost::Closed(code @ close_codes::INVALID_SHARD..=close_codes::INVALID_GATEWAY_INTENTS) => {
                Some(Self::Outdated(code))
            }
            _ => None,
        }
    }
}
