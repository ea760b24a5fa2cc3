//! Which events are news, and what is known about each.

use crate::board;
use crate::chat::outbox::audience::interested_in;
use crate::model::{
    Attachment, Attempt, Card, Ending, Event, EventKind, LoggedEvent, MINUTE, PersonId, Proof, Result, Status,
};
use crate::present::{self, Block};
use crate::store::Tx;

/// How far back to look for an event's attempt, and for proof.
const RECENT_ENTRIES: u32 = 8;
const EVENTS_AHEAD: u32 = 100;

#[derive(Debug)]
pub(crate) struct News {
    pub(super) sequence: i64,
    pub event: Event,
    /// As it is now, which may be later than the event.
    pub card: Card,
    pub(super) attempt: Option<Attempt>,
    /// It tells of the attempt's end, or of one that is still running. A later move is about the card alone.
    pub(super) is_about_work: bool,
    pub(super) proof: Vec<Proof>,
    /// Present if the notice is to show the attempt's work. It is empty if that changes no file.
    pub(super) diff: Option<String>,
    /// The files that the attempt named as its results.
    pub(super) artifacts: Vec<Attachment>,
    /// The work is as it was at the last review.
    pub(super) is_unchanged: bool,
    /// Of a plan that is up for review.
    pub(super) steps: Vec<Block>,
    /// The cards that the work brought, and that nobody has asked to start.
    pub(super) unstarted: Vec<Card>,
    /// What became of a card that needed a person, if it no longer does.
    pub(super) sequel: Option<Sequel>,
}

#[derive(Debug)]
pub(super) struct Sequel {
    pub event: Event,
    /// Whoever moved the card on said something to it first.
    pub came_with_words: bool,
}

/// Whether `event` puts out of date a notice that asked for a person.
pub(super) fn moves_on(event: &Event) -> bool {
    match event.kind {
        EventKind::Moved => event.from_status != event.to_status,
        kind => matches!(kind, EventKind::Approved | EventKind::Archived),
    }
}

impl Sequel {
    fn load(tx: &Tx, card: &Card, after: i64) -> Result<Option<Self>> {
        let later = tx.events_since(card, after, EVENTS_AHEAD)?;
        // An approval says more than the move that came with it.
        let approval_with = |moved: &Event| {
            later
                .iter()
                .find(|it| it.kind == EventKind::Approved && it.at == moved.at)
        };
        Ok(later.iter().find(|event| moves_on(event)).map(|event| {
            let event = approval_with(event).unwrap_or(event);
            let is_theirs = |said: &Event| said.actor == event.actor && (said.at - event.at).abs() < MINUTE;
            Self {
                came_with_words: later
                    .iter()
                    .any(|said| said.kind == EventKind::CommentAdded && is_theirs(said)),
                event: event.clone(),
            }
        }))
    }
}

impl News {
    pub(crate) fn is_news(logged: &LoggedEvent) -> bool {
        let event = &logged.event;
        let has_ended = matches!(event.to_status, Some(Status::Done | Status::Review | Status::Blocked));
        // A failed check that goes back to its agent needs nobody, but whoever approved work is waiting for it to land.
        let is_sent_back = event.ending == Some(Ending::Returned) && event.from_status == Some(Status::Review);
        let is_news = match event.kind {
            EventKind::Moved => (has_ended || is_sent_back) && event.from_status != event.to_status,
            // A second question or summary, which leaves the card where it was.
            EventKind::Notification => has_ended || event.ending == Some(Ending::Landed),
            kind => matches!(kind, EventKind::Stale | EventKind::Announced),
        };
        is_news && !logged.imported
    }

