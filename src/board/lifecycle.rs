//! Cards follow the sessions that they are linked to.
//!
//! Reports come late, twice and out of order, so each is weighed against what the card already knows. A run that our
//! dispatcher launched belongs to its supervisor, and no report about it changes anything.

use super::draft::Draft;
use crate::model::{
    Attempt, AttemptMode, Card, CardId, Ending, Error, Millis, Result, SessionKey, SessionState, Stale, Status, Text,
    new_id,
};
use crate::store::{Tx, WriteTx};

const STALE_REASON: &str = "The linked session says that it is running, but has shown no sign of it for 30 minutes.";

/// What a Gateway says about a session, or about one task or run in it.
#[derive(Clone, Debug)]
pub struct SessionReport {
    pub state: SessionState,
    /// When it came to be so, by our clock.
    pub at: Millis,
    pub session_key: Option<String>,
    pub run_id: Option<String>,
    pub task_id: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
}

/// The cards that `report` would change, so that old news costs no write.
pub fn cards_behind(tx: &Tx, report: &SessionReport) -> Result<Vec<Card>> {
    let mut behind: Vec<Card> = Vec::new();
    for card in candidates(tx, report)? {
        if behind.iter().all(|known| known.id != card.id) && caught_up(tx, &card, report)?.is_some() {
            behind.push(card);
        }
    }
    Ok(behind)
}

/// Brings the card in line with `report`, if that is about it and is news.
pub fn follow_session(tx: &WriteTx, id: &CardId, report: &SessionReport) -> Result<Card> {
    let mut draft = Draft::of(tx, tx.card(id)?);
    let Some(followed) = caught_up(tx, &draft.card, report)? else {
        return Ok(draft.card);
    };
    let run_of = |card: &Card| card.linked_attempt().and_then(|attempt| attempt.run_id.clone());
    if run_of(&followed) != run_of(&draft.card) {
        draft.end_attempts(
            Ending::Stopped,
            Some("The session went on to another run before this one's end was seen."),
        )?;
    }
    draft.replace_attempt(None)?;
    draft.card = Card {
        tally: draft.card.tally,
        ..followed
    };
    draft.ending = ending_of(report.state).filter(|_| draft.card.status != draft.before.status);
    match (report.state, &report.error) {
        (SessionState::Failed, Some(error)) => draft.explain(&format!("The linked session failed: {error}")),
        (SessionState::Failed, None) => draft.explain("The linked session failed or was stopped."),
        (SessionState::Finished, _) => draft.explain("The linked session finished."),
        _ => {}
    }
    draft.save()
}

/// Links a card to a new session in which a person will do the work.
pub(crate) fn link_for_manual_work(tx: &WriteTx, id: &CardId, session_key: &str, agent: &str) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    check_open_to_manual_work(&draft.card)?;
    draft.withdraw("Another session was opened for the card.")?;
    let (session, now) = (Some(session_key.to_owned()), tx.now());
    let not_begun = Attempt {
        ending: Some(Ending::Stopped),
        ended_at: Some(now),
        ..manual_attempt(session, None, Some(agent), now)
    };
    draft.replace_attempt(Some(not_begun))?;
    let card = &mut draft.card;
    card.agent_id = Some(agent.to_owned());
    card.session_key = Some(session_key.to_owned());
    (card.run_id, card.task_id, card.metadata.stale) = (None, None, None);
    card.metadata.automation.scheduled_at = None;
    if card.status == Status::Scheduled {
        card.status = Status::Todo;
    }
    draft.save()
}

/// Refuses a card whose link must not be replaced.
pub(crate) fn check_open_to_manual_work(card: &Card) -> Result<()> {
    let id = card.id.short();
    match &card.metadata.claim {
        _ if card.is_archived() => Err(Error::refused(format!("{id} is archived. Restore it first."))),
        Some(claim) => Err(Error::refused(format!(
            "{id} is claimed by {}. Stop it first.",
            claim.owner_id
        ))),
        None => Ok(()),
    }
}

fn manual_attempt(session_key: Option<String>, run_id: Option<String>, agent: Option<&str>, at: Millis) -> Attempt {
    let client_id = new_id();
    Attempt {
        id: run_id.as_ref().or(session_key.as_ref()).unwrap_or(&client_id).clone(),
        client_id: Some(client_id),
        mode: Some(AttemptMode::Manual),
        agent_id: agent.map(str::to_owned),
        session_key,
        run_id,
        started_at: at,
        updated_at: at,
        ..Attempt::default()
    }
}

fn ending_of(state: SessionState) -> Option<Ending> {
    match state {
        SessionState::Active | SessionState::Stale => None,
        SessionState::Failed => Some(Ending::Failed),
        SessionState::Finished => Some(Ending::Submitted),
        SessionState::Idle | SessionState::Missing | SessionState::Unavailable => Some(Ending::Stopped),
    }
}

/// What a session would say of an attempt with this ending.
fn state_of(ending: Option<Ending>) -> SessionState {
    match ending {
        None => SessionState::Active,
        Some(ending) if ending.is_success() || ending == Ending::Unreported => SessionState::Finished,
        Some(ending) if ending.is_failure() => SessionState::Failed,
        Some(_) => SessionState::Idle,
    }
}

