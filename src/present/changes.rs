//! What is said after a change to one card.

use super::advice::{Surface, next_step, why_not_started};
use super::queue::queued;
use super::reply::{About, Line, Reply, Tone};
use super::row::{card_row, short_id};
use super::units::counted;
use crate::auth::Grant;
use crate::dispatch::{Start, Stopped};
use crate::model::{Card, CardId, Status, Summary, shorten};

const EXCERPT_CHARS: usize = 300;

/// What was done, then the card. Its board is named unless it is the channel's own.
pub(crate) fn changed(deed: impl Into<Line>, card: &Card, grant: &Grant) -> Reply {
    // The deed and the lines after it say these, where they matter.
    let summary = Summary {
        archived: false,
        open_parents: 0,
        ..card.into()
    };
    Reply {
        about: Some(About::showing(card)),
        ..Reply::saying(
            Tone::Success,
            deed.into().then(card_row(&summary, grant.board().is_none())),
        )
    }
}

/// Enough of a comment to show the channel what was said. `show` has all of it.
pub(crate) fn excerpt(text: &str) -> String {
    shorten(text, EXCERPT_CHARS).into_owned()
}

/// The card's column, and what will take it further.
pub(crate) fn whereabouts(card: &Card) -> Line {
    let column = Line::from("In ").strong(card.status.as_str());
    match (card.status, card.metadata.automation.scheduled_at) {
        (Status::Scheduled, Some(time)) if card.is_queued() => {
            column.text(", and starts by itself ").time(time).text(".")
        }
        (Status::Scheduled, Some(time)) => column.text(", due ").time(time).text("."),
        _ if card.tally.open_parents > 0 => column.text(" until its parent is done."),
        _ if card.is_queued() => column.text(", and queued to start."),
        (Status::Ready, _) => column.text(" for the next dispatch."),
        (status, _) if status.is_startable() => column.text(" until it is started or moved to ready."),
        _ => column.text("."),
    }
}

pub(crate) fn add_start(reply: &mut Reply, start: &Start, column: Status) {
    match start {
        Start::Started(started) => reply.line(Line::new().strong(started.agent_id.clone()).text(" has started on it.")),
        Start::Queued(reason) => reply.line(queued(Some(reason), Surface::Chat)),
        Start::Skipped(reason) => {
            add_not_started(reply, &why_not_started(reason), column);
            reply.line(next_step(reason, Surface::Chat));
        }
        Start::Failed(failure) => {
            reply.tone = Tone::Failure;
            reply.line(Line::new().strong("It failed to start").text(" and is blocked."));
            reply.quote(failure.error.clone());
        }
    }
}

fn add_not_started(reply: &mut Reply, why: &str, column: Status) {
    reply.tone = Tone::Attention;
    reply.line(
        Line::new()
            .strong("Not started")
            .text(format!(", so it waits in {column}. {why}")),
    );
}

pub(crate) fn stop_reply(id: &CardId, stopped: Stopped) -> Reply {
    let outcome = match stopped {
        Stopped::Worker => ". It stays blocked until someone retries it.",
        Stopped::AlreadyEnding => ". It had already left running, and stays where it is.",
        Stopped::WorkerOnly => ". The board is busy, and will show it as blocked as soon as it can.",
        Stopped::Queue(column) => {
            let line = Line::from("Took ")
                .then(short_id(id))
                .text(format!(" out of the queue. It waits in {column}."));
            return Reply::saying(Tone::Success, line);
        }
        Stopped::Steps(count) => {
            let line = Line::from(format!("Stopped {} of ", counted(count, "step"))).then(short_id(id));
            return Reply::saying(Tone::Success, line.text(". Each waits for a start or a retry."));
        }
        Stopped::Repeat => " from repeating. It is in backlog, and no more will be made.",
        Stopped::Landing => " from landing. It stays in review.",
        Stopped::ClaimOnly => " and took its claim away. Its worker was started elsewhere, so it may still be running.",
    };
    Reply::saying(Tone::Success, Line::from("Stopped ").then(short_id(id)).text(outcome))
}
