//! Starting, retrying and stopping a card.

use std::sync::Arc;

use super::offers::Action;
use super::service::Actions;
use crate::auth::Grant;
use crate::board;
use crate::dispatch::{AgentChoice, Start, StartKind, Stopped};
use crate::model::{Access, Card, CardId, Ending, Error, Millis, Note, Result, Seen, Status};
use crate::store::{ARRIVALS_COUNTED, Arrivals, WriteTx};

impl Actions {
    /// Starts a card that is waiting, or queues it. A chosen agent becomes the card's own.
    pub async fn start(&self, grant: &Grant, id: &CardId, choice: AgentChoice, seen: Option<Seen>) -> Result<Start> {
        self.start_as(grant, id, StartKind::First(choice), seen).await
    }

    /// As [`Self::start`], for a caller to whom a start that has to wait is no use. It queues nothing.
    pub async fn start_now(
        &self,
        grant: &Grant,
        id: &CardId,
        choice: AgentChoice,
        seen: Option<Seen>,
    ) -> Result<Start> {
        self.start_as(grant, id, StartKind::Now(choice), seen).await
    }

    async fn start_as(&self, grant: &Grant, id: &CardId, kind: StartKind, seen: Option<Seen>) -> Result<Start> {
        self.get_ready_to_run(grant, id, seen.as_ref()).await?;
        let precondition = move |card: &Card| {
            seen.iter().try_for_each(|seen| Action::Start.check(card, seen))?;
            check_startable(card)
        };
        self.dispatcher.start(grant, id, kind, Arc::new(precondition)).await
    }

    /// Starts or queues every card. If one can be neither, nothing changes, and the result has that card alone.
    pub async fn start_all(
        &self,
        grant: &Grant,
        ids: Vec<CardId>,
        choice: AgentChoice,
    ) -> Result<Vec<(CardId, Start)>> {
        self.dispatcher
            .start_all(grant, ids, StartKind::First(choice), Arc::new(check_startable))
            .await
    }

    /// Starts or queues the cards that `create` makes, in its own transaction, so that nothing can come between.
    /// They are made even if they can be neither.
    pub async fn create_and_start(
        &self,
        grant: &Grant,
        create: impl FnOnce(&WriteTx) -> Result<Vec<Card>> + Send + 'static,
    ) -> Result<(Vec<Card>, Vec<(CardId, Start)>)> {
        self.dispatcher
            .start_these(grant, StartKind::First(AgentChoice::default()), create)
            .await
    }

    /// Retries the cards that a crash left blocked at this instant, and that nobody has dealt with since.
    pub async fn retry_interrupted(&self, grant: &Grant, at: Millis) -> Result<Vec<(CardId, Start)>> {
        let is_waiting = move |card: &Card| {
            let ending = card.attempt.as_ref().and_then(|attempt| attempt.ending);
            (card.status, card.status_changed_at, ending) == (Status::Blocked, Some(at), Some(Ending::Interrupted))
        };
        let blocked = Arrivals {
            status: Status::Blocked,
            during: at..=at,
            include_archived: false,
        };
        let cards: Vec<_> = self.store.read(grant, |tx| {
            tx.arrivals(&blocked, ARRIVALS_COUNTED)?
                .0
                .iter()
                .rev()
                .map(|card| tx.card(&card.id))
                .collect()
        })?;
        let ids: Vec<_> = cards.into_iter().filter(is_waiting).map(|card| card.id).collect();
        if ids.is_empty() {
            return Err(Error::refused("Each of those cards has been dealt with already."));
        }
        let precondition = move |card: &Card| if is_waiting(card) { Ok(()) } else { Err(card.moved_on()) };
        self.dispatcher
            .start_all(grant, ids, StartKind::Again(None), Arc::new(precondition))
            .await
    }

    /// Runs a card again, with `note` as the answer or the changes wanted. If it cannot start now, it is queued.
    pub async fn retry(&self, grant: &Grant, id: &CardId, note: Option<Note>, seen: Option<Seen>) -> Result<Start> {
        self.get_ready_to_run(grant, id, seen.as_ref()).await?;
        let precondition = move |card: &Card| check_retriable(card, seen.as_ref());
        self.dispatcher
            .start(grant, id, StartKind::Again(note), Arc::new(precondition))
            .await
    }

    pub async fn stop(&self, grant: &Grant, id: &CardId, seen: Option<Seen>) -> Result<Stopped> {
        grant.require(Access::Write)?;
        let precondition = move |card: &Card| seen.iter().try_for_each(|seen| Action::Stop.check(card, seen));
        let card = self.store.read(grant, |tx| tx.card(id))?;
        if card.metadata.is_plan && card.status == Status::Done {
            precondition(&card)?;
            return self.stop_steps(grant, &card).await;
        }
        if card.is_landing() {
            let (id, reason) = (id.clone(), format!("{} stopped its landing.", grant.actor().name));
            let withdraw = move |tx: &WriteTx| {
                precondition(&tx.card(&id)?)?;
                board::withdraw_approval(tx, &id, &reason)
            };
            return self.store.write(grant, withdraw).await.map(|_| Stopped::Landing);
        }
        self.dispatcher.stop(grant, id, Arc::new(precondition)).await
    }

    async fn stop_steps(&self, grant: &Grant, plan: &Card) -> Result<Stopped> {
        let mut steps = self.store.read(grant, |tx| board::unfinished_steps(tx, plan))?;
        steps.retain(|step| step.is_queued() || step.status == Status::Running);
        // The queued ones go first, or one would take the slot that a running one frees.
        steps.sort_by_key(|step| !step.is_queued());
        let mut stopped = 0;
        for step in steps {
            match self.dispatcher.stop(grant, &step.id, Arc::new(|_| Ok(()))).await {
                Ok(_) => stopped += 1,
                // It has just ended by itself.
                Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if stopped == 0 {
            return Err(Error::refused(format!(
                "No step of {} is queued or running.",
                plan.id.short()
            )));
        }
        Ok(Stopped::Steps(stopped))
    }

    /// A card that is `running` only on the word of a session that has gone may be started by name.
    async fn get_ready_to_run(&self, grant: &Grant, id: &CardId, seen: Option<&Seen>) -> Result<()> {
        grant.require(Access::Write)?;
        match seen {
            Some(_) => Ok(()),
            None => self.dispatcher.sessions().reclaim_if_deserted(grant, id).await,
        }
    }
}

fn check_startable(card: &Card) -> Result<()> {
    check_runnable(card)?;
    let (id, status) = (card.id.short(), card.status);
    match status {
        Status::Triage => Err(Error::refused(format!(
            "{id} is in triage. Move it to todo or ready first."
        ))),
        _ if status.is_waiting() => Ok(()),
        _ => Err(Error::refused(format!(
            "{id} is in the {status} column. Use retry to run it again."
        ))),
    }
}

pub(super) fn check_retriable(card: &Card, seen: Option<&Seen>) -> Result<()> {
    let action = if card.status == Status::Review {
        Action::RequestChanges
    } else {
        Action::Retry
    };
    seen.iter().try_for_each(|seen| action.check(card, seen))?;
    check_runnable(card)
}

fn check_runnable(card: &Card) -> Result<()> {
    let id = card.id.short();
    match card.status {
        _ if card.is_archived() => Err(Error::refused(format!("{id} is archived. Bring it back first."))),
        Status::Running => Err(Error::refused(format!("{id} is already running."))),
        _ => Ok(()),
    }
}
