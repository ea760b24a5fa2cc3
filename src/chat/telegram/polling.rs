//! Fetches updates, and confirms each only once it has been carried out. After a crash, the rest come again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::api::Failure;
use super::bot::{Bot, Unconfirmed};
use super::checkup::WEBHOOK;
use super::wire::{Message, TELEGRAM, Update};
use crate::chat::outage::{RECONNECT, record_connected, record_outage};
use crate::chat::platform::Sent;
use crate::model::tree;

const LONG_POLL: Duration = Duration::from_secs(20);
/// An update waits this long for the one before it, so that quick commands keep their order.
const HEAD_START: Duration = Duration::from_millis(200);
/// While an update is unconfirmed, Telegram answers every poll at once. So polls are then spaced by this.
const WHILE_BUSY: Duration = Duration::from_millis(300);
/// The files of an album come as separate messages, within this time.
const ALBUM: Duration = Duration::from_millis(800);

pub(super) struct Poller<'a> {
    bot: &'a Arc<Bot>,
    /// The ids of the last batch, in order. They can start again lower, so no highest id is kept.
    batch: Vec<i64>,
    /// Each is cancelled when its update has been carried out.
    taken: HashMap<i64, CancellationToken>,
}

impl<'a> Poller<'a> {
    pub(super) fn new(bot: &'a Arc<Bot>) -> Self {
        Self {
            bot,
            batch: Vec::new(),
            taken: HashMap::new(),
        }
    }

    /// Ends only with something that the operator must fix.
    pub(super) async fn run(&mut self) -> Failure {
        let (mut pauses, mut is_connected) = (RECONNECT.backoff(), false);
        loop {
            // A first poll that does not wait shows at once whether polling works.
            let wait = if is_connected { LONG_POLL } else { Duration::ZERO };
            let updates = match self.fetch(wait).await {
                Ok(updates) => updates,
                Err(Failure::BadToken) => return Failure::BadToken,
                Err(failure) => {
                    record_outage(TELEGRAM, explain(&failure));
                    is_connected = false;
                    pauses.pause().await;
                    continue;
                }
            };
            if std::mem::replace(&mut is_connected, true) {
                pauses.reset();
            } else {
                record_connected(TELEGRAM);
            }
            self.take(updates).await;
            _ = timeout(
                WHILE_BUSY,
                join_all(self.taken.values().map(CancellationToken::cancelled)),
            )
            .await;
        }
    }

    /// Saves the next start from being given what is done. It would notice, so a failure does no harm.
    pub(super) async fn confirm_last(&self) {
        if let Some(offset) = self.offset() {
            _ = timeout(
                Duration::from_secs(1),
                self.bot.api.updates(Some(offset), Duration::ZERO),
            )
            .await;
        }
    }

    fn offset(&self) -> Option<i64> {
        let is_unfinished = |id: &&i64| self.taken.get(id).is_some_and(|done| !done.is_cancelled());
        self.batch
            .iter()
            .find(is_unfinished)
            .copied()
            .or(self.batch.last().map(|last| last + 1))
    }

    async fn fetch(&self, wait: Duration) -> Result<Vec<Value>, Failure> {
        let offset = self.offset();
        let updates = self.bot.api.updates(offset, wait).await?;
        let is_new = |update: &&Value| {
            update["update_id"]
                .as_i64()
                .is_some_and(|id| !self.taken.contains_key(&id))
        };
        if updates.last().filter(is_new).and_then(album_of).is_none() {
            return Ok(updates);
        }
        sleep(ALBUM).await;
        self.bot.api.updates(offset, Duration::ZERO).await
    }

    async fn take(&mut self, updates: Vec<Value>) {
        let id_of = |update: &Value| update["update_id"].as_i64();
        let batch: Vec<_> = updates.iter().filter_map(id_of).collect();
        self.taken.retain(|id, _| batch.contains(id));
        // Until it is taken, an update must not look finished to a shutdown.
        self.batch.clear();
        for together in updates.chunk_by(|one, next| album_of(one).is_some() && album_of(one) == album_of(next)) {
            let ids: Vec<_> = together.iter().filter_map(id_of).collect();
            self.batch.extend(&ids);
            let new = together
                .iter()
                .filter(|update| id_of(update).is_some_and(|id| !self.taken.contains_key(&id)));
            let new: Vec<_> = new.filter_map(read).collect();
            let done = CancellationToken::new();
            for id in ids {
                self.taken.entry(id).or_insert_with(|| done.clone());
            }
            let (bot, unconfirmed) = (Arc::clone(self.bot), done.clone().drop_guard());
            self.bot.answering.spawn(async move {
                if let Err(failure) = bot.receive(new, unconfirmed).await {
                    tracing::warn!(%failure, "could not answer in Telegram");
                }
            });
            _ = timeout(HEAD_START, done.cancelled()).await;
        }
    }
}

impl Bot {
    /// `updates` is one update, or the messages of one album.
    async fn receive(&self, mut updates: Vec<Update>, unconfirmed: Unconfirmed) -> Sent<()> {
        let Some(last) = updates.pop() else { return Ok(()) };
        match (last.message, last.callback_query, last.my_chat_member) {
            (
                Some(Message {
                    chat,
                    migrate_to_chat_id: Some(new),
                    ..
                }),
                ..,
            ) => self.follow_move(chat.id, new).await,
            (
                Some(Message {
                    chat,
                    migrate_from_chat_id: Some(old),
                    ..
                }),
                ..,
            ) => self.follow_move(old, chat.id).await,
            (Some(last), ..) => {
                let album = updates.into_iter().filter_map(|update| update.message).chain([last]);
                self.answer_message(album.collect(), unconfirmed).await
            }
            (_, Some(press), _) => self.answer_press(press, unconfirmed).await,
            (_, _, Some(change)) => self.greet_group(change, unconfirmed).await,
            _ => Ok(()),
        }
    }
}

/// Each is read alone, so that one that cannot be read holds up no other.
fn read(update: &Value) -> Option<Update> {
    let read = tree::read(update);
    read.inspect_err(|_| tracing::warn!("Telegram sent an update in a form that this release cannot read"))
        .ok()
}

fn album_of(update: &Value) -> Option<&str> {
    update["message"]["media_group_id"].as_str()
}

fn explain(failure: &Failure) -> String {
    if failure.says("webhook") {
        WEBHOOK.to_owned()
    } else if failure.says("other getUpdates") {
        "another program is polling Telegram with this token, and takes some of the bot's messages. Stop that one, or give \
         this one a bot of its own"
            .to_owned()
    } else {
        failure.to_string()
    }
}
