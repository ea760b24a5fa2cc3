//! What is said after a change to several cards.

use super::advice::{Surface, next_step, why_not_started};
use super::queue::queued;
use super::reply::{Line, Reply, Tone};
use super::row::{card_row, short_id};
use super::units::{counted, grouped};
use crate::dispatch::Start;
use crate::model::{Card, Summary};

/// About a phone's screen.
const ROWS: usize = 10;

/// The first few of `count` cards, and how many more there are.
pub(crate) fn add_rows(reply: &mut Reply, rows: impl IntoIterator<Item = Line>, count: u64) {
    let mut rest = count;
    for row in rows.into_iter().take(ROWS) {
        reply.line(row);
        rest = rest.saturating_sub(1);
    }
    if rest > 0 {
        reply.line(format!("and {} more", grouped(rest)));
    }
}

pub(crate) fn started_many(starts: &[(Summary, Start)], with_board: bool, surface: Surface) -> Reply {
    let (mut started, mut waiting, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for (card, start) in starts {
        let row = card_row(
            &Summary {
                open_parents: 0,
                ..card.clone()
            },
            with_board,
        );
        match start {
            Start::Started(_) => started.push(row),
            Start::Queued(reason) => waiting.push((reason, row)),
            Start::Failed(_) => failed.push(row),
            Start::Skipped(reason) => {
                let why = format!(": {} {}", why_not_started(reason), next_step(reason, surface));
                return Reply::saying(
                    Tone::Refusal,
                    Line::from("Nothing was started. ").then(short_id(&card.id)).text(why),
                );
            }
        }
    }
    let mut reply = Reply::new(if failed.is_empty() {
        Tone::Success
    } else {
        Tone::Failure
    });
    for (heading, rows) in [("Started", started), ("Failed to start", failed)] {
        let count = rows.len() as u64;
        if count > 0 {
            reply.heading(format!("{heading} {}", counted(count, "card")));
            add_rows(&mut reply, rows, count);
        }
    }
    if !waiting.is_empty() {
        let count = waiting.len() as u64;
        reply.heading(format!("Queued {}", counted(count, "card")));
        let rows = waiting
            .into_iter()
            .map(|(reason, row)| row.text(" · ").then(queued(Some(reason), surface)));
        add_rows(&mut reply, rows, count);
    }
    reply
}

/// The cards that the worker of `maker` made, and that nobody has asked to start.
pub(crate) fn add_unstarted(reply: &mut Reply, maker: &Card, cards: &[&Card]) {
    if cards.is_empty() {
        return;
    }
    let count = cards.len() as u64;
    reply.heading(if maker.metadata.is_plan {
        format!("{} left in backlog", counted(count, "step"))
    } else {
        format!("It made {}, not started yet", counted(count, "card"))
    });
    add_rows(reply, cards.iter().map(|&card| card_row(&card.into(), false)), count);
    if cards.iter().any(|card| card.tally.children > 0) {
        reply.line("A card that comes after one of these waits until that one is done.");
    }
}
