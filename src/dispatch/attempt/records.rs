//! An attempt's writes while it lasts: its claim and intent, its acceptance, its heartbeat, and a halt.
//!
//! Each first checks that the card is still this attempt's, so that nothing late lands on a card that has moved on.

use std::sync::Arc;

use crate::board::{DEFAULT_CLAIM_SECONDS, Draft};
use crate::dispatch::agents::Agent;
use crate::dispatch::day;
use crate::dispatch::queue::{Reason, Started};
use crate::dispatch::runtimes::Accepted;
use crate::model::{
    Card, ClaimKey, Error, EventKind, Execution, ExecutionStatus, Launch, LaunchPhase, LogLevel, MINUTE, Millis,
    Result, Text, new_id,
};
use crate::store::{OpenRun, WriteTx};

/// The characters kept of each part of a session key.
const KEY_PART: usize = 96;
/// A sixth of the claim's lifetime, so that several renewals can fail.
const RENEWAL: Millis = 5 * MINUTE;

/// An attempt that is committed and not yet launched.
pub(crate) struct Begun {
    pub card: Card,
    pub run: OpenRun,
    pub agent: Arc<Agent>,
    pub key: ClaimKey,
}

impl Begun {
    pub fn started(&self) -> Started {
        Started::of(&self.run, &self.card.title)
    }
}

/// Claims the card for `agent` and stores the intent to launch. If the board refuses the claim, nothing is written.
pub(crate) fn begin(tx: &WriteTx, mut draft: Draft, agent: Arc<Agent>) -> Result<Result<Begun, Reason>> {
    let key = match draft.claim(&agent.name, DEFAULT_CLAIM_SECONDS, None) {
        Err(Error::Refused(rule)) => return Ok(Err(Reason::Refused(rule))),
        claimed => claimed?,
    };
    // A card moved by hand out of `running` may still show the run that it had.
    draft.end_run(ExecutionStatus::Idle, Some("Another attempt took its place."))?;
    let (card, now) = (&mut draft.card, tx.now());
    let run = OpenRun {
        card: card.id.clone(),
        run_id: format!("workboard:{}:{}", card.id, card.updated_at),
        session_key: session_key(card),
        board: card.board.clone(),
        agent: agent.name.clone(),
        started_at: now,
        fills_slot: true,
    };
    card.metadata.claim.iter_mut().for_each(|claim| claim.supervised = true);
    (card.session_key, card.run_id) = (Some(run.session_key.clone()), Some(run.run_id.clone()));
    (card.metadata.worker_protocol, card.metadata.stale) = (None, None);
    card.execution = Some(Execution {
        id: new_id(),
        status: ExecutionStatus::Running,
        engine: Text::cut(agent.settings.runtime.as_str()),
        model: agent.settings.model.as_deref().and_then(Text::cut),
        session_key: card.session_key.clone(),
        run_id: card.run_id.clone(),
        started_at: now,
        updated_at: now,
        ..Execution::default()
    });
    card.metadata.automation.launch = Some(Launch {
        phase: LaunchPhase::Prepared,
        requested_session_key: run.session_key.clone(),
        provisional_run_id: run.run_id.clone(),
        prepared_at: now,
        accepted_at: None,
        accepted_session_key: None,
        accepted_run_id: None,
        failed_at: None,
        reason: None,
    });
    draft.record(EventKind::Dispatch);
    tx.open_run(&run, &day::of(now))?;
    Ok(Ok(Begun {
        card: draft.save()?,
        run,
        agent,
        key,
    }))
}

/// The key that OpenClaw gives a card's session.
fn session_key(card: &Card) -> String {
    let own = format!(
        "subagent:workboard-{}-{}",
        key_part(card.board.as_str()),
        key_part(card.id.as_str())
    );
    card.agent_id
        .as_ref()
        .map_or(own.clone(), |agent| format!("agent:{}:{own}", key_part(agent)))
}

fn key_part(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let mut part = words.collect::<Vec<_>>().join("-");
    part.truncate(KEY_PART);
    part
}

