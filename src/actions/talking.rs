//! Saying something to a card, and finding out what came of it.

use std::time::Duration;

use tokio::time::timeout;

use super::files::{NewFile, fit};
use super::offers::{Action, offered};
use super::running::check_retriable;
use super::service::Actions;
use crate::auth::Grant;
use crate::board;
use crate::dispatch::{Reason, Start};
use crate::model::{Attempt, Card, CardId, Ending, Note, Phase, Result, Seen, Status, Upload, shorten};
use crate::store::{Tx, WriteTx};

/// How long a sender waits to hear that the worker has their comment.
const DELIVERY_WAIT: Duration = Duration::from_secs(3);

/// A comment that is on its card.
#[derive(Clone, Debug)]
pub struct Said {
    /// As it is afterwards.
    pub card: Card,
    pub text: Note,
    pub files: Vec<Upload>,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// The running worker has it.
    Delivered,
    /// The running worker cannot take it yet. It gets it before the card is put forward as finished.
    Waiting,
    /// The card's worker is not one of ours, so nothing is passed on.
    WorkerElsewhere,
    /// It answered the card's question, and this is how the next attempt's start went.
    Answered(Start),
    /// The card is blocked, and a retry would pass the comment on.
    OffersRetry,
    /// The card is in review, and a retry would pass the comment on as the changes wanted.
    OffersChanges,
    Noted,
}

impl Actions {
    /// Adds a comment with its files, and passes it on to a running worker. It starts nothing.
    ///
    /// `text` may be of any length, and may be blank if there are files.
    pub async fn comment(&self, grant: &Grant, id: &CardId, text: &str, mut files: Vec<NewFile>) -> Result<Said> {
        let mut body = None;
        if !text.trim().is_empty() || files.is_empty() {
            let (start, whole) = fit(text, "comment.txt").map_err(|error| error.in_field("comment"))?;
            files.extend(whole);
            body = Some(start);
        }
        let files = self.upload(grant, files).await?;
        let text = body.map_or_else(|| caption(&files), Ok)?;
        let (id, body, uploads) = (id.clone(), text.clone(), files.clone());
        let write = move |tx: &WriteTx| {
            let card = board::comment_with_files(tx, &id, body, &uploads)?;
            Ok((tx.end_of_comments(&card)?, card))
        };
        let (position, card) = self.store.write(grant, write).await?;
        let effect = match &card.metadata.claim {
            Some(claim) if claim.supervised => self.delivery(grant, &card, position).await,
            None if card.status != Status::Running => Effect::Noted,
            _ => Effect::WorkerElsewhere,
        };
        Ok(Said {
            card,
            text,
            files,
            effect,
        })
    }

    /// What a writer's own words to a card mean: a [comment](Self::comment), which also answers the card's question.
    pub async fn say(&self, grant: &Grant, id: &CardId, text: &str, files: Vec<NewFile>) -> Result<Said> {
        let mut said = self.comment(grant, id, text, files).await?;
        let offers = offered(&said.card);
        if offers.contains(&Action::Answer) && awaits_answer(&said.card) {
            let start = self.retry(grant, id, None, Some(Seen::of(&said.card))).await;
            // The comment stands whatever comes of the start, and an error would have it sent twice.
            said.card = self.store.read(grant, |tx| tx.card(id)).unwrap_or(said.card);
            said.effect = match start {
                Ok(start) => Effect::Answered(start),
                Err(_) if said.card.status == Status::Blocked => Effect::OffersRetry,
                // Someone else has started it meanwhile, and that attempt is given the comment.
                Err(_) => Effect::Noted,
            };
        } else if offers.contains(&Action::Retry) {
            said.effect = Effect::OffersRetry;
        } else if offers.contains(&Action::RequestChanges) {
            said.effect = Effect::OffersChanges;
        }
        Ok(said)
    }

    /// A retry with an answer or the changes wanted, which may be of any length and have files.
    pub async fn reply(
        &self,
        grant: &Grant,
        id: &CardId,
        text: &str,
        files: Vec<NewFile>,
        seen: Option<Seen>,
    ) -> Result<Start> {
        if let (Ok(note), true) = (text.parse(), files.is_empty()) {
            return self.retry(grant, id, Some(note), seen).await;
        }
        self.store
            .read(grant, |tx| check_retriable(&tx.card(id)?, seen.as_ref()))?;
        self.comment(grant, id, text, files).await?;
        // The comment stands whatever comes of the start, and an error would have it sent twice.
        let start = self.retry(grant, id, None, seen).await;
        Ok(start.unwrap_or_else(|error| Start::Skipped(Reason::Refused(error.to_string()))))
    }

    /// Waits a moment for the worker to be given the comments up to `position`. Another process may be its supervisor.
    async fn delivery(&self, grant: &Grant, card: &Card, position: u32) -> Effect {
        let outcome = |tx: &Tx| {
            let card = tx.card(&card.id)?;
            let is_working = |attempt: &&Attempt| attempt.is_running() && attempt.phase == Some(Phase::Working);
            let working = card.attempt.as_ref().filter(is_working).map(|attempt| &attempt.id);
            Ok(match tx.conversation(&card)? {
                Some(conversation) if conversation.given >= position => Some(Effect::Delivered),
                Some(conversation) if conversation.can_steer && Some(&conversation.attempt) == working => None,
                _ => Some(Effect::Waiting),
            })
        };
        let wait = async {
            let mut changes = self.store.changes().ok()?;
            loop {
                match self.store.read(grant, outcome).ok()? {
                    Some(effect) => return Some(effect),
                    None => changes.changed().await.ok()?,
                }
            }
        };
        timeout(DELIVERY_WAIT, wait)
            .await
            .ok()
            .flatten()
            .unwrap_or(Effect::Waiting)
    }
}

/// Whether it was its agent's question that blocked the card, and not a later move.
fn awaits_answer(card: &Card) -> bool {
    let attempt = card.attempt.as_ref();
    attempt.is_some_and(|attempt| attempt.ending == Some(Ending::Asked) && attempt.ended_at >= card.status_changed_at)
}

fn caption(files: &[Upload]) -> Result<Note> {
    let names: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
    format!("Attached {}", shorten(&names.join(", "), 1000)).parse()
}
