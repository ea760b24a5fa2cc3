//! A card's page. Each section has an id, so that one appearing does not disturb a comment half written in another.

use maud::{Markup, html};

use super::attempts::{changes_address, verdict};
use super::controls::{comment_form, offers, request, status_menu, upkeep};
use super::entries::{Part, Section};
use super::pieces::{badge, card_link, hidden, link, name, prose, time, words};
use super::report::blocks;
use super::sessions::linked_session;
use super::sheet::Sheet;
use crate::dispatch::PermissionRequest;
use crate::model::{Card, Millis, Status, Summary};
use crate::present::{self, markdown, outcome_blocks, status_heading};
use crate::web::paths;

pub(crate) struct CardPage {
    pub card: Card,
    pub parts: Vec<Section>,
    /// The question or the result that it stands on, under its heading.
    pub outcome: Option<(&'static str, String)>,
    /// What its worker is doing now.
    pub doing: Option<String>,
    /// What it is queued behind, and how it repeats.
    pub waiting: Vec<present::Block>,
    /// Of all its attempts.
    pub cost: Option<String>,
    pub parents: Vec<Summary>,
    pub children: Vec<Summary>,
    /// Those that take cards from its board.
    pub agents: Vec<String>,
    /// Those of them that have sessions.
    pub session_agents: Vec<String>,
    /// Those of a plan that have not begun.
    pub steps: Vec<present::Block>,
    pub request: Option<PermissionRequest>,
    pub writable: bool,
    pub may_allow: bool,
    pub now: Millis,
}

pub(crate) fn card_page(page: &CardPage) -> Sheet {
    let card = &page.card;
    let heading = html! {
        span { span.wide { (card.board) " / " } code title=(card.id) { (card.id.short()) } }
        @if page.writable { #upkeep .row.end { (upkeep(card, page.now)) } }
    };
    let body = html! {
        h1 #title dir="auto" { (card.title) }
        @if let Some(asked) = &page.request { (request(asked, page.writable, page.may_allow, page.now)) }
        (landing(card, page.now))
        @if !page.waiting.is_empty() {
            #waiting .callout data-status=(card.status) { (blocks(&page.waiting, page.now)) }
        }
        (callouts(page))
        @if !page.steps.is_empty() { section #steps { h2 { "Steps" } (blocks(&page.steps, page.now)) } }
        (work(card, page.now))
        (facts(page))
        @if let Some(notes) = &card.notes { section #notes { h2 { "Notes" } (prose(&markdown(notes))) } }
        (relatives("parents", "Waits for", &page.parents, page.writable.then_some(card)))
        (relatives("children", "Holds up", &page.children, None))
        (linked_session(card, &page.session_agents, page.writable))
        @for section in &page.parts {
            @let takes_comment = section.part == Part::Comments && page.writable;
            @if section.total > 0 || takes_comment {
                section id=(section.part) { (section.markup()) @if takes_comment { (comment_form(card)) } }
            }
        }
    };
    Sheet {
        title: card.title.clone(),
        source: Some(paths::card(&card.id)),
        live: true,
        heading,
        body,
        footer: page
            .writable
            .then(|| html! { #actions .row { (status_menu(card, page.now)) (offers(card, &page.agents)) } }),
    }
}

/// What there is to review, and what we found out about it.
fn work(card: &Card, now: Millis) -> Markup {
    let attempt = card
        .attempt
        .as_ref()
        .filter(|_| matches!(card.status, Status::Review | Status::Blocked));
    html! {
        @if let Some(attempt) = attempt.filter(|attempt| attempt.has_changes() || attempt.check.is_some()) {
            section #work .stack {
                (verdict(card, attempt, now))
                @if let Some(changes) = attempt.changes.as_ref().filter(|_| attempt.has_changes()) {
                    a #see-changes .button href=(changes_address(card, attempt)) data-sheet {
                        "Changes" span.quiet { (changes) }
                    }
                }
            }
        }
    }
}

fn landing(card: &Card, now: Millis) -> Markup {
    let told = present::landing(card);
    html! { @if !told.is_empty() { #landing .callout data-status=(card.status) { (blocks(&told, now)) } } }
}

/// What someone who opens the card needs to know first.
fn callouts(page: &CardPage) -> Markup {
    let card = &page.card;
    let news = match card.status {
        Status::Running => page
            .doing
            .as_ref()
            .filter(|_| page.request.is_none())
            .map(|doing| ("Now", doing)),
        _ => page.outcome.as_ref().map(|(heading, text)| (*heading, text)),
    };
    let findings = card.findings(page.now);
    html! {
        @if news.is_some() || card.metadata.stale.is_some() || !findings.is_empty() {
            #callouts .stack {
                @if let Some((heading, text)) = news {
                    .callout data-status=(card.status) { strong { (heading) } (prose(&outcome_blocks(text, card))) }
                }
                @if let Some(stale) = &card.metadata.stale {
                    .callout data-tone="warning" { strong { "Its session is stale" } (words(&stale.reason)) }
                }
                @for finding in findings {
                    .callout data-tone=(finding.severity) { strong { (finding.title) } p { (finding.detail) } }
                }
            }
        }
    }
}

fn facts(page: &CardPage) -> Markup {
    let (card, now) = (&page.card, page.now);
    let automation = &card.metadata.automation;
    html! {
        dl #facts .facts {
            @if !page.writable { dt { "Status" } dd { (status_heading(card.status)) } }
            @if let Some(at) = card.metadata.archived_at { dt { "Archived" } dd { (time(at, now)) } }
            dt { "Priority" } dd { (badge(card.priority.as_str())) }
            @if let Some(agent) = &card.agent_id { dt { "Agent" } dd { bdi { (agent) } } }
            @if let Some(claim) = card.live_claim(now) {
                dt { "Claimed" } dd { "by " bdi { (claim.owner_id) } ", last heard " (time(claim.last_heartbeat_at, now)) }
            }
            @if !card.labels.is_empty() {
                dt { "Labels" } dd.row { @for label in &card.labels { bdi.label { (label) } } }
            }
            @if let Some(at) = automation.scheduled_at { dt { "Start time" } dd { (time(at, now)) } }
            @if let Some(workspace) = &automation.workspace {
                dt { "Workspace" }
                dd.row {
                    (workspace.kind)
                    @if let Some(path) = &workspace.path { code { (path) } }
                    @if let Some(branch) = &workspace.branch { code { (branch) } }
                }
            }
            @if let Some(cost) = &page.cost { dt { "Cost" } dd { (cost) } }
            @if let Some(source) = &card.source_url { dt { "Source" } dd { (link(source)) } }
            dt { "Created" }
            dd { (time(card.created_at, now)) @if card.created_by.is_some() { " by " (name(card.created_by.as_ref())) } }
        }
    }
}

/// If they are the parents of `child`, each has a button that unlinks it.
fn relatives(id: &str, heading: &str, cards: &[Summary], child: Option<&Card>) -> Markup {
    html! {
        @if !cards.is_empty() {
            section id=(id) {
                h2 { (heading) }
                ul.entries {
                    @for card in cards {
                        li.with-button id={ (id) "-" (card.id) } {
                            (card_link(card))
                            @if let Some(child) = child {
                                form method="post" action={ (paths::card(&child.id)) "/unlink" } data-write {
                                    (hidden("parent", card.id.as_str()))
                                    button.plain { "Remove" }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
