//! Starting the cards that a person names, now or when their turn comes. Whether they may is for `actions` to say.

use std::cmp::Reverse;
use std::sync::Arc;

use tokio::time::{Instant, timeout, timeout_at};

use super::capacity::{Asker, Capacity, data_only};
use super::launching::{LAUNCH_WAIT, SLOT_WAIT, begin, launched, slot_freed, to_the_end};
use super::report::Start;
use crate::auth::Grant;
use crate::board::{self, Begun, Turn};
use crate::dispatch::agents::{Agent, AgentChoice};
use crate::dispatch::attempt::{self, Context};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::reason::Reason;
use crate::model::{Card, CardId, Ending, Error, Millis, Note, Result, Status, Verdict};
use crate::store::{Tx, WriteTx};

/// Refuses a card that is not as the caller requires. It is asked again in the transaction that acts.
pub(crate) type Precondition = Arc<dyn Fn(&Card) -> Result<()> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum StartKind {
    /// A chosen agent becomes the card's own.
    First(AgentChoice),
    /// The same, but a card that cannot start now is not queued.
    Now(AgentChoice),
    /// The card takes the note and waits again, even if it cannot be queued.
    Again(Option<Note>),
}

impl StartKind {
    fn choice(&self) -> AgentChoice {
        match self {
            Self::First(choice) | Self::Now(choice) => choice.clone(),
            Self::Again(_) => AgentChoice::default(),
        }
    }
}

/// An attempt to launch, or else what came of the start.
type Claimed = Result<(Arc<Agent>, Begun), Start>;

impl Dispatcher {
    pub(crate) async fn start(
        &self,
        grant: &Grant,
        id: &CardId,
        kind: StartKind,
        precondition: Precondition,
    ) -> Result<Start> {
        let (context, began, choice) = (&self.0, Instant::now(), kind.choice());
        context.store.read(grant, |tx| precondition(&tx.card(id)?))?;
        self.outlast_last_worker(grant, id, began).await?;
        // A slot that is about to be free is worth a moment, so that the answer can say how the launch went.
        let is_crowded = |tx: &Tx| {
            let obstacle = Prospect::of(context, tx, &tx.card(id)?, &choice)?.map(|prospect| prospect.obstacle);
            Ok(matches!(obstacle, Ok(Some(reason)) if reason.may_pass_when_a_worker_ends()))
        };
        while context.store.read(grant, is_crowded)? && slot_freed(context, &[], began + SLOT_WAIT).await {}
        let id = id.clone();
        let claim = move |context: &Context, tx: &WriteTx| {
            let card = tx.card(&id)?;
            precondition(&card)?;
            Ok(((), vec![(id, write_start(context, tx, card, kind, tx.now())?)]))
        };
        let start = self.claim_and_launch(grant, began, claim).await?.1.pop();
        start
            .map(|(_, start)| start)
            .ok_or_else(|| Error::internal("a start came to nothing"))
    }

    /// Starts or queues all of the cards, by priority and then as given. If one can be neither, nothing changes, and
    /// the result has that card alone.
    pub(crate) async fn start_all(
        &self,
        grant: &Grant,
        ids: Vec<CardId>,
        kind: StartKind,
        precondition: Precondition,
    ) -> Result<Vec<(CardId, Start)>> {
        let read = move |tx: &WriteTx| {
            let read = |id| tx.card(id).and_then(|card| precondition(&card).map(|()| card));
            ids.iter().map(read).collect()
        };
        Ok(self.start_these(grant, kind, read).await?.1)
    }

    /// As [`Self::start_all`], for the cards that `find` reads or makes in the same transaction.
    /// They are returned as `find` gave them.
    pub(crate) async fn start_these(
        &self,
        grant: &Grant,
        kind: StartKind,
        find: impl FnOnce(&WriteTx) -> Result<Vec<Card>> + Send + 'static,
    ) -> Result<(Vec<Card>, Vec<(CardId, Start)>)> {
        let claim = move |context: &Context, tx: &WriteTx| {
            let cards = find(tx)?;
            write_starts(context, tx, &cards, &kind).map(|claims| (cards, claims))
        };
        self.claim_and_launch(grant, Instant::now(), claim).await
    }

    /// What a queued card waits for. `None` if nothing but its turn is in the way.
    pub(crate) fn wait_of(&self, tx: &Tx, card: &Card) -> Result<Option<Reason>> {
        wait_of(&self.0, tx, card)
    }

    async fn claim_and_launch<T: Send + 'static>(
        &self,
        grant: &Grant,
        began: Instant,
        claim: impl FnOnce(&Context, &WriteTx) -> Result<(T, Vec<(CardId, Claimed)>)> + Send + 'static,
    ) -> Result<(T, Vec<(CardId, Start)>)> {
        let (context, grant) = (Arc::clone(&self.0), grant.clone());
        let launch = async move {
            let writer = Arc::clone(&context);
            let (found, claims) = context.store.write(&grant, move |tx| claim(&writer, tx)).await?;
            let launch = |claimed: Claimed| claimed.map(|(agent, begun)| attempt::launch(&context, agent, begun));
            let workers: Vec<_> = claims.into_iter().map(|(id, claimed)| (id, launch(claimed))).collect();
            Ok((found, workers))
        };
        let ((found, workers), mut starts) = (to_the_end(&self.0, launch).await?, Vec::new());
        for (id, worker) in workers {
            let start = match worker {
                Ok(worker) => launched(&self.0, &worker, began + LAUNCH_WAIT).await,
                Err(start) => start,
            };
            starts.push((id, start));
        }
        Ok((found, starts))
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
}