    /// `None` if the card is gone, or has left the board on which this happened.
    pub(crate) fn load(tx: &Tx, logged: LoggedEvent) -> Result<Option<Self>> {
        let card = logged.card.map(|id| tx.find_card(&id)).transpose()?.flatten();
        let Some(card) = card.filter(|card| card.board == logged.board) else {
            return Ok(None);
        };
        let event = logged.event;
        let sequel = match event.to_status {
            Some(Status::Review | Status::Blocked) => Sequel::load(tx, &card, logged.sequence)?,
            _ => None,
        };
        // The clock may have gone back during the attempt, so the time decides only where no run id can.
        let has_begun = |attempt: &Attempt| event.run_id.is_some() || attempt.started_at <= event.at;
        let attempts = tx.newest::<Attempt>(&card, RECENT_ENTRIES)?;
        let mut attempt = attempts
            .into_iter()
            .rfind(|it| it.run_id == event.run_id && has_begun(it));
        let since = attempt
            .as_ref()
            .map(|attempt| attempt.started_at)
            .filter(|start| *start <= event.at)
            .unwrap_or(0);
        let mut proof = tx.newest::<Proof>(&card, RECENT_ENTRIES)?;
        let is_of_landing = event.from_status != Some(Status::Running)
            && matches!(
                event.ending,
                Some(Ending::Landed | Ending::NotLanded | Ending::Returned)
            );
        proof.retain(|proof| (since..=event.at).contains(&proof.created_at) && !is_of_landing);
        let is_about_work = event.kind == EventKind::Stale
            || event.from_status == Some(Status::Running)
            || event.ending == Some(Ending::Unsaved);
        // Whoever is offered Approve must be shown what they would approve.
        let shows_changes = is_about_work || event.to_status == Some(Status::Review);
        let diff = attempt
            .as_ref()
            .filter(|_| shows_changes)
            .map(|attempt| tx.diff(&card, &attempt.id))
            .transpose()?
            .map(Option::unwrap_or_default);
        let new_diff = attempt
            .as_ref()
            .filter(|_| diff.is_some())
            .map(|attempt| tx.new_diff(&card, &attempt.id));
        let artifacts = attempt
            .as_ref()
            .filter(|_| is_about_work)
            .map(|it| tx.artifact_files(&card, &it.id));
        let artifacts = artifacts.transpose()?.unwrap_or_default();
        let is_unchanged = new_diff.transpose()?.flatten().is_some_and(|new| new.is_empty());
        if let Some(attempt) = attempt.as_mut().filter(|_| is_of_landing) {
            // The landing has newer news of the base.
            attempt.trial_merge = None;
        }
        let is_in_review = event.to_status == Some(Status::Review) && card.status == Status::Review;
        let is_finished = is_in_review || (event.to_status == Some(Status::Done) && card.status == Status::Done);
        let mut unstarted = if is_finished && !card.metadata.is_plan {
            board::waiting_made_by(tx, &card)?
        } else {
            Vec::new()
        };
        unstarted.retain(|card| !card.is_queued());
        Ok(Some(Self {
            unstarted,
            steps: if is_in_review {
                present::steps(tx, &card)?
            } else {
                Vec::new()
            },
            is_unchanged,
            artifacts,
            sequel,
            sequence: logged.sequence,
            event,
            card,
            attempt,
            is_about_work,
            proof,
            diff,
        }))
    }

    /// Whether the card is still where this left it, after the same attempt.
    pub(crate) fn is_current(&self) -> bool {
        let is_same_status = self.event.to_status.is_none_or(|status| status == self.card.status);
        let has_moved_since = self.card.status_changed_at.is_some_and(|moved| moved > self.event.at);
        self.sequel.is_none() && is_same_status && !has_moved_since && self.card.run() == self.event.run_id.as_deref()
    }
}

/// Those who care about `card`, apart from whoever caused `event`.
pub(super) fn people_to_tell(tx: &Tx, card: &Card, event: &Event) -> Result<Vec<PersonId>> {
    let mut people = interested_in(tx, card)?;
    people.retain(|person| event.actor.as_ref().is_none_or(|actor| actor.id != person.as_str()));
    Ok(people)
}
