//! Starting and stopping one card. Whether a person may do so is for `actions` to say.

use std::sync::Arc;

use tokio::time::{Instant, timeout, timeout_at};

use super::capacity::{Asker, Capacity, data_only};
use super::launching::{LAUNCH_WAIT, SLOT_WAIT, begin, launched, slot_freed, to_the_end};
use super::report::{Start, Stopped};
use crate::auth::Grant;
use crate::board::{self, Begun};
use crate::dispatch::agents::{Agent, AgentChoice};
use crate::dispatch::attempt::{self, Context};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::reason::Reason;
use crate::model::{Card, CardId, Ending, Error, Note, Result, Status, Verdict};
use crate::store::{Tx, WriteTx};

/// Refuses a card that is not as the caller requires. It is asked again in the transaction that acts.
pub(crate) type Precondition = Arc<dyn Fn(&Card) -> Result<()> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum StartKind {
    /// A chosen agent becomes the card's own.
    First(AgentChoice),
    /// The card is made `ready` with the note, and stays so if it cannot start now.
    Again(Option<Note>),
}

impl Dispatcher {
    pub(crate) async fn start(
        &self,
        grant: &Grant,
        id: &CardId,
        mut kind: StartKind,
        mut precondition: Precondition,
    ) -> Result<Start> {
        let (context, began) = (&self.0, Instant::now());
        context.store.read(grant, |tx| precondition(&tx.card(id)?))?;
        self.outlast_last_worker(grant, id, began).await?;
        loop {
            let (shared, grant, id) = (Arc::clone(context), grant.clone(), id.clone());
            let (asked, check) = (kind.clone(), Arc::clone(&precondition));
            let claim_and_launch = async move {
                let writer = Arc::clone(&shared);
                let claim = move |tx: &WriteTx| {
                    let card = tx.card(&id)?;
                    check(&card)?;
                    write_start(&writer, tx, card, asked)
                };
                let begun = shared.store.write(&grant, claim).await?;
                Ok(begun.map(|(agent, begun)| attempt::launch(&shared, agent, begun)))
            };
            match to_the_end(context, claim_and_launch).await? {
                Ok(worker) => return Ok(launched(context, &worker, began + LAUNCH_WAIT).await),
                Err(reason)
                    if reason.may_pass_when_a_worker_ends() && slot_freed(context, &[], began + SLOT_WAIT).await => {}
                Err(reason) => return Ok(Start::Skipped(reason)),
            }
            if let StartKind::Again(_) = kind {
                // The note is stored and the card is ready, so only the start is left to do.
                kind = StartKind::First(AgentChoice::default());
                precondition = Arc::new(|card| {
                    if card.status.is_startable() {
                        Ok(())
                    } else {
                        Err(card.moved_on())
                    }
                });
            }
        }
    }

    /// Starts the cards that were sent back to their agents, as far as the limits allow. Returns how many.
    pub(in crate::dispatch) async fn start_queued(&self) -> Result<usize> {
        let (context, mut started) = (&self.0, 0);
        for Card { id, .. } in context.read(|tx| tx.cards_to_start())? {
            let shared = Arc::clone(context);
            let startable = move |tx: &Tx| match tx.find_card(&id)?.filter(|card| card.queued_at.is_some()) {
                Some(card) => Ok(agent_for(&shared, tx, &card, &AgentChoice::default())?
                    .ok()
                    .map(|agent| (card, agent))),
                None => Ok(None),
            };
            // A write that starts nothing would still wake everyone who waits for a change.
            if context.read(&startable)?.is_none() {
                continue;
            }
            let shared = Arc::clone(context);
            let claim = move |tx: &WriteTx| match startable(tx)? {
                Some((card, agent)) => Ok(begin(&shared, tx, card, &agent, false)?
                    .ok()
                    .map(|begun| (agent, begun))),
                None => Ok(None),
            };
            let shared = Arc::clone(context);
            let claim_and_launch = async move {
                let begun = shared.store.write(&shared.system, claim).await?;
                Ok(begun.map(|(agent, begun)| attempt::launch(&shared, agent, begun)))
            };
            started += usize::from(to_the_end(context, claim_and_launch).await?.is_some());
        }
        Ok(started)
    }

    /// Gives a worker that is still on the card a moment to leave, and then ends it.
    async fn outlast_last_worker(&self, grant: &Grant, id: &CardId, began: Instant) -> Result<()> {
        let (context, workers) = (&self.0, &self.0.workers);
        let Some(last) = workers.on(id) else { return Ok(()) };
        let gone = || workers.until(|| workers.on(id).is_none_or(|worker| !Arc::ptr_eq(&worker, &last)));
        // Someone else may have started the card since it was read, and that worker must be left alone.
        if timeout(SLOT_WAIT, gone()).await.is_err()
            && !context
                .store
                .read(grant, |tx| Ok(board::is_held_by(&tx.card(id)?, &last.open)))?
        {
            last.halt(Verdict::blocked(Ending::Stopped, "The card was started again."));
            // If it is still there, the start is skipped and says so.
            let _ = timeout_at(began + SLOT_WAIT + context.settings.stop_grace(), gone()).await;
        }
        Ok(())
    }

    /// Ends a card's worker and blocks the card. The worker is told first, so a locked database does not save it.
    /// From another process the dispatcher sees the blocked card and does the rest.
    pub(crate) async fn stop(&self, grant: &Grant, id: &CardId, precondition: Precondition) -> Result<Stopped> {
        let card = self.0.store.read(grant, |tx| tx.card(id))?;
        precondition(&card)?;
        let reason = format!("Stopped by {}.", grant.actor().name);
        let worker = self
            .0
            .workers
            .on(id)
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

fn write_start(
    context: &Context,
    tx: &WriteTx,
    card: Card,
    kind: StartKind,
) -> Result<Result<(Arc<Agent>, Begun), Reason>> {
    let (card, choice) = match kind {
        StartKind::First(choice) => (card, choice),
        StartKind::Again(note) => (
            board::make_ready_again(tx, &card.id, note.as_deref())?,
            AgentChoice::default(),
        ),
    };
    let agent = match agent_for(context, tx, &card, &choice)? {
        Ok(agent) => agent,
        Err(reason) => return Ok(Err(reason)),
    };
    Ok(begin(context, tx, card, &agent, choice.is_made())?.map(|begun| (agent, begun)))
}

/// The agent that can start the card now.
fn agent_for(context: &Context, tx: &Tx, card: &Card, choice: &AgentChoice) -> Result<Result<Arc<Agent>, Reason>> {
    let column = card.settled_status(tx.now());
    if column != Status::Ready && card.tally.open_parents > 0 {
        return Ok(Err(Reason::WaitingOnParent));
    }
    if column == Status::Scheduled {
        return Ok(Err(Reason::Scheduled));
    }
    if let Some(reason) = data_only(context) {
        return Ok(Err(reason));
    }
    let agent = if choice.is_made() {
        context.agents.chosen(&card.board, choice, card.agent_id.as_deref())?
    } else {
        match context.agents.taking(&card.board, card.agent_id.as_deref()) {
            Ok(agent) => agent,
            Err(reason) => return Ok(Err(reason)),
        }
    };
    let capacity = Capacity::read(context, tx, Asker::Person)?;
    if let Some(reason) = capacity.card_obstacle(card)?.or(capacity.obstacle(agent, &card.board)?) {
        return Ok(Err(reason));
    }
    Ok(Ok(Arc::clone(agent)))
}