pub(super) fn wait_of(context: &Context, tx: &Tx, card: &Card) -> Result<Option<Reason>> {
    Ok(Prospect::of(context, tx, card, &AgentChoice::default())?.map_or_else(Some, |prospect| prospect.obstacle))
}

fn write_starts(context: &Context, tx: &WriteTx, cards: &[Card], kind: &StartKind) -> Result<Vec<(CardId, Claimed)>> {
    for card in cards {
        if let Err(reason) = Prospect::of(context, tx, card, &kind.choice())? {
            return Ok(vec![(card.id.clone(), Err(Start::Skipped(reason)))]);
        }
    }
    let mut in_order: Vec<_> = cards.iter().collect();
    in_order.sort_by_key(|card| Reverse(card.priority));
    let start = |(at, card): (_, &Card)| match write_start(context, tx, tx.card(&card.id)?, kind.clone(), at)? {
        Err(Start::Skipped(Reason::Refused(rule))) => Err(Error::Refused(rule)),
        claimed => Ok((card.id.clone(), claimed)),
    };
    (tx.now()..).zip(in_order).map(start).collect()
}

/// `at` is the card's place, should it be queued.
fn write_start(context: &Context, tx: &WriteTx, mut card: Card, kind: StartKind, at: Millis) -> Result<Claimed> {
    if let StartKind::Again(note) = &kind {
        card = board::make_ready_again(tx, &card.id, note.as_deref())?;
    }
    let choice = kind.choice();
    let Prospect { agent, obstacle } = match Prospect::of(context, tx, &card, &choice)? {
        Ok(prospect) => prospect,
        Err(reason) => return Ok(Err(Start::Skipped(reason))),
    };
    Ok(match obstacle.or_else(|| data_only(context)) {
        None => begin(context, tx, card, agent, choice.is_made())?
            .map(|begun| (Arc::clone(agent), begun))
            .map_err(Start::Skipped),
        Some(reason) if matches!(kind, StartKind::Now(_)) => Err(Start::Skipped(reason)),
        Some(reason) => {
            let agent = choice.is_made().then_some(agent.name.as_str());
            board::enqueue(
                tx,
                card,
                &Turn {
                    at,
                    agent,
                    keeps_place_from: context.queue_from(),
                },
            )?;
            Err(Start::Queued(reason))
        }
    })
}

/// The agent that would take a card, and what that start has to wait for.
struct Prospect<'a> {
    agent: &'a Arc<Agent>,
    obstacle: Option<Reason>,
}

impl<'a> Prospect<'a> {
    /// The inner error is a reason that no waiting would remove.
    fn of(context: &'a Context, tx: &Tx, card: &Card, choice: &AgentChoice) -> Result<Result<Self, Reason>> {
        let (agents, assigned) = (&context.agents, card.agent_id.as_deref());
        let agent = match agents.taking(&card.board, assigned) {
            _ if tx.is_board_archived(&card.board)? => return Ok(Err(Reason::BoardArchived(card.board.clone()))),
            _ if agents.is_empty() => return Ok(Err(Reason::NoAgents)),
            _ if choice.is_made() => agents.chosen(&card.board, choice, assigned)?,
            Ok(agent) => agent,
            Err(reason) => return Ok(Err(reason)),
        };
        // Only a card that was forced past its holds is ready in spite of them.
        let (column, time) = (card.settled_status(tx.now()), card.metadata.automation.scheduled_at);
        if column != Status::Ready
            && card.tally.open_parents > 0
            && let Some(parent) = (tx.parents(card)?.into_iter()).find(|it| it.archived && it.status != Status::Done)
        {
            return Ok(Err(Reason::ParentArchived(parent.id)));
        }
        let obstacle = match time.filter(|time| *time > tx.now() && column != Status::Ready) {
            // Work that is under way may well be finished by then.
            Some(time) => Some(
                board::unfinished_before(tx, card)?
                    .filter(|last| last.status != Status::Running)
                    .map_or(Reason::Until(time), |last| Reason::Behind(last.id, last.status)),
            ),
            None if column == Status::Scheduled => Some(Reason::Refused(
                "It is scheduled with no time. Move it to todo first.".into(),
            )),
            None if column != Status::Ready && card.tally.open_parents > 0 => Some(Reason::WaitingOnParent),
            None => {
                let capacity = Capacity::read(context, tx, Asker::Person)?;
                capacity
                    .card_obstacle(card)?
                    .or(capacity.obstacle(agent, &card.board, true)?)
            }
        };
        Ok(match obstacle {
            Some(reason) if !reason.can_be_waited_out() => Err(reason),
            obstacle => Ok(Self { agent, obstacle }),
        })
    }
}
