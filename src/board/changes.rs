//! Working out a draft's events: one for each thing that changed.

use crate::model::{Card, Claim, Ending, Event, EventKind, ProtocolState, Stale};

pub(super) struct Change<'a> {
    pub before: &'a Card,
    pub card: &'a Card,
    /// Events that comparing the two cards would not show.
    pub recorded: &'a [EventKind],
    pub explanation: Option<&'a str>,
    pub ending: Option<Ending>,
}

impl Change<'_> {
    /// `event` makes a plain event of a kind.
    pub(super) fn events(&self, event: impl Fn(EventKind) -> Event + Copy) -> Vec<Event> {
        let (before, card) = (self.before, self.card);
        // A new parent is the cause of the move that comes with it.
        let (links, recorded): (Vec<EventKind>, Vec<EventKind>) =
            self.recorded.iter().partition(|&&kind| kind == EventKind::LinkAdded);
        let mut events: Vec<Event> = links.into_iter().map(event).collect();

        let protocol = card
            .metadata
            .worker_protocol
            .as_ref()
            .filter(|&now| before.metadata.worker_protocol.as_ref() != Some(now));
        events.extend(
            protocol
                .filter(|protocol| protocol.state == ProtocolState::Violated)
                .map(|_| event(EventKind::ProtocolViolation)),
        );
        if (before.status, before.position) != (card.status, card.position) {
            events.push(Event {
                from_status: Some(before.status),
                to_status: Some(card.status),
                detail: self.explanation.map(str::to_owned),
                ending: self.ending,
                ..event(EventKind::Moved)
            });
        }
        if before.status == card.status
            && card.tally.notifications > before.tally.notifications
            && (self.explanation.is_some() || matches!(self.ending, Some(Ending::Landed | Ending::NotLanded)))
        {
            // A second question or summary moves nothing, but people must still hear of it.
            let detail = self.explanation.map(str::to_owned);
            events.push(Event {
                to_status: Some(card.status),
                detail,
                ending: self.ending,
                ..event(EventKind::Notification)
            });
        }
        if before.is_queued() != card.is_queued() && card.status.is_waiting() && self.ending.is_none() {
            events.push(event(if card.is_queued() {
                EventKind::Queued
            } else {
                EventKind::Unqueued
            }));
        }
        if before.session() != card.session() {
            events.push(event(EventKind::Linked));
        }
        events.extend(claim_event(before.metadata.claim.as_ref(), card.metadata.claim.as_ref()).map(event));

        let edited = edited_fields(before, card);
        if !edited.is_empty() && !self.recorded.contains(&EventKind::Specified) {
            events.push(Event {
                detail: Some(edited.join(", ") + &replaced_text(before, card)),
                ..event(EventKind::Edited)
            });
        }
        events.extend(recorded.into_iter().map(event));
        if protocol.is_some() && !self.recorded.contains(&EventKind::Orchestration) {
            events.extend(
                protocol
                    .filter(|protocol| protocol.state != ProtocolState::Violated)
                    .map(|_| event(EventKind::Orchestration)),
            );
        }
        if before.is_archived() != card.is_archived() {
            events.push(event(if card.is_archived() {
                EventKind::Archived
            } else {
                EventKind::Unarchived
            }));
        }
        if let Some(stale) = newly_stale(before, card) {
            events.push(Event {
                detail: Some(stale.reason.to_string()),
                ..event(EventKind::Stale)
            });
        }
        if events.is_empty() {
            events.push(event(EventKind::Edited));
        }
        events
    }
}

pub(super) fn newly_stale<'a>(before: &Card, card: &'a Card) -> Option<&'a Stale> {
    let earlier = before.metadata.stale.as_ref().map(|stale| stale.detected_at);
    card.metadata
        .stale
        .as_ref()
        .filter(|stale| earlier != Some(stale.detected_at))
}

fn claim_event(before: Option<&Claim>, now: Option<&Claim>) -> Option<EventKind> {
    match (before, now) {
        _ if before == now => None,
        (_, None) => Some(EventKind::Released),
        (Some(before), Some(now)) if (&before.owner_id, before.claimed_at) == (&now.owner_id, now.claimed_at) => {
            Some(EventKind::Heartbeat)
        }
        (_, Some(_)) => Some(EventKind::Claimed),
    }
}

/// The title and the notes as they were, each from a new line, unless the edit only added to them.
fn replaced_text(before: &Card, card: &Card) -> String {
    let texts = [
        ("The title was", Some(&before.title), Some(&card.title)),
        ("The notes were", before.notes.as_ref(), card.notes.as_ref()),
    ];
    let replaced = texts.into_iter().filter_map(|(heading, old, new)| {
        let old = old.filter(|old| !new.is_some_and(|new| new.contains(old.as_str())))?;
        Some(format!("\n{heading}: {old}"))
    });
    replaced.collect()
}

fn edited_fields(before: &Card, card: &Card) -> Vec<&'static str> {
    let (old, new) = (&before.metadata.automation, &card.metadata.automation);
    let fields = [
        ("title", before.title != card.title),
        ("notes", before.notes != card.notes),
        ("priority", before.priority != card.priority),
        ("labels", before.labels != card.labels),
        ("agent", before.agent_id != card.agent_id),
        ("board", before.board != card.board),
        ("task", before.task_id != card.task_id),
        ("source", before.source_url != card.source_url),
        ("template", before.metadata.template_id != card.metadata.template_id),
        ("schedule", old.scheduled_at != new.scheduled_at),
        ("workspace", old.workspace != new.workspace),
        ("tenant", old.tenant != new.tenant),
        ("skills", old.skills != new.skills),
        (
            "limits",
            (old.max_retries, old.max_runtime_seconds) != (new.max_retries, new.max_runtime_seconds),
        ),
    ];
    fields
        .into_iter()
        .filter_map(|(name, changed)| changed.then_some(name))
        .collect()
}
