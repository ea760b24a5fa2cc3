//! Posting in channels and DMs, and finding out where a channel is.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::json;
use serenity::all::{
    ChannelId, ChannelType, GuildChannel, GuildId, Member, MessageId, PartialGuild, Permissions, RoleId, UserId,
};

use super::render::Payload;
use super::rest::{Call, Failure, Rest, Route};
use super::{lenient, permissions};
use crate::chat::http::{bytes_of, start_download};
use crate::chat::recent::Recent;
use crate::commands::{Attached, Download, Downloads};

/// serenity has no name for it.
const MEDIA_CHANNEL: ChannelType = ChannelType::Unknown(16);

pub(super) struct Channels {
    pub rest: Rest,
    /// A thread never moves and a DM channel never changes, so neither can go stale.
    homes: Recent<ChannelId, ChannelId>,
    dms: Recent<UserId, ChannelId>,
    /// Whether each is the role that Discord made for the bot.
    roles: Recent<RoleId, bool>,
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
            roles: Recent::default(),
        }
    }

    pub(super) async fn post(&self, channel_id: ChannelId, payload: &Payload) -> Result<MessageId, Failure> {
        let call = Call::post(Route::Messages(channel_id), payload)?.with_files(payload.files());
        Ok(self.rest.fetch::<Created<_>>(call).await?.id)
    }

    pub(super) async fn dm_with(&self, user: UserId) -> Result<ChannelId, Failure> {
        if let Some(channel) = self.dms.get(&user) {
            return Ok(channel);
        }
        let call = Call::post(Route::DirectChannels, &json!({ "recipient_id": user }))?;
        let channel = self.rest.fetch::<Created<_>>(call).await?.id;
        self.dms.insert(user, channel);
        Ok(channel)
    }

    /// The channel that a server's channel counts as: a thread's parent, or else itself.
    pub(super) async fn home_of(&self, channel_id: ChannelId) -> Result<ChannelId, Failure> {
        if let Some(home) = self.homes.get(&channel_id) {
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
        let (guild, member) = self.guild_and_member(channel.guild_id, user_id).await?;
        Ok(Membership {
            permissions: permissions::held_by(&member, &guild, &channel),
            roles: member.roles,
            kind: channel.kind,
        })
    }

    pub(super) async fn is_forum(&self, channel_id: ChannelId) -> bool {
        self.channel(channel_id)
            .await
            .is_ok_and(|channel| is_forum(channel.kind))
    }

    /// Discord gives a bot a role of the same name, and people pick it by mistake for the bot.
    pub(super) async fn is_role_of(&self, bot: UserId, guild_id: GuildId, role: RoleId) -> Result<bool, Failure> {
        if let Some(known) = self.roles.get(&role) {
            return Ok(known);
        }
        let (guild, member) = self.guild_and_member(guild_id, bot).await?;
        let is_its = member.roles.contains(&role) && guild.roles.get(&role).is_some_and(|role| role.managed);
        self.roles.insert(role, is_its);
        Ok(is_its)
    }

    async fn guild_and_member(&self, guild_id: GuildId, user_id: UserId) -> Result<(PartialGuild, Member), Failure> {
        tokio::try_join!(
            lenient::fetch(&self.rest, "guild", Call::get(Route::Guild(guild_id))),
            lenient::fetch(&self.rest, "member", Call::get(Route::Member(guild_id, user_id))),
        )
    }

    async fn channel(&self, channel_id: ChannelId) -> Result<GuildChannel, Failure> {
        lenient::fetch(&self.rest, "channel", Call::get(Route::Channel(channel_id))).await
    }
}

impl Downloads for Channels {
    fn open<'a>(&'a self, file: &'a Attached) -> BoxFuture<'a, Result<Download, String>> {
        let http = &self.rest.http;
        async move {
            let url = http.locate(&file.source).ok_or("its address is not Discord's")?;
            start_download(http.client.get(url)).await.map(bytes_of)
        }
        .boxed()
    }
}

pub(super) fn is_forum(kind: ChannelType) -> bool {
    [ChannelType::Forum, MEDIA_CHANNEL].contains(&kind)
}

pub(super) struct Membership {
    pub kind: ChannelType,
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
