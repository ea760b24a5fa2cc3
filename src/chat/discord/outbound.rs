//! Discord as a [`Platform`].

use std::num::NonZeroU64;

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use serenity::all::{AutoArchiveDuration, ChannelId, ChannelType, CreateThread, MessageId, RoleId, UserId};
use serenity::http::{LightMethod, Route};
use tokio::sync::broadcast::error::RecvError;

use super::bot::Bot;
use super::channels::Created;
use super::permissions;
use super::render::{MAX_THREAD_NAME, Payload, clip};
use super::rest::{Call, Failure, code};
use crate::auth::ChatSender;
use crate::chat::platform::{Buttons, Key, Platform, Sent, Undelivered};
use crate::model::{ChatId, MINUTE, Millis};
use crate::present::Reply;
use crate::store::{Destination, Posted};

/// A message's id is its time since this instant, shifted left by 22 bits.
const DISCORD_EPOCH: Millis = 1_420_070_400_000;
/// How far ahead of Discord's clock ours may be.
const CLOCK_MARGIN: Millis = 10 * MINUTE;
const HISTORY_PAGE: usize = 100;
const MAX_HISTORY_PAGES: usize = 100;

/// Anyone can write in the history, so the rest of a message is left unread and cannot fail a page of it.
#[derive(Deserialize)]
struct PastMessage {
    id: MessageId,
    #[serde(default)]
    author: Value,
    #[serde(default)]
    embeds: Value,
}

impl Platform for Bot {
    async fn post(&self, to: &Destination, key: &Key, reply: &Reply, pings: &[ChatId]) -> Sent<Posted> {
        let channel = self.channel_of(to).await?;
        let users: Vec<UserId> = pings.iter().filter_map(|person| snowflake(person).ok()).collect();
        let roles: Vec<_> = pings
            .iter()
            .filter_map(ChatId::discord_role_id)
            .map(RoleId::new)
            .collect();
        let payload = Payload::announcing(reply, &users, &roles);
        Ok(posted(
            channel,
            self.channels.post(channel, &payload.once(key.to_string())).await?,
        ))
    }

    async fn find(&self, to: &Destination, key: &Key, since: Millis) -> Sent<Option<Posted>> {
        let channel_id = self.channel_of(to).await?;
        let mark = key.mark();
        let is_it = |message: &&PastMessage| {
            let embeds = message.embeds.as_array().into_iter().flatten();
            let mut footers = embeds.filter_map(|embed| embed["footer"]["text"].as_str());
            message.author["id"] == self.id.to_string() && footers.any(|footer| footer.ends_with(&mark))
        };
        let earliest = (since - CLOCK_MARGIN - DISCORD_EPOCH).max(0).cast_unsigned() << 22;
        // Read newest first. The message is probably recent, and the first page is read even if our clock is wrong.
        let mut before = String::new();
        for _ in 0..MAX_HISTORY_PAGES {
            let page = Call::get(Route::ChannelMessages { channel_id });
            let page = page.with_suffix(format!("?limit={HISTORY_PAGE}{before}"));
            let page: Vec<PastMessage> = self.channels.rest.fetch(page).await?;
            if let Some(found) = page.iter().find(is_it) {
                return Ok(Some(posted(channel_id, found.id)));
            }
            match page.iter().map(|message| message.id.get()).min() {
                Some(oldest) if page.len() == HISTORY_PAGE && oldest > earliest => before = format!("&before={oldest}"),
                _ => break,
            }
        }
        Ok(None)
    }

    async fn edit(&self, message: &Posted, reply: &Reply, buttons: Buttons) -> Sent<()> {
        let payload = Payload::below_headline(reply);
        let payload = if buttons == Buttons::Keep {
            payload.keeping_buttons()
        } else {
            payload
        };
        self.send(Call::patch(route_to(message)?, &payload)?.with_files(payload.files()))
            .await
    }

    async fn delete(&self, message: &Posted) -> Sent<()> {
        self.send(Call::new(LightMethod::Delete, route_to(message)?)).await
    }

