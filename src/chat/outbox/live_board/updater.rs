//! Posts, edits and restores each channel's live board.

use std::time::Duration;

use tokio::time::sleep;

use super::wording;
use crate::chat::budget::Urgency;
use crate::chat::outbox::jobs::{Jobs, Pauses};
use crate::chat::outbox::service::{Outbox, or_nothing};
use crate::chat::platform::{Key, Platform, Post, Sent, Turn, Undelivered};
use crate::model::ChannelId;
use crate::present::Reply;
use crate::store::{Destination, LiveBoard, Posted};

/// Changes within this time of an edit are merged into the next.
const PACE: Duration = Duration::from_secs(2);
/// Redraw this often even with no change, because today's spend resets at midnight.
const RECHECK: Duration = Duration::from_secs(300);
/// Keeps a flood of writes from being followed by a flood of reads.
const LOOKUP_PACE: Duration = Duration::from_millis(50);

impl Outbox {
    pub(crate) async fn keep_live_boards(&self, platform: &dyn Platform) {
        let (mut updaters, mut changes) = (Jobs::new(), self.changes());
        let mut is_start_up = true;
        loop {
            let boards = or_nothing(self.read(|tx| tx.live_boards()));
            for (channel, live) in boards
                .into_iter()
                .filter(|(channel, _)| channel.platform() == platform.id())
            {
                let edition = live.edition.clone();
                let updater = Updater {
                    outbox: self,
                    platform,
                    channel,
                    live,
                    may_be_posted: is_start_up,
                };
                updaters.start(edition, updater.run());
            }
            is_start_up = false;
            tokio::select! {
                () = async { sleep(LOOKUP_PACE).await; changes.next().await } => {}
                () = updaters.one_finished() => {}
            }
        }
    }
}

/// Looks after one edition of one channel's board.
struct Updater<'a> {
    outbox: &'a Outbox,
    platform: &'a dyn Platform,
    channel: ChannelId,
    live: LiveBoard,
    may_be_posted: bool,
}

impl Updater<'_> {
    async fn run(mut self) {
        let mut pauses = Pauses::default();
        loop {
            let outcome = match self.keep(&mut pauses).await {
                Err(Undelivered::Deleted) => self.restore().await,
                outcome => outcome,
            };
            let Err(failure) = outcome else { return };
            tracing::warn!(%failure, "could not update the live board in {}", self.channel);
            pauses.after(&failure).await;
        }
    }

    /// Returns once this edition is no longer wanted.
    async fn keep(&mut self, pauses: &mut Pauses) -> Sent<()> {
        let mut changes = self.outbox.changes();
        let Some(first) = self.latest().await? else {
            return self.retire().await;
        };
        let (posted, mut shown) = match self.live.posted.clone() {
            Some(posted) => (posted, None),
            None => self.post(first).await?,
        };
        // This catches deletions from now on. An earlier one makes the pin or the first edit fail.
        let mut deletion = std::pin::pin!(self.platform.deletion_of(&posted));
        if self.live.posted.is_none() {
            self.install(&posted).await?;
        }
        loop {
            if self
                .latest()
                .await?
                .is_some_and(|latest| shown.as_ref() != Some(&latest))
            {
                self.platform.take_turn(Turn::Edit(&posted), Urgency::Background).await;
            }
            let Some(latest) = self.latest().await? else {
                return self.retire().await;
            };
            if shown.as_ref() != Some(&latest) {
                self.platform.edit(&posted, &latest, Urgency::Background).await?;
                shown = Some(latest);
            }
            *pauses = Pauses::default();
            tokio::select! {
                _ = async { tokio::join!(sleep(PACE), changes.next()) } => {}
                () = sleep(RECHECK) => {}
                () = &mut deletion => return Err(Undelivered::Deleted),
            }
        }
    }

    /// Returns the message, and what it shows if that is known.
    async fn post(&mut self, latest: Reply) -> Sent<(Posted, Option<Reply>)> {
        let to = Destination::Channel(self.channel.clone());
        let key = Key::new(&to, &self.live.edition);
        let found = if self.may_be_posted {
            self.platform.find(&to, &key, self.live.asked_at).await?
        } else {
            None
        };
        self.may_be_posted = true;
        Ok(match found {
            Some(posted) => (posted, None),
            None => {
                let post = Post {
                    is_lasting: true,
                    ..Post::new(&to, &key, &latest, Urgency::Answer)
                };
                (self.platform.post(&post).await?, Some(latest))
            }
        })
    }

    /// Pins a new message in place of the one that it replaces.
    async fn install(&mut self, posted: &Posted) -> Sent<()> {
        if let Some(earlier) = &self.live.replaces {
            self.take_down(earlier).await?;
        }
        let is_pinned = match self.platform.pin(posted).await {
            Err(Undelivered::Forbidden(_) | Undelivered::Unacceptable(_)) => false,
            pinned => pinned.map(|()| true)?,
        };
        let live = LiveBoard {
            posted: Some(posted.clone()),
            replaces: None,
            is_pinned,
            ..self.live.clone()
        };
        self.record(Some(live.clone())).await?;
        self.live = live;
        Ok(())
    }

    /// A deleted board comes back once. Deleting that one too is how people get rid of it.
    async fn restore(&self) -> Sent<()> {
        let next = LiveBoard {
            is_restored: true,
            ..LiveBoard::new(self.live.board.clone(), self.outbox.now())
        };
        self.record((!self.live.is_restored).then_some(next)).await
    }

    /// The channel has lost this board, or asked for another edition.
    async fn retire(&self) -> Sent<()> {
        for message in self.live.posted.iter().chain(&self.live.replaces) {
            self.take_down(message).await?;
        }
        self.record(None).await
    }

    async fn take_down(&self, message: &Posted) -> Sent<()> {
        match self.platform.delete(message).await {
            Err(failure @ Undelivered::Unavailable(_)) => Err(failure),
            // It has gone already, or we may no longer touch it.
            Ok(()) | Err(_) => Ok(()),
        }
    }

    /// Changes nothing if another edition has been asked for meanwhile.
    async fn record(&self, live: Option<LiveBoard>) -> Sent<()> {
        let (channel, edition) = (self.channel.clone(), self.live.edition.clone());
        Ok(self
            .outbox
            .write(move |tx| tx.update_live_board(&channel, &edition, live.as_ref()))
            .await?)
    }

    /// `None` if this edition should no longer be up.
    async fn latest(&self) -> Sent<Option<Reply>> {
        let (outbox, board) = (self.outbox, &self.live.board);
        let is_wanted = outbox
            .read(|tx| tx.live_boards())?
            .iter()
            .any(|(_, live)| live.edition == self.live.edition);
        if !is_wanted || !outbox.audience(board)?.is_open(&self.channel, self.platform).await? {
            return Ok(None);
        }
        let spent = outbox.dispatcher.status(&outbox.gate().system_on(board.clone()))?;
        Ok(Some(
            outbox.read_on(board, |tx| wording::live_board(tx, &self.live, &spent))?,
        ))
    }
}
