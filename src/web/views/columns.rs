//! The nine columns, and a card as it looks in one.

use maud::{Markup, html};

use super::icons::icon;
use super::pieces::{badge, hidden, time};
use super::report::line;
use crate::dispatch::Reason;
use crate::model::{Card, CheckResult, List, Millis, Priority, Status, shorten};
use crate::present::{Line, grouped, has_not_landed, resting, status_heading, why_not_started};
use crate::web::paths::{self, HOME, with_query};
use crate::web::screen::{Column, Screen, Viewing};

// A tile is a glance, and these bound the page's size. The card's page has everything whole.
const TITLE_CHARS: usize = 100;
const REMARK_CHARS: usize = 100;
const NAME_CHARS: usize = 18;
const LABELS_SHOWN: usize = 3;
const UNORDERED: &str = "So many matches are listed newest first, and cannot be reordered. Narrow the search.";

pub(super) fn columns(screen: &Screen) -> Markup {
    let (viewing, pressing) = (&screen.viewing, screen.most_pressing());
    html! {
        main #board data-writable[viewing.visitor.can_write()] {
            h1.unseen { "The board" }
            #notices { (notices(screen)) }
            nav #jump .jump aria-label="Columns" {
                @for column in &screen.columns {
                    @let status = column.status;
                    a.button.plain href={ "#column-" (status) } data-status=(status) data-pressing[pressing == Some(status)] {
                        span.mark { (icon(status.as_str())) (count(column)) } (status_heading(status))
                    }
                }
            }
            #columns .columns { @for each in &screen.columns { (column(each, viewing)) } }
        }
    }
}

/// What keeps cards from starting, and why there is nothing to see.
fn notices(screen: &Screen) -> Markup {
    let filters = screen.viewing.filters;
    let in_view = |board: &str| filters.board.is_empty() || filters.board == board;
    let paused = screen.overview.paused.iter().filter(|board| in_view(board.as_str()));
    let paused = paused.map(|board| {
        (
            board,
            format!(
                "{} No card on it starts.",
                why_not_started(&Reason::Paused(board.clone()))
            ),
        )
    });
    let held = screen.overview.agents.iter().filter_map(|agent| {
        let held = agent.hold.clone().map(|cause| Reason::Held {
            agent: agent.name.clone(),
            cause,
        });
        let why = held.map(|held| why_not_started(&held).into());
        Some((&agent.board, why.or(agent.rest.as_ref().map(resting))?))
    });
    let held_boards = screen.overview.held.iter().filter(|(board, _)| in_view(board.as_str()));
    let held_boards = held_boards.map(|(board, cause)| {
        (
            board,
            why_not_started(&Reason::BoardHeld {
                board: board.clone(),
                cause: cause.clone(),
            }),
        )
    });
    html! {
        @for (board, why) in paused.chain(held_boards).map(|(board, why)| (board, Line::from(why))).chain(held) {
            form.notice.row method="post" action={ (HOME) "/resume" } data-write data-tone="warning" {
                span { (line(&why, screen.viewing.now)) }
                @if screen.viewing.visitor.can_write() { (hidden("board", board.as_str())) button.end { "Resume" } }
            }
        }
        @if screen.columns.iter().all(|column| column.cards.is_empty() && column.next.is_none()) {
            p.notice data-tone {
                @if filters.narrow() {
                    "No card matches. " a href=(with_query("", &[("board", &filters.board)])) { "Clear the filters" }
                } @else {
                    "No cards yet. They appear here as soon as they are made, from chat, the command line or this page."
                }
            }
        }
    }
}

fn count(column: &Column) -> Markup {
    html! { span.count { (grouped(column.total.count)) @if !column.total.exact { "+" } } }
}

fn column(column: &Column, viewing: &Viewing) -> Markup {
    let (status, heading) = (column.status, status_heading(column.status));
    html! {
        section.column id={ "column-" (status) } data-status=(status) aria-label=(heading)
            data-unordered=[(!column.total.exact).then_some(UNORDERED)] {
            header {
                h2 { button.fold type="button" title="Fold or unfold" { (icon(status.as_str())) (heading) (count(column)) } }
                @if viewing.visitor.can_write() {
                    a.add.button.plain.square data-sheet tabindex="-1" aria-label={ "New card in " (status) }
                        href=(with_query("/new", &[("boardId", &viewing.filters.board), ("status", status.as_str())])) {
                        (icon("add"))
                    }
                }
            }
            ol.cards tabindex="-1" { (column_page(column, viewing, true)) }
        }
    }
}

