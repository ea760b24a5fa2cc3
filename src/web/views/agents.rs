//! The sheet about the agents: what waits for them, what they have spent, and what they may do unasked.

use maud::{Markup, html};

use super::pieces::{card_link, hidden, time, words};
use super::report::line;
use super::sheet::Sheet;
use crate::dispatch::{AgentStatus, Overview, PermissionRequest, Reason};
use crate::model::{Allowance, Millis, Summary};
use crate::present::{
    Line, Surface, counted, grouped, holder, next_step, resting, usd, why_not_started, with_hidden_shown,
};
use crate::store::DayUse;
use crate::web::paths::{self, HOME, with_query};

pub(crate) struct AgentsPage {
    pub overview: Overview,
    pub requests: Vec<PermissionRequest>,
    /// The first queued cards, each after what it waits for.
    pub queue: Vec<(Line, Summary)>,
    /// Each agent's use in the last seven days.
    pub week: Vec<(String, DayUse)>,
    pub allowances: Vec<Allowance>,
    /// The id below which these allowances begin, and that for the next page of them.
    pub before: Option<i64>,
    pub older: Option<i64>,
    pub writable: bool,
    pub now: Millis,
}

fn address(before: Option<i64>) -> String {
    with_query(
        "/agents",
        &[("before", &before.map(|id| id.to_string()).unwrap_or_default())],
    )
}

pub(crate) fn agents(page: &AgentsPage) -> Sheet {
    let overview = &page.overview;
    let body = html! {
        h1 { "Running " (overview.running) " of " (overview.max_running) }
        @for request in &page.requests {
            a.callout id={ "request-" (request.id) } data-tone="warning" href=(paths::card(&request.card)) data-sheet {
                strong { bdi { (request.agent) } " asks permission" } p dir="auto" { (request.title) }
            }
        }
        section #each-agent {
            @if overview.agents.is_empty() {
                p { (why_not_started(&Reason::NoAgents)) " " (next_step(&Reason::NoAgents, Surface::Web)) }
            } @else {
                ul.entries { @for each in &overview.agents { li { (agent(each, page)) } } }
            }
        }
        (queue(page))
        (spend(page))
        (allowances(page))
    };
    Sheet {
        source: Some(address(page.before)),
        live: true,
        ..Sheet::titled("Agents", body)
    }
}

fn agent(agent: &AgentStatus, page: &AgentsPage) -> Markup {
    html! {
        p.row {
            strong { (agent.name) }
            span.quiet { (agent.model.as_deref().unwrap_or(agent.runtime.as_str())) }
            span.quiet.end { (agent.filled_slots) " of " (counted(agent.slots.into(), "slot")) " in use" }
        }
        @if let Some(rest) = &agent.rest { p { (line(&resting(rest), page.now)) } (words(&rest.cause)) }
        @if let Some(cause) = &agent.hold { p { "It is held." } (words(cause)) }
        @if page.writable && (agent.rest.is_some() || agent.hold.is_some()) {
            form method="post" action={ (HOME) "/resume" } data-write {
                (hidden("board", agent.board.as_str())) button { "Resume" }
            }
        }
    }
}

fn queue(page: &AgentsPage) -> Markup {
    let (landing, queued) = (&page.overview.landing, page.overview.queued);
    html! {
        @if !landing.is_empty() {
            section #landing { h2 { "Landing" } ol.entries { @for card in landing { li { (card_link(card)) } } } }
        }
        @if queued > 0 {
            section #queue {
                h2 { "Queued " span.count { (grouped(queued)) } }
                ul.entries {
                    @for (standing, card) in &page.queue {
                        li {
                            (card_link(card))
                            p.quiet {
                                (card.status) (line(standing, page.now))
                                @if card.open_parents > 0 { " · waits for " (counted(card.open_parents.into(), "card")) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn spend(page: &AgentsPage) -> Markup {
    let overview = &page.overview;
    let costs = page.week.iter().filter_map(|(_, used)| used.spent_usd);
    let week = costs
        .reduce(|sum, cost| sum + cost)
        .or(page.week.is_empty().then_some(0.0));
    html! {
        section #spend {
            h2 { "Spend" }
            dl.facts {
                dt { "Today" }
                dd {
                    (usd(overview.spent_today_usd.or((overview.starts_today == 0).then_some(0.0))))
                    @if let Some(cap) = overview.daily_spend_usd { " of " (usd(Some(cap))) }
                    " · " (overview.starts_today) " of " (counted(overview.daily_starts.into(), "start"))
                }
                dt { "Last 7 days" } dd { (usd(week)) }
                @for (agent, used) in &page.week {
                    dt { bdi { (agent) } }
                    dd {
                        (usd(used.spent_usd)) " · " (counted(used.starts.into(), "start"))
                        @if used.spent_usd.is_some() && used.unpriced > 0 { ", " (used.unpriced) " of unknown cost" }
                    }
                }
            }
        }
    }
}

fn allowances(page: &AgentsPage) -> Markup {
    html! {
        @if !page.allowances.is_empty() {
            section #allowed {
                h2 { "Allowed without asking" }
                ul.entries {
                    @for each in &page.allowances {
                        li.with-button id={ "allowance-" (each.id) } {
                            .stack {
                                pre dir="ltr" { (with_hidden_shown(&each.kind.describe(&each.what))) }
                                p.quiet {
                                    (line(&holder(each), page.now)) " · by " bdi { (each.by) } " " (time(each.given_at, page.now))
                                }
                            }
                            @if page.writable {
                                form method="post" action={ (HOME) "/allowances/" (each.id) "/withdraw" } data-write {
                                    button.plain { "Withdraw" }
                                }
                            }
                        }
                    }
                }
                @if page.older.is_some() { a.older href=(address(page.older)) data-sheet { "Older" } }
            }
        }
    }
}
