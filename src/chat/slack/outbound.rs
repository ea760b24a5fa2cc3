//! Slack as a [`Platform`], and sending an answer to everyone or to one person.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::api::Api;
use super::bot::Bot;
use super::directory::next_cursor;
use super::render;
use super::wire::{Place, SLACK, items, locate, message_id, person, text};
use crate::auth::ChatSender;
use crate::chat::budget::Urgency;
use crate::chat::layout::{Rest, not_attached};
use crate::chat::outage::wait_out;
use crate::chat::platform::{Capabilities, Key, Platform, Post, Sent, Turn, Undelivered, with_patience};
use crate::model::{ChannelId, MINUTE, MessageId, Millis, PersonId, PlatformId, SECOND, new_id, now};
use crate::present::{File, Line, Reply, Tone};
use crate::store::{Destination, Posted};

/// How far ahead of Slack's clock ours may be.
const CLOCK_MARGIN: Millis = 10 * MINUTE;
const HISTORY_PAGE: usize = 200;
const MAX_HISTORY_PAGES: usize = 50;
const SENT_BY_DM: &str = "That answer has a file, so I sent it to you by DM.";

/// Whoever is to be answered, and where they asked.
pub(super) struct Asker<'a> {
    pub user: &'a str,
    pub place: Place,
    pub response_url: Option<&'a str>,
}

#[async_trait]
impl Platform for Bot {
    fn id(&self) -> PlatformId {
        SLACK
    }

    fn can(&self) -> Capabilities {
        Capabilities {
            ignore_repeats: false,
            read_history: true,
            open_threads: true,
            hold_files: false,
            upload_bytes: 1 << 30,
        }
    }

    async fn post(&self, post: &Post<'_>) -> Sent<Posted> {
        let (place, mark) = (self.place_of(post.to).await?, post.key.to_string());
        let mut reply = Cow::Borrowed(post.reply);
        // Slack shows us nothing else of a thread, so a plain answer there would be met with silence.
        if post.urgency == Urgency::Question && post.is_lasting && reply.about.is_some() && !place.is_dm() {
            let name = text(&self.directory.me["user"]);
            reply
                .to_mut()
                .add_to_footer(&format!("To reply in the thread, mention @{name}"));
        }
        let (mut body, whole) = render::message(&reply, post.pings, Some(&mark), Rest::Attached);
        body["metadata"] = json!({ "event_type": "workboard_message", "event_payload": { "key": mark } });
        let sent = self
            .api
            .call_as(post.urgency, "chat.postMessage", addressed(&place, body))
            .await?;
        let (ts, about) = (text(&sent["ts"]), post.reply.about.as_ref());
        match place.latest_in_thread() {
            Some(latest) if about.is_none() => self.chat.forget_subject(&latest),
            Some(latest) => self.chat.note_subject(&latest, about, false),
            None => {}
        }
        // What a notice had no room for goes in its thread. Someone who asked for a file wants to see it.
        let under = place
            .thread
            .as_deref()
            .or((post.urgency != Urgency::Answer).then_some(ts));
        self.attach_later(
            Place::new(&place.channel, under),
            whole.into_iter().chain(post.reply.files.clone()).collect(),
        );
        Ok(Posted {
            id: message_id(&place.channel, ts),
            channel: place.id(),
        })
    }

    async fn find(&self, to: &Destination, key: &Key, since: Millis) -> Sent<Option<Posted>> {
        let (place, mark) = (self.place_of(to).await?, key.to_string());
        // It is in two places, because some workspaces are said to strip the metadata.
        let is_it = |message: &&Value| {
            let has_mark = message["metadata"]["event_payload"]["key"] == *mark
                || items(&message["blocks"]).iter().any(|block| block["block_id"] == *mark);
            has_mark && message["user"] == *self.user_id()
        };
        let method = if place.thread.is_some() {
            "conversations.replies"
        } else {
            "conversations.history"
        };
        let mut cursor = None;
        for _ in 0..MAX_HISTORY_PAGES {
            let asked = json!({
                "channel": place.channel, "ts": place.thread, "cursor": cursor, "limit": HISTORY_PAGE, "include_all_metadata": true,
            });
            let page = match self.api.call(method, asked).await {
                Ok(page) => page,
                Err(failure) if failure.is_outage() => return Err(failure.into()),
                // Posting is worth trying even so, and says better what is wrong.
                Err(_) => break,
            };
            let messages = items(&page["messages"]);
            if let Some(found) = messages.iter().find(is_it) {
                return Ok(Some(Posted {
                    id: message_id(&place.channel, text(&found["ts"])),
                    channel: place.id(),
                }));
            }
            // A channel is read newest first, and its first page is read even if our clock is wrong.
            let is_past =
                place.thread.is_none() && messages.last().is_some_and(|last| sent_at(last) < since - CLOCK_MARGIN);
            match next_cursor(&page).filter(|_| !is_past) {
                None => break,
                next => cursor = next,
            }
        }
        Ok(None)
    }