/// Whether the card still has the claim that `run` began with.
pub(crate) fn holds(card: &Card, run: &OpenRun) -> bool {
    card.metadata
        .claim
        .as_ref()
        .is_some_and(|claim| claim.supervised && claim.claimed_at == run.started_at)
}

/// The card's launch, if it is that of `run` and nothing has come of it yet.
pub(super) fn pending_launch<'a>(card: &'a mut Card, run: &OpenRun) -> Option<&'a mut Launch> {
    let launch = card.metadata.automation.launch.as_mut();
    launch.filter(|launch| launch.provisional_run_id == run.run_id && launch.phase == LaunchPhase::Prepared)
}

/// Changes the card, if it still exists.
pub(super) fn edit(tx: &WriteTx, run: &OpenRun, change: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
    let Some(card) = tx.find_card(&run.card)? else {
        return Ok(());
    };
    let mut draft = Draft::of(tx, card);
    change(&mut draft)?;
    draft.save().map(drop)
}

pub(super) fn accept(tx: &WriteTx, run: &OpenRun, accepted: &Accepted) -> Result<()> {
    edit(tx, run, |draft| {
        let Some(launch) = pending_launch(&mut draft.card, run) else {
            return Ok(());
        };
        let session_key = Some(accepted.session_key.as_ref().unwrap_or(&run.session_key).clone());
        launch.phase = LaunchPhase::Accepted;
        launch.accepted_at = Some(tx.now());
        launch.accepted_session_key = session_key.clone();
        launch.accepted_run_id = Some(run.run_id.clone());
        let card = &mut draft.card;
        if let Some(execution) = card
            .execution
            .as_mut()
            .filter(|known| known.run_id.as_ref() == Some(&run.run_id))
        {
            execution.model = accepted.model.as_deref().and_then(Text::cut).or(execution.model.take());
            execution.session_key = session_key.clone();
            card.session_key = session_key;
        }
        draft.log(LogLevel::Info, &format!("{} took the card.", run.agent))
    })
}

/// Whether the claim is this run's, and old by the wall clock.
pub(super) fn needs_renewal(card: &Card, run: &OpenRun, now: Millis) -> bool {
    holds(card, run)
        && card
            .metadata
            .claim
            .as_ref()
            .is_some_and(|claim| now - claim.last_heartbeat_at >= RENEWAL)
}

pub(super) fn renew_claim(tx: &WriteTx, run: &OpenRun) -> Result<()> {
    edit(tx, run, |draft| {
        if needs_renewal(&draft.card, run, tx.now()) {
            draft
                .card
                .metadata
                .claim
                .iter_mut()
                .for_each(|claim| claim.renew(tx.now()));
        }
        Ok(())
    })
}

/// Why we end a worker before it has finished.
#[derive(Clone, Debug)]
pub(crate) struct Halt {
    pub cause: String,
    /// Whether it counts against the card's retries.
    pub is_failure: bool,
}

impl Halt {
    pub fn stopped(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            is_failure: false,
        }
    }

    pub fn failed(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            is_failure: true,
        }
    }

    /// Blocks the card. Its claim goes, so the worker's key stops working at once.
    pub fn apply(&self, draft: &mut Draft) -> Result<()> {
        if self.is_failure {
            draft.log(LogLevel::Error, &self.cause)?;
            return draft.block(&self.cause);
        }
        let failures = draft.card.metadata.failure_count;
        draft.end_run(ExecutionStatus::Idle, Some(&self.cause))?;
        draft.block(&self.cause)?;
        draft.card.metadata.failure_count = failures;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_key_is_the_one_that_openclaw_derives() {
        let mut card = Card::new("c:1".parse().unwrap(), "Title".parse().unwrap(), 0);
        card.set_board("ops.eu".parse().unwrap());
        assert_eq!(session_key(&card), "subagent:workboard-ops-eu-c-1");
        card.agent_id = Some("-My  ünit_1-".into());
        assert_eq!(session_key(&card), "agent:My-nit_1:subagent:workboard-ops-eu-c-1");
    }
}