fn candidates(tx: &Tx, report: &SessionReport) -> Result<Vec<Card>> {
    let mut cards = Vec::new();
    if let Some(task) = &report.task_id {
        cards.extend(tx.cards_of_task(task)?);
    }
    if let Some(run) = &report.run_id {
        cards.extend(tx.cards_of_run(run)?);
    }
    if let Some(key) = &report.session_key {
        cards.extend(tx.cards_of_session(key)?);
        let key = SessionKey::parse(key);
        if let Some(id) = key.dispatched_card() {
            cards.extend(tx.cards_of_session(key.rest)?);
            cards.extend(tx.find_card(&id)?);
        }
    }
    Ok(cards)
}

/// `None` unless both are known.
fn agree(ours: Option<&str>, theirs: &Option<String>) -> Option<bool> {
    Some(ours? == theirs.as_deref()?)
}

fn is_about(report: &SessionReport, card: &Card) -> bool {
    let same_session = report.session_key.as_deref().and_then(|reported| {
        let key = SessionKey::parse(reported);
        match (card.session(), key.dispatched_card()) {
            (Some(linked), dispatched) => Some(linked == reported || (dispatched.is_some() && linked == key.rest)),
            (None, dispatched) => dispatched.map(|id| id == card.id),
        }
    });
    let same_task = agree(card.task_id.as_deref(), &report.task_id);
    if same_task == Some(true) || (agree(card.run(), &report.run_id) == Some(true) && same_session != Some(false)) {
        return true;
    }
    // A card that names a task or a run waits for that one. Once it has ended, the card follows the session again.
    let named_run = card
        .run_id
        .as_deref()
        .filter(|run| !run.starts_with(&format!("workboard:{}:", card.id)));
    let waits_for_another = (same_task == Some(false) || agree(named_run, &report.run_id) == Some(false))
        && card
            .linked_attempt()
            .is_none_or(|attempt| matches!(state_of(attempt.ending), SessionState::Idle | SessionState::Active));
    // The end of one task says nothing of what its session has done since.
    let task_ended = report.task_id.is_some() && report.state != SessionState::Active;
    same_session == Some(true) && !waits_for_another && !task_ended
}

fn is_news(tx: &Tx, report: &SessionReport, card: &Card) -> Result<bool> {
    // A card made in `todo` was put there by default, and one made elsewhere by choice.
    let placed_at = card
        .status_changed_at
        .or((card.status != Status::Todo).then_some(card.created_at));
    let since = card.metadata.lifecycle_status_source_updated_at.or(placed_at);
    if since.is_some_and(|since| report.at < since)
        || tx.open_attempt(&card.id)?.is_some()
        || tx.is_held_by_import(&card.board)?
    {
        return Ok(false);
    }
    let attempt: Option<Attempt> = report.run_id.as_ref().map_or(Ok(None), |run| tx.entry(card, run))?;
    Ok(attempt.is_none_or(|attempt| attempt.is_running()))
}

/// The card as `report` would leave it, unless that is as it is.
fn caught_up(tx: &Tx, card: &Card, report: &SessionReport) -> Result<Option<Card>> {
    use Status::{Backlog, Blocked, Ready, Review, Running, Todo};

    let (column, from): (_, &[Status]) = match report.state {
        SessionState::Active | SessionState::Stale => (Running, &[Backlog, Todo, Ready]),
        SessionState::Failed => (Blocked, &[Todo, Ready, Running]),
        SessionState::Finished => (Review, &[Todo, Ready, Running]),
        SessionState::Idle => (card.status, &[]),
        SessionState::Missing | SessionState::Unavailable => return Ok(None),
    };
    if card.is_archived() || !is_about(report, card) || !is_news(tx, report, card)? {
        return Ok(None);
    }
    let mut followed = card.clone();
    if from.contains(&card.status) && card.check_holds(column, tx.now()).is_ok() {
        followed.status = column;
        followed.metadata.lifecycle_status_source_updated_at = Some(report.at);
    }
    follow_run(&mut followed, report);
    followed.metadata.stale = Text::cut(STALE_REASON)
        .filter(|_| report.state == SessionState::Stale)
        .map(|reason| {
            let fresh = Stale {
                detected_at: tx.now(),
                last_session_updated_at: Some(report.at),
                reason,
            };
            card.metadata.stale.clone().unwrap_or(fresh)
        });
    Ok((followed != *card).then_some(followed))
}

fn follow_run(card: &mut Card, report: &SessionReport) {
    let ending = ending_of(report.state);
    let is_same_run = |attempt: &Attempt| agree(attempt.run_id.as_deref(), &report.run_id) != Some(false);
    let says_the_same = |attempt: &Attempt| is_same_run(attempt) && state_of(attempt.ending) == state_of(ending);
    if card
        .linked_attempt()
        .is_some_and(|attempt| report.at < attempt.updated_at || says_the_same(attempt))
    {
        return;
    }
    if report.session_key.is_some() {
        card.session_key.clone_from(&report.session_key);
    }
    let session_key = card.session().map(str::to_owned);
    let mut attempt = match card.running_attempt().filter(|attempt| is_same_run(attempt)) {
        Some(running) => Attempt {
            session_key,
            ..running.clone()
        },
        None => manual_attempt(session_key, report.run_id.clone(), card.worker(), report.at),
    };
    (attempt.ending, attempt.ended_at, attempt.updated_at) = (ending, ending.map(|_| report.at), report.at);
    attempt.error = report.error.as_deref().and_then(Text::cut).or(attempt.error);
    card.run_id
        .take_if(|named| agree(Some(named), &attempt.run_id) == Some(false));
    card.attempt = Some(attempt);
}
