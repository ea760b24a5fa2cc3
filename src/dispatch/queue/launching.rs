//! Claiming a card for an agent, and seeing how the launch goes. A pass and a single start share these steps.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::report::{Start, StartFailure, Started};
use crate::board::{self, Assignment, Begun};
use crate::dispatch::agents::Agent;
use crate::dispatch::attempt::{Context, LaunchState, Worker};
use crate::dispatch::day;
use crate::dispatch::reason::Reason;
use crate::model::{Card, Error, Result};
use crate::store::WriteTx;

/// How long an answer waits for launches to succeed or fail. Gateway clients give up after ten seconds.
pub(super) const LAUNCH_WAIT: Duration = Duration::from_secs(8);
/// How long a start waits for a slot that a worker is about to free.
pub(super) const SLOT_WAIT: Duration = Duration::from_secs(3);

/// `is_chosen` says that a person chose the agent.
pub(super) fn begin(
    context: &Context,
    tx: &WriteTx,
    card: Card,
    agent: &Agent,
    is_chosen: bool,
) -> Result<Result<Begun, Reason>> {
    let (engine, model) = (agent.settings.runtime.as_str(), agent.settings.model.as_deref());
    let assignment = Assignment {
        agent: &agent.name,
        engine,
        model,
        is_chosen,
        land: context.settings.boards.get(&card.board).and_then(|board| board.land),
    };
    Ok(board::begin_attempt(tx, card, &assignment, &day::of(tx.now()))?.map_err(Reason::Refused))
}

/// Runs `claim_and_launch` even if the caller leaves, since a claim that is committed must get its worker.
pub(super) async fn to_the_end<T: Send + 'static>(
    context: &Arc<Context>,
    claim_and_launch: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let shared = Arc::clone(context);
    let task = context
        .tasks
        .spawn(async move { shared.workers.claiming(claim_and_launch).await });
    task.await.map_err(Error::internal)?
}

pub(super) fn started(worker: &Worker) -> Started {
    Started::of(&worker.open, &worker.state.lock().title)
}

/// How a launch went. One that is still under way at `deadline` counts as started.
pub(super) async fn launched(context: &Context, worker: &Worker, deadline: Instant) -> Start {
    let _ = timeout_at(
        deadline,
        context.workers.until(|| worker.launch() != LaunchState::Pending),
    )
    .await;
    let started = started(worker);
    match worker.launch() {
        LaunchState::Failed(error) => Start::Failed(StartFailure {
            card_id: started.card_id,
            title: started.title,
            error,
        }),
        LaunchState::Pending | LaunchState::Accepted => Start::Started(started),
    }
}

/// Waits for one of the workers, other than `own`, that have reported or been told to stop. Says whether one went.
pub(super) async fn slot_freed(context: &Context, own: &[Arc<Worker>], deadline: Instant) -> bool {
    let workers = &context.workers;
    // The board is asked because a supervisor may not have seen the change yet.
    let ending = context.read(|tx| {
        let mut ending = Vec::new();
        for open in tx.open_attempts()? {
            let attempt = tx.find_card(&open.card)?.and_then(|card| card.attempt);
            let is_ending = !open.fills_slot
                || attempt.is_some_and(|attempt| attempt.verdict.is_some())
                || workers.on(&open.card).is_some_and(|worker| worker.stop.is_cancelled());
            ending.extend((is_ending && own.iter().all(|worker| worker.open.id != open.id)).then_some(open.card));
        }
        Ok(ending)
    });
    let ending = ending.unwrap_or_default();
    let one_has_gone = || ending.iter().any(|card| workers.on(card).is_none());
    !ending.is_empty() && Instant::now() < deadline && timeout_at(deadline, workers.until(one_has_gone)).await.is_ok()
}
