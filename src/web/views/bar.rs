//! The bar above the columns: the filters, and what can be done to the board as a whole.

use maud::{Markup, html};

use super::icons::icon;
use super::pieces::{capitalised, hidden, option};
use crate::model::{Board, Priority, shorten};
use crate::present::usd;
use crate::web::assets;
use crate::web::filters::NOBODY;
use crate::web::paths::{HOME, with_query};
use crate::web::screen::Screen;
use crate::web::visitor::Visitor;

/// A board can have any number of agents' names on it, and the page must stay small.
const MOST_AGENTS_OFFERED: usize = 100;

pub(super) fn brand() -> Markup {
    html! { a.brand href=(HOME) aria-label="Workboard" { img src=(assets::address("icon.svg")) alt="" width="22" height="22"; span { "Workboard" } } }
}

pub(super) fn bar(screen: &Screen) -> Markup {
    html! { header.bar { (brand()) (filters(screen)) (tools(screen)) } }
}

fn filters(screen: &Screen) -> Markup {
    let filters = screen.viewing.filters;
    let others = screen
        .agents
        .iter()
        .filter(|&agent| *agent != filters.agent)
        .take(MOST_AGENTS_OFFERED);
    let mut agents: Vec<_> = others
        .chain([&filters.agent])
        .filter(|agent| !agent.trim().is_empty())
        .collect();
    agents.sort_unstable();
    html! {
        form #filters .row role="search" action=(HOME) autocomplete="off" {
            select name="board" aria-label="Board" {
                (option("", "All boards", &filters.board))
                @for board in &screen.boards {
                    @let id = board.id.as_str();
                    option id={ "board-" (id) } value=(id) selected[id == filters.board] { (board_name(board)) }
                }
            }
            .search {
                (icon("search"))
                input type="search" name="search" value=(filters.search) placeholder="Search" aria-label="Search"
                    aria-keyshortcuts="/" dir="auto" maxlength="200";
            }
            label.button.square.choice.narrow-toggle { input type="checkbox" aria-label="Filters"; (icon("filter")) }
            .narrowing {
                select name="priority" aria-label="Priority" {
                    (option("", "Any priority", &filters.priority))
                    @for name in Priority::NAMES.iter().rev() { (option(name, &capitalised(name), &filters.priority)) }
                }
                select name="agent" aria-label="Agent" {
                    (option("", "Any agent", &filters.agent))
                    (option(NOBODY, "No agent", &filters.agent))
                    @for agent in agents {
                        // With an id, an update cannot turn the chosen option into another.
                        option id={ "agent-" (agent) } value=(agent) selected[*agent == filters.agent] {
                            (shorten(agent, 40))
                        }
                    }
                }
                input type="search" name="label" value=(filters.label) placeholder="Label" aria-label="Label" dir="auto";
                label.button.choice {
                    input type="checkbox" name="archived" checked[!filters.archived.is_empty()]; "Archived"
                }
            }
        }
    }
}

fn board_name(board: &Board) -> String {
    let name = board.name.as_deref().unwrap_or(board.id.as_str());
    if board.archived_at.is_some() {
        format!("{name} (archived)")
    } else {
        name.to_owned()
    }
}

fn tools(screen: &Screen) -> Markup {
    let (visitor, board) = (screen.viewing.visitor, screen.viewing.filters.board.as_str());
    html! {
        #tools .row {
            a #agents .button.plain href={ (HOME) "/agents" } data-sheet {
                "Agents"
                @if let Some(spent) = screen.overview.spent_today_usd { span.today { "· " (usd(Some(spent))) " today" } }
            }
            @if visitor.can_write() {
                @if screen.has_session_agent {
                    a #add-session .button href=(with_query("/sessions", &[("board", board)])) data-sheet
                        aria-label="Add a session" { (icon("comment")) span.wide { "Add a session" } }
                }
                form #dispatch method="post" action={ (HOME) "/dispatch" } data-write {
                    (hidden("board", board))
                    button aria-label="Dispatch" { (icon("dispatch")) span.wide { "Dispatch" } }
                }
                a #new-card .button.primary href=(with_query("/new", &[("boardId", board)])) data-sheet
                    aria-keyshortcuts="n" aria-label="New card" { (icon("add")) span.wide { "New card" } }
            } @else {
                span.label { "Read only" }
            }
            button #account-button .plain.square type="button" popovertarget="account" aria-keyshortcuts="?"
                aria-label="Account and keys" { (icon("person")) }
            (account(visitor))
        }
    }
}

fn account(visitor: &Visitor) -> Markup {
    let keys: &[(&str, &str)] = if visitor.can_write() {
        &[
            ("← →", "Move the card"),
            ("↑ ↓", "Go up or down"),
            ("Shift ← →", "Go to another column"),
            ("Shift ↑ ↓", "Reorder the card"),
            ("m", "Move to…"),
            ("n", "New card"),
            ("e", "Edit the open card"),
            ("/", "Search"),
        ]
    } else {
        &[("← ↑ ↓ →", "Go to another card"), ("/", "Search")]
    };
    html! {
        #account popover {
            p { "Signed in as " strong { (visitor.grant.actor().name) } }
            p.quiet { (visitor.grant.access()) }
            dl { @for (key, effect) in keys { dt { kbd { (key) } } dd { (effect) } } }
            button #sign-out type="button" { "Sign out" }
        }
    }
}
