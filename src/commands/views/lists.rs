//! A page of cards, and the cards that are stuck.

use crate::commands::filters::{ListFilters, Only};
use crate::commands::help::typed_command;
use crate::dispatch::{Dispatcher, PermissionRequest, Stuck};
use crate::model::{BoardId, Card, Millis, Result, Status, Summary, shorten};
use crate::present::{
    Line, Reply, Surface, Tone, card_row, next_step, standing, status_heading, total_cards, why_not_started,
};
use crate::store::{Page, Tx};

/// Of the causes that keep queued cards from starting, and of the cards of each.
const STUCK_SHOWN: usize = 3;

/// Makes rows that say why each card is where it is, and since when.
pub(crate) struct Rows<'a> {
    pub tx: &'a Tx<'a>,
    pub dispatcher: &'a Dispatcher,
    pub requests: Vec<PermissionRequest>,
    /// The one that they cover, if they do not cover them all.
    pub board: Option<BoardId>,
}

impl Rows<'_> {
    pub(super) fn of(&self, card: &Summary) -> Result<Line> {
        let row = card_row(card, self.board.is_none()).then(standing(self.tx, self.dispatcher, card)?);
        // A card that was moved from another process keeps its request until the worker has heard.
        let is_asking = card.status == Status::Running && self.requests.iter().any(|request| request.card == card.id);
        Ok(if is_asking {
            row.text(" · ").strong("waits for permission")
        } else {
            row
        })
    }

    pub(super) fn place(&self) -> String {
        self.board
            .as_ref()
            .map_or_else(|| "all boards".to_owned(), |board| format!("board {board}"))
    }
}

pub(crate) fn list(page: &Page<Summary>, filters: &ListFilters, rows: &Rows) -> Result<Reply> {
    let mut reply = Reply::new(Tone::Neutral);
    for group in page.items.chunk_by(|one, other| one.status == other.status) {
        reply.heading(status_heading(group[0].status));
        for card in group {
            reply.line(rows.of(card)?);
        }
    }
    let narrowing = narrowing(filters);
    if page.items.is_empty() {
        reply.line(match (page.previous, page.next) {
            (_, Some(_)) => "Nothing on this page, but there are more cards to look through.".into(),
            (Some(_), None) => "No more cards.".into(),
            (None, None) if !narrowing.is_empty() => "No cards match.".into(),
            (None, None) => Line::from("No cards yet. Add one with ")
                .code(typed_command("create <title>"))
                .text("."),
        });
    }
    let extent = match page.items.len() {
        shown if page.previous.or(page.next).is_some() => format!("{shown} of {}", total_cards(page.total)),
        _ => total_cards(page.total),
    };
    reply.footer = Some([vec![extent, rows.place()], narrowing].concat().join(" · "));
    if filters.only == Some(Only::Repeating) && !page.items.is_empty() {
        reply.gap();
        reply.line(Line::new().code(typed_command("stop <card>")).text(" ends a repeat."));
    }
    Ok(reply)
}

fn narrowing(filters: &ListFilters) -> Vec<String> {
    let named = |kind, value: &Option<String>| value.as_ref().map(|value| format!("{kind} “{}”", shorten(value, 40)));
    let all = [
        filters.status.map(|status| status.to_string()),
        filters.priority.map(|priority| format!("{priority} priority")),
        named("agent", &filters.agent),
        named("label", &filters.label),
        named("search", &filters.search),
        filters
            .person
            .as_ref()
            .map(|_| "made or followed by whoever asked".to_owned()),
        filters
            .only
            .map(|only| if only == Only::Queued { "queued" } else { "repeating" }.to_owned()),
        filters.include_archived.then(|| "archived too".to_owned()),
    ];
    all.into_iter().flatten().collect()
}

/// The queued cards that are `stuck` come first, on the first page.
pub(crate) fn diagnostics(page: &Page<Card>, stuck: &[Stuck], with_board: bool, now: Millis) -> Reply {
    let mut reply = Reply::new(Tone::Neutral);
    let stuck = if page.previous.is_none() { stuck } else { &[] };
    if !stuck.is_empty() {
        reply.heading("Stuck in the queue");
    }
    for Stuck { reason, cards } in stuck.iter().take(STUCK_SHOWN) {
        let rows = cards
            .iter()
            .take(STUCK_SHOWN)
            .map(|card| card_row(&card.into(), with_board));
        rows.for_each(|row| reply.line(row));
        let others = if cards.len() > STUCK_SHOWN {
            " More cards wait for the same."
        } else {
            ""
        };
        reply.line(
            Line::new()
                .strong(why_not_started(reason))
                .text(format!(" {}{others}", next_step(reason, Surface::Chat))),
        );
    }
    if stuck.len() > STUCK_SHOWN {
        reply.line(
            Line::new()
                .code(typed_command("list --queued"))
                .text(" has the others."),
        );
    }
    match page.items.first() {
        _ if !stuck.is_empty() => reply.tone = Tone::Attention,
        Some(first) if first.can_be_stuck() => reply.tone = Tone::Attention,
        _ if page.previous.is_none() => reply = Reply::saying(Tone::Success, "No card is stuck."),
        None => reply.line("No more cards."),
        Some(_) => {}
    }
    for group in page
        .items
        .chunk_by(|one, other| one.can_be_stuck() == other.can_be_stuck())
    {
        reply.heading(if group[0].can_be_stuck() {
            "Stuck"
        } else {
            "Finished or archived"
        });
        for card in group {
            reply.line(card_row(&card.into(), with_board));
            for finding in card.findings(now) {
                reply.line(Line::new().strong(finding.title).text(format!(": {}", finding.detail)));
            }
        }
    }
    let besides = if stuck.is_empty() { "" } else { ", besides the queue" };
    reply.footer = (page.total.count > 0).then(|| format!("{} to look at{besides}", total_cards(page.total)));
    reply
}
