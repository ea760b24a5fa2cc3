//! What the live board says.

use crate::dispatch::Overview;
use crate::model::{Counts, Result, Status};
use crate::present::{Line, Reply, Tone, card_row, counted, grouped, usd};
use crate::store::{Filter, LiveBoard, Order, Tx};

/// The rows of one column. With the longest titles, all three columns still fit one message.
const ROWS: usize = 5;

pub(super) fn live_board(tx: &Tx, live: &LiveBoard, today: &Overview) -> Result<Reply> {
    let on_board = Filter {
        board: Some(live.board.clone()),
        ..Filter::default()
    };
    let counts = tx.counts(&on_board)?;
    let needs_you = counts.of(Status::Review) + counts.of(Status::Blocked);
    let name = if live.board.is_default() {
        "Live board".to_owned()
    } else {
        format!("Live board: {}", live.board)
    };
    let mut reply = Reply::titled(if needs_you > 0 { Tone::Attention } else { Tone::Neutral }, name);
    if tx.is_paused(&live.board)? {
        reply.line("⏸️ Paused: no new cards will start.");
    }

    let add_column = |reply: &mut Reply, status: Status, mark: &'static str| -> Result<()> {
        let filter = Filter {
            status: Some(status),
            ..on_board.clone()
        };
        for card in tx.summaries(&filter, Order::Attention, None, ROWS)?.items {
            reply.line(Line::from(mark).then(card_row(&card, false)));
        }
        if let Some(more) = counts.of(status).checked_sub(ROWS as u64).filter(|more| *more > 0) {
            reply.line(format!("{mark}and {more} more in {status}"));
        }
        Ok(())
    };
    if needs_you == 0 {
        reply.line("Nothing needs you.");
    } else {
        reply.heading(format!("Needs you ({needs_you})"));
        add_column(&mut reply, Status::Review, "👀 ")?;
        add_column(&mut reply, Status::Blocked, "🚧 ")?;
    }
    if counts.of(Status::Running) > 0 {
        reply.heading(format!("Running ({})", counts.of(Status::Running)));
        add_column(&mut reply, Status::Running, "⏳ ")?;
    }
    reply.gap();
    reply.line(columns(&counts));
    reply.line(spend(today));
    reply.footer = Some(footer(live));
    Ok(reply)
}

fn columns(counts: &Counts) -> String {
    // No-break spaces, so that a narrow screen does not part a number from its column.
    let filled: Vec<_> = counts
        .by_status
        .iter()
        .map(|(status, count)| format!("{}\u{a0}{status}", grouped(*count)))
        .collect();
    if filled.is_empty() {
        "No cards yet.".to_owned()
    } else {
        filled.join(" · ")
    }
}

fn spend(today: &Overview) -> String {
    match today.starts_today {
        0 => "Today: no runs yet".to_owned(),
        runs => format!(
            "Today: {} · cost {}",
            counted(runs.into(), "run"),
            usd(today.spent_today_usd)
        ),
    }
}

fn footer(live: &LiveBoard) -> String {
    let mut footer = "Keeps itself up to date".to_owned();
    if live.posted.is_some() && !live.is_pinned {
        footer += " · Could not be pinned: I need permission to pin messages, and room among the pins";
    }
    if live.is_restored {
        footer += " · Put back after it was deleted; delete it again to be rid of it";
    }
    footer
}