    async fn edit(&self, message: &Posted, reply: &Reply, urgency: Urgency) -> Sent<()> {
        let ((channel, ts), (mut body, _)) = (locate(message)?, render::message(reply, &[], None, Rest::LeftOut));
        (body["channel"], body["ts"]) = (channel.into(), ts.into());
        Ok(self.api.call_as(urgency, "chat.update", body).await.map(drop)?)
    }

    /// A post never waits long.
    async fn take_turn(&self, turn: Turn<'_>, urgency: Urgency) {
        if matches!(turn, Turn::Edit(_)) {
            self.api.reserve_edit(urgency).await;
        }
    }

    async fn attach(&self, message: &Posted, file: &File) -> Sent<Option<MessageId>> {
        let (channel, ts) = locate(message)?;
        send_file(&self.api, &Place::new(channel, Some(ts)), file)
            .await
            .map(|()| None)
    }

    async fn delete(&self, message: &Posted) -> Sent<()> {
        let (channel, ts) = locate(message)?;
        Ok(self
            .api
            .call("chat.delete", json!({ "channel": channel, "ts": ts }))
            .await
            .map(drop)?)
    }

    async fn pin(&self, message: &Posted) -> Sent<()> {
        let (channel, ts) = locate(message)?;
        match self
            .api
            .call("pins.add", json!({ "channel": channel, "timestamp": ts }))
            .await
        {
            Err(failure) if failure.is("already_pinned") => Ok(()),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// A thread needs a first message, so this posts one with the name.
    async fn open_thread(&self, channel: &ChannelId, name: &str) -> Sent<ChannelId> {
        let first = Reply::saying(Tone::Neutral, Line::from("🧵 ").text(name.to_owned()));
        let posted = self
            .post_once(&Destination::Channel(channel.clone()), &first, Urgency::Result)
            .await?;
        let (channel, ts) = locate(&posted)?;
        Ok(Place::new(channel, Some(ts)).id())
    }

    async fn member(&self, channel: &ChannelId, user: &PersonId) -> Sent<Option<ChatSender>> {
        let (place, user) = (
            Place::of(channel)?,
            user.on(SLACK).ok_or_else(|| Undelivered::misplaced(user))?,
        );
        match self.directory.is_in(&place.channel, user).await? {
            true => Ok(Some(self.look_up(user, &place).await?)),
            false => Ok(None),
        }
    }

    async fn is_shared(&self, channel: &ChannelId) -> Sent<bool> {
        let channel = Place::of(channel)?.channel;
        match self.directory.channel(&channel).await? {
            // What it is owed then waits for an invitation, and is not sent by DM as if the channel were shared.
            known if !known.has_bot => {
                self.directory.forget(&channel);
                Err(Undelivered::Forbidden(
                    "the bot is not in that channel. Invite it".to_owned(),
                ))
            }
            known => Ok(known.is_shared),
        }
    }
}

impl Bot {
    pub(super) async fn answer_everyone(&self, asker: &Asker<'_>, reply: &Reply) -> Sent<()> {
        let _sending = self.chat.sending();
        let posted = self
            .post_once(&Destination::Channel(asker.place.id()), reply, Urgency::Answer)
            .await;
        match (posted, asker.response_url) {
            (Ok(posted), _) => {
                self.chat.note_subject(&posted.id, reply.about.as_ref(), false);
                Ok(())
            }
            // A command works where the bot is no member.
            (Err(Undelivered::Forbidden(_)), Some(url)) => {
                self.respond(
                    url,
                    &mut render::message(reply, &[], None, Rest::LeftOut).0,
                    Some("in_channel"),
                )
                .await
            }
            (Err(failure), _) => Err(failure),
        }
    }

    pub(super) async fn answer_privately(&self, asker: &Asker<'_>, reply: &Reply) -> Sent<()> {
        if asker.place.is_dm() && asker.response_url.is_none() {
            return self.answer_everyone(asker, reply).await;
        }
        let (mut body, whole) = render::message(reply, &[], None, Rest::Attached);
        // A message that only one person can see takes no file.
        if whole.is_some() || !reply.files.is_empty() {
            self.answer_by_dm(asker, reply).await?;
            body = render::message(&Reply::saying(Tone::Neutral, SENT_BY_DM), &[], None, Rest::LeftOut).0;
        }
        // In a thread, an answer by its address would show in the channel.
        if let Some(url) = asker.response_url.filter(|_| asker.place.thread.is_none())
            && self.respond(url, &mut body, Some("ephemeral")).await.is_ok()
        {
            return Ok(());
        }
        (body["user"], body["replace_original"], body["response_type"]) = (asker.user.into(), Value::Null, Value::Null);
        let body = addressed(&asker.place, body);
        let post = || async { Ok(self.api.call("chat.postEphemeral", body.clone()).await?) };
        match wait_out(post, Undelivered::is_outage).await {
            Err(Undelivered::Forbidden(_)) if whole.is_none() && reply.files.is_empty() => {
                self.answer_by_dm(asker, reply).await
            }
            outcome => outcome.map(drop),
        }
    }

    /// With no `response_type`, this takes the place of the message that was pressed.
    pub(super) async fn respond(&self, url: &str, body: &mut Value, response_type: Option<&str>) -> Sent<()> {
        body["replace_original"] = response_type.is_none().into();
        if let Some(response_type) = response_type {
            body["response_type"] = response_type.into();
        }
        // Not tried again: the address works only five times, and each caller has another way.
        Ok(self.api.respond(url, body).await?)
    }

    async fn answer_by_dm(&self, asker: &Asker<'_>, reply: &Reply) -> Sent<()> {
        let _sending = self.chat.sending();
        let posted = self
            .post_once(&Destination::Person(person(asker.user)), reply, Urgency::Answer)
            .await?;
        self.chat.note_subject(&posted.id, reply.about.as_ref(), false);
        if !asker.place.is_dm() {
            self.chat
                .note_stands_for(&posted.id, &ChannelId::new(SLACK, &asker.place.channel));
        }
        Ok(())
    }

    /// Through an outage. After a try that may have got through, it looks before it posts again.
    async fn post_once(&self, to: &Destination, reply: &Reply, urgency: Urgency) -> Sent<Posted> {
        let (key, since, has_tried) = (Key::new(to, new_id()), now(), AtomicBool::new(false));
        let post = || async {
            if has_tried.swap(true, Ordering::Relaxed)
                && let Some(posted) = self.find(to, &key, since).await?
            {
                return Ok(posted);
            }
            self.post(&Post::new(to, &key, reply, urgency)).await
        };
        wait_out(post, Undelivered::is_outage).await
    }

    async fn place_of(&self, to: &Destination) -> Sent<Place> {
        match to {
            Destination::Channel(channel) => Place::of(channel),
            Destination::Person(person) => {
                let user = person.on(SLACK).ok_or_else(|| Undelivered::misplaced(person))?;
                Ok(Place::new(&self.directory.dm_with(user).await?, None))
            }
        }
    }

    /// Each file is a message of its own. They go in the background, so that no message waits for another's files.
    fn attach_later(&self, place: Place, files: Vec<File>) {
        if files.is_empty() {
            return;
        }
        let api = self.api.clone();
        self.answering.spawn(async move {
            for file in &files {
                if let Err(failure) = send_file(&api, &place, file).await {
                    tracing::warn!(%failure, "could not send a file in Slack");
                }
            }
        });
    }
}

/// If it cannot be sent, a message says so in its place.
async fn send_file(api: &Api, place: &Place, file: &File) -> Sent<()> {
    if let Err(failure) = with_patience(|| async { Ok(api.upload(place, file).await?) }).await {
        let (body, _) = render::message(&not_attached(file, &failure), &[], None, Rest::LeftOut);
        api.call_as(Urgency::Result, "chat.postMessage", addressed(place, body))
            .await?;
    }
    Ok(())
}

fn addressed(place: &Place, mut body: Value) -> Value {
    (body["channel"], body["thread_ts"]) = (json!(place.channel), json!(place.thread));
    body
}

/// A message's `ts` is its time in seconds, with a fraction.
pub(super) fn sent_at(message: &Value) -> Millis {
    let seconds = text(&message["ts"])
        .split('.')
        .next()
        .and_then(|seconds| seconds.parse::<i64>().ok());
    seconds.unwrap_or(0).saturating_mul(SECOND)
}