    /// serenity knows only the deprecated route.
    async fn pin(&self, message: &Posted) -> Sent<()> {
        let messages = Route::ChannelMessages {
            channel_id: snowflake(&message.channel)?,
        };
        let message_id: MessageId = snowflake(&message.id)?;
        self.send(Call::new(LightMethod::Put, messages).with_suffix(format!("/pins/{message_id}")))
            .await
    }

    fn deletion_of(&self, message: &Posted) -> impl Future<Output = ()> + Send {
        let mut deletions = self.deletions.subscribe();
        async move {
            loop {
                match deletions.recv().await {
                    Ok(id) if message.id.discord_id() == Some(id.get()) => return,
                    // If we miss a deletion, the next edit fails and reveals it.
                    Ok(_) | Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => std::future::pending().await,
                }
            }
        }
    }

    async fn open_thread(&self, channel: &ChatId, name: &str) -> Sent<ChatId> {
        let channel_id = snowflake(channel)?;
        // Discord would open a thread that we then could not post in, and it would stay there empty.
        if let Ok(membership) = self.channels.membership(channel_id, self.id).await
            && let Some(missing) = permissions::missing_for_threads(membership.permissions)
        {
            return Err(Undelivered::Forbidden(format!("the bot lacks {missing}")));
        }
        let thread = CreateThread::new(clip(name, MAX_THREAD_NAME))
            .kind(ChannelType::PublicThread)
            .auto_archive_duration(AutoArchiveDuration::OneDay);
        let call = Call::post(Route::ChannelThreads { channel_id }, &thread)?;
        Ok(ChatId::discord(
            self.channels.rest.fetch::<Created<ChannelId>>(call).await?.id.get(),
        ))
    }

    async fn member(&self, channel: &ChatId, user: &ChatId) -> Sent<Option<ChatSender>> {
        let membership = match self.channels.membership(snowflake(channel)?, snowflake(user)?).await {
            Err(failure) if failure.has_status(StatusCode::NOT_FOUND) => return Ok(None),
            membership => membership?,
        };
        Ok(membership.permissions.view_channel().then(|| ChatSender {
            user: user.clone(),
            name: String::new(),
            roles: membership
                .roles
                .iter()
                .map(|role| ChatId::discord_role(role.get()))
                .collect(),
            channel: Some(channel.clone()),
        }))
    }
}

impl Bot {
    async fn channel_of(&self, to: &Destination) -> Sent<ChannelId> {
        match to {
            Destination::Channel(channel) => snowflake(channel),
            Destination::Person(person) => Ok(self.channels.dm_with(snowflake(person)?).await?),
        }
    }

    async fn send(&self, call: Call<'_>) -> Sent<()> {
        Ok(self.channels.rest.send(call).await.map(drop)?)
    }
}

impl From<Failure> for Undelivered {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Rejected {
                code: code::UNKNOWN_MESSAGE,
                ..
            } => Self::Deleted,
            Failure::Rejected {
                status: StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE,
                ..
            } => Self::Unacceptable(failure.to_string()),
            Failure::Rejected { .. } => Self::Forbidden(failure.to_string()),
            Failure::Unavailable(_) => Self::Unavailable(failure.to_string()),
        }
    }
}

pub(super) fn snowflake<Id: From<NonZeroU64>>(id: &ChatId) -> Sent<Id> {
    let number = id.discord_id().and_then(NonZeroU64::new);
    number
        .map(Id::from)
        .ok_or_else(|| Undelivered::Forbidden(format!("{id} is not a Discord channel or person")))
}

fn posted(channel: ChannelId, message: MessageId) -> Posted {
    Posted {
        channel: ChatId::discord(channel.get()),
        id: ChatId::discord(message.get()),
    }
}

fn route_to(message: &Posted) -> Sent<Route<'static>> {
    Ok(Route::ChannelMessage {
        channel_id: snowflake(&message.channel)?,
        message_id: snowflake(&message.id)?,
    })
}
