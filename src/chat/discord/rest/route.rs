//! The parts of Discord's REST API that we call.
//!
//! serenity has such a list, but only together with a second TLS and WebSocket stack.

use serenity::all::{ApplicationId, ChannelId, GuildId, InteractionId, MessageId, UserId};

/// A `&str` is an interaction's token.
#[derive(Clone, Copy)]
pub(crate) enum Route<'a> {
    Application,
    Bot,
    Callback(InteractionId, &'a str),
    Channel(ChannelId),
    Commands(ApplicationId),
    DirectChannels,
    FollowUp(ApplicationId, &'a str),
    Gateway,
    Guild(GuildId),
    Member(GuildId, UserId),
    Message(ChannelId, MessageId),
    Messages(ChannelId),
    Original(ApplicationId, &'a str),
    Pin(ChannelId, MessageId),
    Threads(ChannelId),
}

impl Route<'_> {
    pub(super) fn path(self) -> String {
        match self {
            Self::Application => "/oauth2/applications/@me".to_owned(),
            Self::Bot => "/users/@me".to_owned(),
            Self::Callback(interaction, token) => format!("/interactions/{interaction}/{token}/callback"),
            Self::Channel(channel) => format!("/channels/{channel}"),
            Self::Commands(application) => format!("/applications/{application}/commands"),
            Self::DirectChannels => "/users/@me/channels".to_owned(),
            Self::FollowUp(application, token) => format!("/webhooks/{application}/{token}"),
            Self::Gateway => "/gateway/bot".to_owned(),
            Self::Guild(guild) => format!("/guilds/{guild}"),
            Self::Member(guild, user) => format!("/guilds/{guild}/members/{user}"),
            Self::Message(channel, message) => format!("/channels/{channel}/messages/{message}"),
            Self::Messages(channel) => format!("/channels/{channel}/messages"),
            Self::Original(application, token) => format!("/webhooks/{application}/{token}/messages/@original"),
            Self::Pin(channel, message) => format!("/channels/{channel}/messages/pins/{message}"),
            Self::Threads(channel) => format!("/channels/{channel}/threads"),
        }
    }

    /// The name of its rate limit. Discord counts per channel or guild, whichever message or member is meant.
    ///
    /// `None` on an interaction's routes. They use the interaction's token, are outside the global limit,
    /// and each is used too few times to need a bucket.
    pub(super) fn bucket(self) -> Option<String> {
        Some(match self {
            Self::Callback(..) | Self::FollowUp(..) | Self::Original(..) => return None,
            Self::Member(guild, _) => format!("members of {guild}"),
            Self::Message(channel, _) | Self::Pin(channel, _) => format!("messages of {channel}"),
            route => route.path(),
        })
    }
}
