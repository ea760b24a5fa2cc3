//! What a person asks for one card or one board: start, retry, stop, pause and resume.

use std::sync::Arc;

use tokio::time::{Instant, timeout, timeout_at};

use super::capacity::{Asker, Capacity};
use super::pass::{LAUNCH_WAIT, SLOT_WAIT};
use super::reason::Reason;
use super::report::{Start, Stopped};
use crate::auth::Grant;
use crate::board::Draft;
use crate::dispatch::agents::AgentChoice;
use crate::dispatch::attempt::{self, Begun, Halt};
use crate::dispatch::dispatcher::{Core, Dispatcher};
use crate::model::{Access, BoardId, Card, CardId, Error, Note, Result, Status};
use crate::store::WriteTx;

/// What `resume` changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resumed {
    pub was_paused: bool,
    /// The board's agents that were held.
    pub released: Vec<String>,
}

#[derive(Clone)]
enum Request {
    Start(AgentChoice),
    Retry {
        note: Option<Note>,
        expected_run: Option<String>,
    },
}

impl Request {
    fn check(&self, card: &Card) -> Result<()> {
        let (id, status) = (card.id.short(), card.status);
        match self {
            _ if card.is_archived() => Err(Error::refused(format!("{id} is archived. Bring it back first."))),
            Self::Retry {
                expected_run: Some(run),
                ..
            } if card.run() != Some(run) || status <= Status::Running => Err(moved_on(card)),
            _ if status == Status::Running => Err(Error::refused(format!("{id} is already running."))),
            Self::Start(_) if status == Status::Triage => Err(Error::refused(format!(
                "{id} is in triage. Move it to todo or ready first."
            ))),
            Self::Start(_) if !status.is_waiting() => Err(Error::refused(format!(
                "{id} is in the {status} column. Use retry to run it again."
            ))),
            Self::Start(_) | Self::Retry { .. } => Ok(()),
        }
    }
}

impl Dispatcher {
    /// Starts one card from `backlog`, `todo` or `ready`. A chosen agent becomes the card's own.
    pub async fn start(&self, grant: &Grant, id: &CardId, choice: AgentChoice) -> Result<Start> {
        self.start_one(grant, id, Request::Start(choice)).await
    }

    /// Runs a card again, with `note` in the next attempt's context. If it cannot start now, it is left `ready`.
    /// With `expected_run`, it is refused unless the card still stands as that attempt left it.
    pub async fn retry(
        &self,
        grant: &Grant,
        id: &CardId,
        note: Option<Note>,
        expected_run: Option<&str>,
    ) -> Result<Start> {
        self.start_one(
            grant,
            id,
            Request::Retry {
                note,
                expected_run: expected_run.map(Into::into),
            },
        )
        .await
    }

    async fn start_one(&self, grant: &Grant, id: &CardId, request: Request) -> Result<Start> {
        grant.require(Access::Write)?;
        let (core, began) = (&self.0, Instant::now());
        if !matches!(
            request,
            Request::Retry {
                expected_run: Some(_),
                ..
            }
        ) {
            self.sessions().reclaim_if_deserted(grant, id).await?;
        }
        core.store.read(grant, |tx| request.check(&tx.card(id)?))?;
        if let Some(last) = core.live.on(id) {
            let gone = || {
                core.live
                    .until(|| core.live.on(id).is_none_or(|worker| !Arc::ptr_eq(&worker, &last)))
            };
            // Someone else may have started the card since it was read, and that worker must be left alone.
            if timeout(SLOT_WAIT, gone()).await.is_err()
                && !core
                    .store
                    .read(grant, |tx| Ok(attempt::holds(&tx.card(id)?, &last.run)))?
            {
                last.halt(Halt::stopped("The card was started again."));
                // If it is still there, the start is skipped and says so.
                let _ = timeout_at(began + 2 * SLOT_WAIT + core.settings.stop_grace(), gone()).await;
            }
        }

        let mut request = request;
        loop {
            let (shared, grant, id, asked) = (Arc::clone(core), grant.clone(), id.clone(), request.clone());
            let claim_and_launch = async move {
                let writer = Arc::clone(&shared);
                let begun = shared
                    .store
                    .write(&grant, move |tx| write_start(&writer, tx, &id, asked))
                    .await?;
                Ok(begun.map(|begun| attempt::launch(&shared, begun)))
            };
            match core.to_the_end(claim_and_launch).await? {
                Ok(worker) => return Ok(self.launched(&worker, began + LAUNCH_WAIT).await),
                Err(reason)
                    if reason.may_pass_when_a_worker_ends() && self.slot_freed(&[], began + SLOT_WAIT).await => {}
                Err(reason) => return Ok(Start::Skipped(reason)),
            }
            if let Request::Retry { .. } = request {
                request = Request::Start(AgentChoice::default());
            }
        }
    }

