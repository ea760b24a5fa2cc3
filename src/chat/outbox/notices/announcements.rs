//! What a notice says when it is about more than one card: a rest, a cap, or a crash.

use crate::commands::{card_buttons, retry_all_button};
use crate::dispatch::Reason;
use crate::model::{Announcement, Card, Millis, shorten};
use crate::present::{self, Line, Reply, Surface, Tone, counted, next_step, short_id, why_not_started};

const TITLE_CHARS: usize = 80;

pub(super) fn headline(announcement: &Announcement) -> &'static str {
    match announcement {
        Announcement::Rest(_) => "⏸️ An agent rests",
        Announcement::DailyStarts(_) | Announcement::DailySpend(_) => "⏸️ A daily cap stops work",
        Announcement::WiderThanMaker { .. } => "✋ Needs a person to start it",
        Announcement::NoAgent(_) | Announcement::ParentArchived(_) => "🚧 Queued work cannot start",
        Announcement::RepeatEnded { .. } => "⏹️ No longer repeats",
    }
}

/// `card` is the first that it concerned.
pub(super) fn announcement(announcement: &Announcement, card: &Card) -> Reply {
    let mut reply = Reply::titled(Tone::Attention, headline(announcement));
    let first_to_wait = || Line::from("First to wait: ").then(named(card));
    let mut capped = |reason, key| {
        reply.line(format!(
            "{} Running cards carry on, and the rest start by themselves tomorrow.",
            why_not_started(&reason)
        ));
        reply.line(
            Line::from("To go on today, raise ")
                .code(key)
                .text(" in the config and restart."),
        );
        reply.line(first_to_wait());
    };
    match announcement.clone() {
        Announcement::DailyStarts(cap) => capped(Reason::DailyStarts(cap), "dispatch.daily_starts"),
        Announcement::DailySpend(cap) => capped(Reason::DailySpend(cap), "dispatch.daily_spend_usd"),
        Announcement::Rest(rest) => {
            reply.line(present::resting(&rest).text(match rest.backoffs {
                0 => "",
                _ => " If it is refused again it waits longer, with no further notice.",
            }));
            reply.quote(rest.cause);
            reply.line(
                Line::from("Its cards wait, and start by themselves. ")
                    .code("/workboard resume")
                    .text(" ends the rest now."),
            );
            reply.line(first_to_wait());
        }
        Announcement::WiderThanMaker { agent, maker } => {
            let reason = Reason::WiderThanMaker { agent, maker };
            reply.line(named(card));
            reply.line(format!(
                "{} {}",
                why_not_started(&reason),
                next_step(&reason, Surface::Chat)
            ));
            reply.footer = Some("Any other card that the same worker made for that agent waits too".to_owned());
            reply.buttons = card_buttons(card);
        }
        Announcement::NoAgent(Some(agent)) => add_stuck(
            &mut reply,
            card,
            &Reason::NoSuchAgent {
                agent,
                board: card.board.clone(),
            },
        ),
        Announcement::NoAgent(None) => add_stuck(&mut reply, card, &Reason::Unassigned),
        Announcement::ParentArchived(parent) => add_stuck(&mut reply, card, &Reason::ParentArchived(parent)),
        Announcement::RepeatEnded { author } => {
            reply.line(named(card));
            reply.line(format!(
                "{author} asked for it, and may no longer write on this board. It is in backlog."
            ));
        }
    }
    reply
}

fn add_stuck(reply: &mut Reply, card: &Card, reason: &Reason) {
    reply.line(named(card));
    reply.line(format!(
        "{} {}",
        why_not_started(reason),
        next_step(reason, Surface::Chat)
    ));
    reply.footer = Some("It stays queued. /workboard diagnostics lists any others".to_owned());
}

/// The cards that were blocked `at` one instant, after a crash.
pub(super) fn interrupted(cards: &[&Card], at: Millis) -> Reply {
    let mut reply = Reply::titled(
        Tone::Attention,
        format!("⏹️ Interrupted: {}", counted(cards.len() as u64, "card")),
    );
    reply.line("Workboard ended unexpectedly while these ran, so they are blocked. Their work so far is kept.");
    cards.iter().for_each(|card| reply.line(named(card)));
    reply.buttons.push(retry_all_button(at));
    reply
}

pub(super) fn named(card: &Card) -> Line {
    short_id(&card.id).text(format!(" {}", shorten(&card.title, TITLE_CHARS)))
}