/// One page of a column's cards, and the marker that loads the next. Tab stops only at the first card of a column.
pub(crate) fn column_page(column: &Column, viewing: &Viewing, is_first: bool) -> Markup {
    let next = column.next.map(|cursor| {
        viewing.filters.address(
            &format!("/columns/{}", column.status),
            &[("cursor", &cursor.to_string())],
        )
    });
    html! {
        @for (index, (card, reason)) in column.cards.iter().enumerate() {
            (tile(card, reason.as_deref(), viewing, is_first && index == 0))
        }
        @if let Some(next) = next { li.more data-next=(next) { "Loading…" } }
    }
}

fn tile(card: &Card, reason: Option<&str>, viewing: &Viewing, takes_tab: bool) -> Markup {
    let (page, doing) = (paths::card(&card.id), viewing.workers.doing(card));
    html! {
        li.card.archived[card.is_archived()] id={ "card-" (card.id) } data-card=(page) data-status=(card.status)
            data-claimed[card.live_claim(viewing.now).is_some()]
            data-timed[card.metadata.automation.scheduled_at.is_some()] {
            a.title href=(page) data-sheet dir="auto" tabindex=[(!takes_tab).then_some(-1)] {
                (shorten(&card.title, TITLE_CHARS))
            }
            @if let Some(remark) = doing.as_deref().or(reason) { p.doing dir="auto" data-tone=[viewing.workers.request(card).map(|_| "warning")] { (shorten(remark, REMARK_CHARS)) } }
            @if card.priority > Priority::Normal || !card.labels.is_empty() {
                p.row {
                    @if card.priority > Priority::Normal { (badge(card.priority.as_str())) }
                    @for label in card.labels.iter().take(LABELS_SHOWN) { bdi.label { (shorten(label, NAME_CHARS)) } }
                    @if card.labels.len() > LABELS_SHOWN { span.label { "+" (card.labels.len() - LABELS_SHOWN) } }
                }
            }
            footer.row {
                code { (card.id.short()) }
                @if card.priority == Priority::Low { span { "low" } }
                @if let Some(agent) = &card.agent_id { bdi { (shorten(agent, NAME_CHARS)) } }
                @if viewing.filters.board.is_empty() && !card.board.is_default() {
                    span { "on " (shorten(card.board.as_str(), NAME_CHARS)) }
                }
                (marks(card, viewing.now))
            }
            @if viewing.visitor.can_write() {
                button.plain.square data-menu tabindex="-1" aria-keyshortcuts="m" aria-label="Move" { (icon("menu")) }
            }
        }
    }
}

fn marks(card: &Card, now: Millis) -> Markup {
    let attempt = card
        .attempt
        .as_ref()
        .filter(|_| matches!(card.status, Status::Review | Status::Blocked));
    let check = attempt.and_then(|attempt| attempt.check.as_ref());
    let comments = card.tally.of(List::Comments);
    let due = card
        .metadata
        .automation
        .scheduled_at
        .filter(|_| card.status == Status::Scheduled);
    // Most finished cards lack proof, and a mark on each would drown those that need a person.
    let finding = card
        .findings(now)
        .into_iter()
        .next()
        .filter(|_| card.status != Status::Done);
    html! {
        @if let Some(due) = due { (time(due, now)) }
        @if card.tally.open_parents > 0 { span.mark title="Unfinished parents" { (icon("waits")) (card.tally.open_parents) } }
        @if comments > 0 { span.mark title="Comments" { (icon("comment")) (comments) } }
        @if card.is_queued() { span.toned { @if card.metadata.repeat.is_some() { "repeats" } @else { "queued" } } }
        @if card.metadata.is_plan { span.toned { "plan" } }
        @if let Some(check) = check {
            @let passed = check.result == CheckResult::Passed;
            span.toned data-tone=(if passed { "passed" } else { "failed" }) {
                @if passed { "check passed" } @else { "check not passed" }
            }
        }
        @if card.is_landing() { span.toned { "landing" } }
        @if has_not_landed(card) { span.toned data-tone="warning" { "not landed" } }
        @if card.metadata.stale.is_some() { span.toned data-tone="warning" { "stale" } }
        @if let Some(finding) = finding {
            span.mark.toned data-tone=(finding.severity) title=(finding.title) { (icon("finding")) }
        }
    }
}
