//! A page of cards, and the cards that are stuck.

use crate::commands::filters::ListFilters;
use crate::commands::help::typed_command;
use crate::dispatch::PermissionRequest;
use crate::model::{BoardId, Card, Millis, Summary, shorten};
use crate::present::{Line, Reply, Tone, card_row, status_heading, total_cards};
use crate::store::{Page, Total};

/// `board` is the one that the list covers, if it does not cover them all.
pub(crate) fn list(
    page: &Page<Summary>,
    filters: &ListFilters,
    board: Option<&BoardId>,
    requests: &[PermissionRequest],
) -> Reply {
    let mut reply = Reply::new(Tone::Neutral);
    for group in page.items.chunk_by(|one, other| one.status == other.status) {
        reply.heading(status_heading(group[0].status));
        for card in group {
            let (row, is_asking) = (
                card_row(card, board.is_none()),
                requests.iter().any(|request| request.card == card.id),
            );
            reply.line(if is_asking {
                row.text(" · ").strong("waits for permission")
            } else {
                row
            });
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
    let place = board.map_or_else(|| "all boards".to_owned(), |board| format!("board {board}"));
    let extent = match page.items.len() {
        shown if page.previous.or(page.next).is_some() => format!("{shown} of {}", total_cards(page.total)),
        _ => total_cards(page.total),
    };
    reply.footer = Some([vec![extent, place], narrowing].concat().join(" · "));
    reply
}

fn narrowing(filters: &ListFilters) -> Vec<String> {
    let named = |kind, value: &Option<String>| value.as_ref().map(|value| format!("{kind} “{}”", shorten(value, 40)));
    let all = [
        filters.status.map(|status| status.to_string()),
        filters.priority.map(|priority| format!("{priority} priority")),
        named("agent", &filters.agent),
        named("label", &filters.label),
        named("search", &filters.search),
        filters.include_archived.then(|| "archived too".to_owned()),
    ];
    all.into_iter().flatten().collect()
}

pub(crate) fn diagnostics(cards: &[Card], total: Total, with_board: bool, now: Millis) -> Reply {
    if cards.is_empty() {
        return Reply::saying(Tone::Success, "No card is stuck.");
    }
    let mut reply = Reply::titled(Tone::Attention, format!("{} to look at", total_cards(total)));
    for card in cards {
        reply.gap();
        reply.line(card_row(&card.into(), with_board));
        for finding in card.findings(now) {
            reply.line(Line::new().strong(finding.title).text(format!(": {}", finding.detail)));
        }
    }
    reply.footer = (total.count > cards.len() as u64).then(|| "More will show as these are dealt with.".to_owned());
    reply
}