    /// Ends a card's worker and blocks the card. The worker is told first, so a locked database does not save it.
    /// From another process the dispatcher sees the blocked card and does the rest.
    pub async fn stop(&self, grant: &Grant, id: &CardId, expected_run: Option<&str>) -> Result<Stopped> {
        grant.require(Access::Write)?;
        let card = self.0.store.read(grant, |tx| tx.card(id))?;
        if expected_run.is_some_and(|run| card.run() != Some(run)) {
            return Err(moved_on(&card));
        }
        let halt = Halt::stopped(format!("Stopped by {}.", grant.actor().name));
        let worker = self
            .0
            .live
            .on(id)
            .filter(|worker| card.run() == Some(&worker.run.run_id));
        if let Some(worker) = &worker {
            worker.halt(halt.clone());
        }
        let claimed_at = |card: &Card| card.metadata.claim.as_ref().map(|claim| claim.claimed_at);
        let blocked = self.0.store.write(grant, move |tx| {
            let mut draft = Draft::open(tx, &card.id)?;
            let claim = draft.card.metadata.claim.clone();
            if (claim.is_none() && draft.card.status != Status::Running) || claimed_at(&draft.card) != claimed_at(&card)
            {
                return Err(Error::refused(format!("{} is not running.", card.id.short())));
            }
            halt.apply(&mut draft)?;
            draft.save()?;
            Ok(if claim.is_some_and(|claim| claim.supervised) {
                Stopped::Worker
            } else {
                Stopped::ClaimOnly
            })
        });
        match blocked.await {
            Err(Error::Refused(_)) if worker.is_some() && expected_run.is_none() => Ok(Stopped::AlreadyEnding),
            Err(Error::Busy | Error::Storage(_)) if worker.is_some() => Ok(Stopped::WorkerOnly),
            outcome => outcome,
        }
    }

    /// Refuses new starts on `board` and stops nothing. Says whether it was running until now.
    pub async fn pause(&self, grant: &Grant, board: &BoardId) -> Result<bool> {
        let board = board.clone();
        self.0.store.write(grant, move |tx| tx.set_paused(&board, true)).await
    }

    /// Lets `board` start cards again, and lifts the holds on its agents.
    pub async fn resume(&self, grant: &Grant, board: &BoardId) -> Result<Resumed> {
        let (core, board) = (Arc::clone(&self.0), board.clone());
        let resume = move |tx: &WriteTx| {
            let mut resumed = Resumed {
                was_paused: tx.set_paused(&board, false)?,
                released: Vec::new(),
            };
            for agent in core.agents.serving(Some(&board)) {
                resumed
                    .released
                    .extend(tx.release_agent(&agent.name)?.then(|| agent.name.clone()));
            }
            Ok(resumed)
        };
        self.0.store.write(grant, resume).await
    }
}

fn write_start(core: &Core, tx: &WriteTx, id: &CardId, request: Request) -> Result<Result<Begun, Reason>> {
    let mut draft = Draft::open(tx, id)?;
    request.check(&draft.card)?;
    let choice = match request {
        Request::Start(choice) => choice,
        Request::Retry { note, .. } => {
            draft.move_to(Status::Ready)?;
            draft.note(note.as_deref().unwrap_or_default())?;
            // The budget is for retries that nobody watches.
            if draft.card.retries_are_spent() {
                draft.card.metadata.failure_count = 0;
            }
            draft = Draft::of(tx, draft.save()?);
            AgentChoice::default()
        }
    };
    draft.settle();
    let card = &draft.card;
    if card.status != Status::Ready && card.tally.open_parents > 0 {
        return Ok(Err(Reason::WaitingOnParent));
    }
    if card.status == Status::Scheduled {
        return Ok(Err(Reason::Scheduled));
    }
    if let Some(reason) = core.data_only() {
        return Ok(Err(reason));
    }
    let agent = if choice.is_made() {
        core.agents.chosen(&card.board, &choice, card.agent_id.as_deref())?
    } else {
        match core.agents.taking(&card.board, card.agent_id.as_deref()) {
            Ok(agent) => agent,
            Err(reason) => return Ok(Err(reason)),
        }
    };
    let capacity = Capacity::read(core, tx, Asker::Person)?;
    if let Some(reason) = capacity.card_obstacle(card).or(capacity.obstacle(agent, &card.board)?) {
        return Ok(Err(reason));
    }
    if choice.is_made() {
        draft.card.agent_id = Some(agent.name.clone());
    }
    attempt::begin(tx, draft, Arc::clone(agent))
}

fn moved_on(card: &Card) -> Error {
    Error::refused(format!(
        "{} has moved on since then. It is now in {}.",
        card.id.short(),
        card.status
    ))
}
