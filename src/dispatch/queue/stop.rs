//! Stopping one card, at work or in the queue. Whether a person may do so is for `actions` to say.

use super::report::Stopped;
use super::start::Precondition;
use crate::auth::Grant;
use crate::board;
use crate::dispatch::dispatcher::Dispatcher;
use crate::model::{Card, CardId, Ending, Error, Result, Status, Verdict};
use crate::store::WriteTx;

impl Dispatcher {
    pub(crate) async fn stop(&self, grant: &Grant, id: &CardId, precondition: Precondition) -> Result<Stopped> {
        let card = self.0.store.read(grant, |tx| tx.card(id))?;
        precondition(&card)?;
        if !card.is_queued() {
            return self.stop_work(grant, card).await;
        }
        let (auto, queued) = (self.0.settings.auto, id.clone());
        let take_out = move |tx: &WriteTx| {
            let column = board::dequeue(tx, &queued, auto)?.status;
            Ok(card.metadata.repeat.map_or(Stopped::Queue(column), |_| Stopped::Repeat))
        };
        match self.0.store.write(grant, take_out).await {
            // Its turn came just now.
            Err(Error::MovedOn { .. }) => self.stop_work(grant, self.0.store.read(grant, |tx| tx.card(id))?).await,
            outcome => outcome,
        }
    }

    /// Ends a card's worker and blocks the card. The worker is told first, so a locked database does not save it.
    /// From another process the dispatcher sees the blocked card and does the rest.
    async fn stop_work(&self, grant: &Grant, card: Card) -> Result<Stopped> {
        let reason = format!("Stopped by {}.", grant.actor().name);
        let worker = self
            .0
            .workers
            .on(&card.id)
            .filter(|worker| card.run() == Some(&worker.open.id));
        if let Some(worker) = &worker {
            worker.halt(Verdict::blocked(Ending::Stopped, &reason));
        }
        let claimed_at = |card: &Card| card.metadata.claim.as_ref().map(|claim| claim.claimed_at);
        let blocked = self.0.store.write(grant, move |tx| {
            let now = tx.card(&card.id)?;
            let claim = now.metadata.claim.as_ref();
            if (claim.is_none() && now.status != Status::Running) || claimed_at(&now) != claimed_at(&card) {
                return Err(Error::refused(format!("{} is not running.", card.id.short())));
            }
            board::stop(tx, &card.id, &reason)?;
            Ok(if claim.is_some_and(|claim| claim.supervised) {
                Stopped::Worker
            } else {
                Stopped::ClaimOnly
            })
        });
        match blocked.await {
            Err(Error::Refused(_)) if worker.is_some() => Ok(Stopped::AlreadyEnding),
            Err(Error::Busy | Error::Storage(_)) if worker.is_some() => Ok(Stopped::WorkerOnly),
            outcome => outcome,
        }
    }
}
