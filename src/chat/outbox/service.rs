//! What the outbox's jobs share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::watch;

use super::audience::Audience;
use super::jobs::persistently;
use crate::auth::{Gate, Grant};
use crate::chat::budget::Urgency;
use crate::chat::conversation::Chat;
use crate::chat::platform::{Platform, Post, Sent};
use crate::dispatch::Dispatcher;
use crate::model::{BoardId, Millis, Result};
use crate::present::Reply;
use crate::store::{Posted, Tx, WriteTx};

pub(crate) struct Outbox {
    pub(in crate::chat) chat: Arc<Chat>,
    pub(super) dispatcher: Dispatcher,
    pub(super) system: Grant,
    changes: watch::Receiver<u64>,
    /// The last event at start-up. A channel that is new in the config gets notices only for later events.
    pub(super) started_after: i64,
    pub(super) notices_queued: watch::Sender<()>,
}

impl Outbox {
    pub(crate) fn new(chat: Arc<Chat>, dispatcher: Dispatcher) -> Result<Self> {
        let (store, system) = (&chat.store, chat.gate.system());
        let (changes, started_after) = (store.changes()?, store.read(&system, |tx| tx.last_event())?);
        Ok(Self {
            chat,
            dispatcher,
            system,
            changes,
            started_after,
            notices_queued: watch::Sender::new(()),
        })
    }

    /// Says on one platform all that is owed there. It never completes, and may be dropped at any moment: what is owed is in the store.
    pub(crate) async fn speak_on(&self, platform: &dyn Platform) {
        let _attendance = self.dispatcher.attend();
        tokio::join!(
            self.deliver_notices(platform),
            self.show_requests(platform),
            self.show_progress(platform),
            self.keep_live_boards(platform),
            self.chat.lookups.answer_on(platform),
        );
    }

    /// Posts, and remembers which card the message is about.
    pub(super) async fn post(&self, platform: &dyn Platform, post: Post<'_>) -> Sent<Posted> {
        let (reply, _sending) = (&self.chat.fitted(post.reply.clone()), self.chat.sending());
        let posted = platform.post(&Post { reply, ..post }).await?;
        self.note_subject(&posted, reply);
        Ok(posted)
    }

    pub(super) fn note_subject(&self, posted: &Posted, reply: &Reply) {
        self.chat
            .note_subject(&posted.id, reply.about.as_ref(), reply.title.is_some());
    }

    /// Posts once, however long the platform is down, unless the message stops being wanted first.
    pub(super) async fn post_while(
        &self,
        platform: &dyn Platform,
        post: Post<'_>,
        is_wanted: impl Fn() -> bool + Sync,
    ) -> Sent<Option<Posted>> {
        let (since, may_be_posted) = (self.now(), AtomicBool::new(false));
        persistently(|| async {
            if may_be_posted.swap(!platform.can().ignore_repeats, Ordering::Relaxed)
                && let Some(posted) = platform.find(post.to, post.key, since).await?
            {
                self.note_subject(&posted, post.reply);
                return Ok(Some(posted));
            }
            match is_wanted() {
                true => self.post(platform, post).await.map(Some),
                false => Ok(None),
            }
        })
        .await
    }

    pub(super) async fn edit(
        &self,
        platform: &dyn Platform,
        posted: &Posted,
        reply: &Reply,
        urgency: Urgency,
    ) -> Sent<()> {
        platform.edit(posted, &self.chat.fitted(reply.clone()), urgency).await
    }

    pub(super) fn gate(&self) -> &Gate {
        &self.chat.gate
    }

    pub(super) fn now(&self) -> Millis {
        self.chat.store.now()
    }

    pub(super) fn changes(&self) -> Changes {
        let mut changes = self.changes.clone();
        changes.mark_unchanged();
        Changes(changes)
    }

    pub(super) fn activity(&self) -> Changes<()> {
        Changes(self.dispatcher.activity())
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.chat.store.read(&self.system, read)
    }

    /// Reads only what a channel of `board` may be shown.
    pub(super) fn read_on<T>(&self, board: &BoardId, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.chat.store.read(&self.gate().system_on(board.clone()), read)
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.chat.store.write(&self.system, write).await
    }

    pub(super) fn audience(&self, board: &BoardId) -> Result<Audience> {
        self.read(|tx| Audience::of(tx, self.gate(), board))
    }
}

pub(super) struct Changes<T = u64>(pub watch::Receiver<T>);

impl<T> Changes<T> {
    /// Completes if there has been a change since the last call.
    pub(super) async fn next(&mut self) {
        // The outbox keeps the sending side alive.
        _ = self.0.changed().await;
    }
}

/// Logs a failed read and returns an empty result. The caller's loop reads again at the next change.
pub(super) fn or_nothing<T: Default>(read: Result<T>) -> T {
    read.inspect_err(|error| tracing::warn!(%error, "could not read what to post in chat"))
        .unwrap_or_default()
}
