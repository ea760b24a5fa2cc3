//! What a dispatch did, what it left, and why.

use super::advice::{Surface, next_step, why_not_started};
use super::many::add_rows;
use super::reply::{Reply, Tone};
use super::row::{card_row, short_id};
use super::units::counted;
use crate::dispatch::{Reason, Report, Skipped};
use crate::model::{CardView, Summary};

/// How many cards of a group are named. Also the number of buttons in a row.
pub(crate) const CARDS_NAMED: usize = 5;

pub(crate) fn dispatch_reply(report: &Report, with_board: bool, surface: Surface) -> Reply {
    let started = counted(report.started.len() as u64, "card");
    let mut reply = match (report.dry_run, report.started.is_empty()) {
        (true, true) => Reply::titled(Tone::Neutral, "Nothing would start"),
        (true, false) => Reply::titled(Tone::Neutral, format!("Would start {started}")),
        (false, true) => Reply::titled(Tone::Neutral, "Nothing started"),
        (false, false) => Reply::titled(Tone::Success, format!("Started {started}")),
    };
    if let Some(reason) = &report.data_only {
        let effect = if report.dry_run {
            "would only update"
        } else {
            "only updated"
        };
        reply.line(format!("{} Dispatch {effect} the board.", why_not_started(reason)));
        reply.line(next_step(reason, surface));
    } else if report.count == 0 && report.skipped.is_empty() {
        reply.line("No card is ready.");
    }
    for card in &report.started {
        reply.line(short_id(&card.card_id).text(format!(" {} · {}", card.title, card.agent_id)));
    }
    if !report.start_failures.is_empty() {
        reply.tone = Tone::Failure;
        reply.heading("Failed to start");
    }
    for failure in &report.start_failures {
        reply.line(short_id(&failure.card_id).text(format!(" {}", failure.title)));
        reply.quote(failure.error.clone());
    }
    let changes = [
        ("Promoted to ready", &report.promoted),
        ("Blocked for want of time or retries", &report.blocked),
        ("Freed from an expired claim", &report.reclaimed),
        ("Marked to be broken down", &report.orchestrated),
    ];
    for (heading, cards) in changes.into_iter().filter(|(_, cards)| !cards.is_empty()) {
        reply.heading(heading);
        let rows = cards
            .iter()
            .map(|CardView { card, .. }| card_row(&card.into(), with_board));
        add_rows(&mut reply, rows.take(CARDS_NAMED), cards.len() as u64);
    }
    for Skipped { reason, count, cards } in report.skipped.iter().chain(&report.waiting) {
        let state = match reason {
            Reason::InTodo => "in todo",
            Reason::WaitingOnParent => "waiting",
            Reason::Scheduled => "scheduled",
            _ => "ready, not started",
        };
        reply.heading(format!("{} {state}", counted(*count, "card")));
        if report.data_only.as_ref() != Some(reason) {
            reply.line(format!(
                "{} {}",
                why_not_started(reason),
                advice(reason, cards, surface)
            ));
        }
        let rows = cards.iter().map(|card| {
            card_row(
                &Summary {
                    open_parents: 0,
                    ..card.clone()
                },
                with_board,
            )
        });
        add_rows(&mut reply, rows.take(CARDS_NAMED), *count);
    }
    reply.footer = report.dry_run.then(|| "Dry run: nothing was changed.".to_owned());
    reply
}

/// Nobody is told to dispatch again for a card that is queued.
fn advice(reason: &Reason, cards: &[Summary], surface: Surface) -> String {
    use Reason::{Busy, MaxRunning, MaxStarts, Scheduled, WaitingOnParent};

    let step = next_step(reason, surface);
    let is_to_dispatch = matches!(
        reason,
        Scheduled | WaitingOnParent | Busy { .. } | MaxRunning(_) | MaxStarts(_)
    );
    match cards.iter().filter(|card| is_to_dispatch && card.is_queued).count() {
        0 => step.to_owned(),
        queued if queued == cards.len() => "A queued card needs no dispatch.".to_owned(),
        _ => format!("{step} A queued card needs no dispatch."),
    }
}
