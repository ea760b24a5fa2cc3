//! Discord as a [`Platform`].

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use reqwest::Method;
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use serenity::all::{AutoArchiveDuration, ChannelId, ChannelType, CreateThread, MessageId};
use tokio::sync::broadcast::error::RecvError;

use super::bot::Bot;
use super::channels::Created;
use super::ids::{self, DISCORD, snowflake};
use super::permissions;
use super::render::{MAX_FILE_BYTES, MAX_THREAD_NAME, Payload};
use super::rest::{Call, Failure, Route, code};
use crate::auth::ChatSender;
use crate::chat::budget::Urgency;
use crate::chat::layout::clip;
use crate::chat::platform::{Capabilities, Key, Platform, Post, Sent, Undelivered};
use crate::model::{self, MINUTE, Millis, PersonId, PlatformId, Who};
use crate::present::Reply;
use crate::store::{Destination, Posted};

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

#[async_trait]
impl Platform for Bot {
    fn id(&self) -> PlatformId {
        DISCORD
    }

    /// There is no budget to share out here. Discord announces a limit for each route, and answers to interactions,
    /// threads and edits each have their own.
    fn can(&self) -> Capabilities {
        Capabilities {
            ignore_repeats: true,
            read_history: true,
            open_threads: true,
            hold_files: true,
            upload_bytes: MAX_FILE_BYTES,
        }
    }

    async fn post(&self, post: &Post<'_>) -> Sent<Posted> {
        let channel = self.channel_of(post.to).await?;
        let (mut users, mut roles) = (Vec::new(), Vec::new());
        for who in post.pings {
            match who {
                Who::Person(person) => users.push(snowflake(person)?),
                Who::Role(role) => roles.push(snowflake(role)?),
            }
        }
        // Discord's history does not show a nonce, and a message has no other place that is hidden.
        let mut reply = post.reply.clone();
        if post.is_lasting {
            reply.add_to_footer(&format!("Message no. {}", post.key.short()));
        }
        let payload = Payload::announcing(&reply, &users, &roles).once(post.key.to_string());
        Ok(posted(channel, self.channels.post(channel, &payload).await?))
    }

    async fn find(&self, to: &Destination, key: &Key, since: Millis) -> Sent<Option<Posted>> {
        let channel_id = self.channel_of(to).await?;
        let is_it = |message: &&PastMessage| {
            let embeds = message.embeds.as_array().into_iter().flatten();
            let mut footers = embeds.filter_map(|embed| embed["footer"]["text"].as_str());
            message.author["id"] == self.id.to_string() && footers.any(|footer| footer.ends_with(key.short()))
        };
        // Read newest first. The message is probably recent, and the first page is read even if our clock is wrong.
        let mut before = String::new();
        for _ in 0..MAX_HISTORY_PAGES {
            let page = Call::get(Route::Messages(channel_id));
            let page = page.with_query(format!("?limit={HISTORY_PAGE}{before}"));
            let page: Vec<PastMessage> = self.channels.rest.fetch(page).await?;
            if let Some(found) = page.iter().find(is_it) {
                return Ok(Some(posted(channel_id, found.id)));
            }
            match page.iter().map(|message| message.id.get()).min() {
                Some(oldest) if page.len() == HISTORY_PAGE && ids::time_of(oldest) > since - CLOCK_MARGIN => {
                    before = format!("&before={oldest}")
                }
                _ => break,
            }
        }
        Ok(None)
    }

    async fn edit(&self, message: &Posted, reply: &Reply, _: Urgency) -> Sent<()> {
        let payload = Payload::announcing(reply, &[], &[]).keeping_files();
        self.send(Call::patch(route_to(message)?, &payload)?.with_files(payload.files()))
            .await
    }

    async fn delete(&self, message: &Posted) -> Sent<()> {
        self.send(Call::new(Method::DELETE, route_to(message)?)).await
    }

    async fn pin(&self, message: &Posted) -> Sent<()> {
        let pin = Route::Pin(snowflake(&message.channel)?, snowflake(&message.id)?);
        self.send(Call::new(Method::PUT, pin)).await
    }

    fn deletion_of(&self, message: &Posted) -> BoxFuture<'_, ()> {
        let (mut deletions, wanted) = (self.deletions.subscribe(), message.id.clone());
        Box::pin(async move {
            loop {
                match deletions.recv().await {
                    Ok(id) if wanted == ids::message(id) => return,
                    // If we miss a deletion, the next edit fails and reveals it.
                    Ok(_) | Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => std::future::pending().await,
                }
            }
        })
    }

    async fn open_thread(&self, channel: &model::ChannelId, name: &str) -> Sent<model::ChannelId> {
        let (channel_id, mut kind) = (snowflake(channel)?, ChannelType::PublicThread);
        if let Ok(membership) = self.channels.membership(channel_id, self.id).await {
            match membership.kind {
                ChannelType::Text => {}
                ChannelType::News => kind = ChannelType::NewsThread,
                _ => return Err(Undelivered::Forbidden("this kind of channel has none".to_owned())),
            }
            // Discord would open a thread that we then could not post in, and it would stay there empty.
            if let Some(missing) = permissions::missing_for_threads(membership.permissions) {
                return Err(Undelivered::Forbidden(format!("I need {missing}")));
            }
        }
        let thread = CreateThread::new(clip(name, MAX_THREAD_NAME))
            .kind(kind)
            .auto_archive_duration(AutoArchiveDuration::OneDay);
        let call = Call::post(Route::Threads(channel_id), &thread)?;
        Ok(ids::channel(
            self.channels.rest.fetch::<Created<ChannelId>>(call).await?.id,
        ))
    }

    async fn member(&self, channel: &model::ChannelId, user: &PersonId) -> Sent<Option<ChatSender>> {
        let membership = match self.channels.membership(snowflake(channel)?, snowflake(user)?).await {
            Err(failure) if failure.has_status(StatusCode::NOT_FOUND) => return Ok(None),
            membership => membership?,
        };
        Ok(membership.permissions.view_channel().then(|| ChatSender {
            roles: ids::roles(&membership.roles),
            ..ChatSender::new(user.clone(), "", Some(channel.clone()))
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

fn posted(channel: ChannelId, message: MessageId) -> Posted {
    Posted {
        channel: ids::channel(channel),
        id: ids::message(message),
    }
}

fn route_to(message: &Posted) -> Sent<Route<'static>> {
    Ok(Route::Message(snowflake(&message.channel)?, snowflake(&message.id)?))
}
