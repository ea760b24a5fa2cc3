//! Posting in channels and DMs, and finding out where a channel is.

use serde::Deserialize;
use serde_json::json;
use serenity::all::{ChannelId, ChannelType, GuildChannel, MessageId, PartialGuild, Permissions, RoleId, UserId};
use serenity::http::Route;

use super::lenient;
use super::recent::Recent;
use super::render::Payload;
use super::rest::{Call, Failure, Rest};

pub(super) struct Channels {
    pub rest: Rest,
    /// A thread never moves and a DM channel never changes, so neither can go stale.
    homes: Recent<ChannelId, ChannelId>,
    dms: Recent<UserId, ChannelId>,
}

#[derive(Deserialize)]
pub(super) struct Created<Id> {
    pub id: Id,
}

impl Channels {
    pub(super) fn new(rest: Rest) -> Self {
        Self {
            rest,
            homes: Recent::default(),
            dms: Recent::default(),
        }
    }

    pub(super) async fn post(&self, channel_id: ChannelId, payload: &Payload) -> Result<MessageId, Failure> {
        let call = Call::post(Route::ChannelMessages { channel_id }, payload)?.with_files(payload.files());
        Ok(self.rest.fetch::<Created<_>>(call).await?.id)
    }

    pub(super) async fn dm_with(&self, user: UserId) -> Result<ChannelId, Failure> {
        if let Some(channel) = self.dms.get(user) {
            return Ok(channel);
        }
        let call = Call::post(Route::UserMeDmChannels, &json!({ "recipient_id": user }))?;
        let channel = self.rest.fetch::<Created<_>>(call).await?.id;
        self.dms.insert(user, channel);
        Ok(channel)
    }

    /// The channel that a server's channel counts as: a thread's parent, or else itself.
    pub(super) async fn home_of(&self, channel_id: ChannelId) -> Result<ChannelId, Failure> {
        if let Some(home) = self.homes.get(channel_id) {
            return Ok(home);
        }
        let channel = self.channel(channel_id).await?;
        let home = home(channel_id, channel.kind, channel.parent_id);
        self.homes.insert(channel_id, home);
        Ok(home)
    }

    /// `user` with the roles that they have now.
    pub(super) async fn membership(&self, channel_id: ChannelId, user_id: UserId) -> Result<Membership, Failure> {
        let channel = self.channel(channel_id).await?;
        let guild_id = channel.guild_id;
        let (guild, member) = tokio::try_join!(
            lenient::fetch::<PartialGuild>(&self.rest, "guild", Call::get(Route::Guild { guild_id })),
            lenient::fetch(
                &self.rest,
                "member",
                Call::get(Route::GuildMember { guild_id, user_id })
            ),
        )?;
        Ok(Membership {
            permissions: guild.user_permissions_in(&channel, &member),
            roles: member.roles,
        })
    }

    async fn channel(&self, channel_id: ChannelId) -> Result<GuildChannel, Failure> {
        lenient::fetch(&self.rest, "channel", Call::get(Route::Channel { channel_id })).await
    }
}

pub(super) struct Membership {
    pub permissions: Permissions,
    pub roles: Vec<RoleId>,
}

/// Only a thread's parent counts. Any other channel's parent is a category.
pub(super) fn home(id: ChannelId, kind: ChannelType, parent: Option<ChannelId>) -> ChannelId {
    let is_thread = matches!(
        kind,
        ChannelType::PublicThread | ChannelType::PrivateThread | ChannelType::NewsThread
    );
    parent.filter(|_| is_thread).unwrap_or(id)
}
