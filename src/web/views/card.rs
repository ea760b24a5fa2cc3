//! A card's page. Each section has an id, so that one appearing does not disturb a comment half written in another.

use maud::{Markup, html};

use super::entries::{Part, Section};
use super::icons::icon;
use super::pieces::prose;
use super::pieces::{badge, hidden, link, name, option, problem_line, time, words};
use super::report::blocks;
use super::sessions::linked_session;
use super::sheet::Sheet;
use crate::actions::{Action, offered};
use crate::model::{Card, Millis, Status, Summary};
use crate::present::{self, action_label, status_heading};
use crate::present::{markdown, outcome_blocks};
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
    pub writable: bool,
    pub now: Millis,
}

pub(crate) fn card_page(page: &CardPage) -> Sheet {
    let card = &page.card;
    let heading = html! {
        span { span.wide { (card.board) " / " } code title=(card.id) { (card.id.short()) } }
        @if page.writable { #upkeep .row.end { (upkeep(card)) } }
    };
    let body = html! {
        h1 #title dir="auto" { (card.title) }
        @if page.writable { (actions(page)) }
        (landing(card, page.now))
        @if !page.waiting.is_empty() {
            #waiting .callout data-status=(card.status) { (blocks(&page.waiting, page.now)) }
        }
        (callouts(page))
        (facts(page))
        @if let Some(notes) = &card.notes { section #notes { h2 { "Notes" } (prose(&markdown(notes))) } }
        (relatives("parents", "Waits for", &page.parents))
        (relatives("children", "Holds up", &page.children))
        (linked_session(card, &page.session_agents, page.writable))
        @for section in &page.parts {
            @let takes_comment = section.part == Part::Comments && page.writable;
            @if section.total > 0 || takes_comment {
                section id=(section.part) { (section.markup()) @if takes_comment { (comment_form(page)) } }
            }
        }
    };
    Sheet {
        title: card.title.clone(),
        source: Some(paths::card(&card.id)),
        live: true,
        heading,
        body,
    }
}

/// A form of one button.
fn action(card: &Card, verb: &str, content: &Markup) -> Markup {
    html! { form.row id=(verb) method="post" action={ (paths::card(&card.id)) "/" (verb) } data-write { (content) } }
}

fn actions(page: &CardPage) -> Markup {
    let (card, status) = (&page.card, page.card.status.as_str());
    let (path, claimed) = (paths::card(&card.id), card.live_claim(page.now).is_some());
    html! {
        #actions .row data-card=(path) data-status=(status) data-claimed[claimed] {
            button #status type="button" data-menu aria-keyshortcuts="m" aria-haspopup="menu" title="Move" {
                (icon(status)) (status_heading(card.status)) (icon("down"))
            }
            @for &offer in offered(card) { (offer_control(page, offer)) }
        }
    }
}

fn offer_control(page: &CardPage, offer: Action) -> Markup {
    let (card, label) = (&page.card, action_label(offer));
    let form = |verb, control: Markup| action(card, verb, &html! { (seen(card, offer)) (control) });
    match offer {
        Action::Start => form(
            "start",
            html! { button.primary { (icon("start")) (label) } (agent_choice(page)) },
        ),
        Action::Stop => form("stop", html! { button { (icon("stop")) (label) } }),
        Action::Approve => form("approve", html! { button.primary { (label) } }),
        Action::Retry => form("retry", html! { button { (label) } }),
        // These need words, so they lead to the comment box.
        Action::Answer | Action::RequestChanges => html! {
            button #reply type="button" data-focus="#comment textarea" { (label) }
        },
    }
}

fn seen(card: &Card, action: Action) -> Markup {
    hidden("seen", &serde_json::to_string(&action.seen(card)).unwrap_or_default())
}

fn agent_choice(page: &CardPage) -> Markup {
    let assigned = page.card.agent_id.as_deref().unwrap_or_default();
    html! {
        @if !page.agents.is_empty() {
            select name="agent" aria-label="Agent to start" {
                @if !page.agents.iter().any(|agent| agent == assigned) {
                    (option("", if assigned.is_empty() { "Default agent" } else { assigned }, ""))
                }
                @for agent in &page.agents {
                    option id={ "start-" (agent) } value=(agent) selected[agent == assigned] { (agent) }
                }
            }
        }
    }
}

fn upkeep(card: &Card) -> Markup {
    let path = paths::card(&card.id);
    html! {
        a #edit .button.plain href={ (path) "/edit" } data-sheet aria-keyshortcuts="e" { "Edit" }
        (action(card, "archive", &html! {
            (hidden("archived", &(!card.is_archived()).to_string()))
            button.plain { @if card.is_archived() { "Restore" } @else { "Archive" } }
        }))
        form #delete method="post" action={ (path) "/delete" } data-write
            data-confirm="Delete this card and all of its history? This cannot be undone." {
            button.plain.danger { "Delete" }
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
        Status::Running => page.doing.as_ref().map(|doing| ("Now", doing)),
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

fn relatives(id: &str, heading: &str, cards: &[Summary]) -> Markup {
    html! {
        @if !cards.is_empty() {
            section id=(id) {
                h2 { (heading) }
                ul.entries {
                    @for card in cards {
                        li {
                            a.relative href=(paths::card(&card.id)) data-sheet data-status=(card.status) {
                                span.mark.toned title=(card.status) { (icon(card.status.as_str())) }
                                bdi { (card.title) }
                                code.quiet.end { (card.id.short()) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn comment_form(page: &CardPage) -> Markup {
    let (card, path) = (&page.card, paths::card(&page.card.id));
    let reply = offered(card)
        .iter()
        .copied()
        .find(|offer| matches!(offer, Action::Answer | Action::RequestChanges));
    html! {
        form #comment .stack method="post" action={ (path) "/comment" } data-write {
            textarea name="comment" placeholder="Write a comment" aria-label="Comment" dir="auto" {}
            (problem_line())
            @if let Some(reply) = reply { (seen(card, reply)) }
            .row {
                button { "Comment" }
                @if let Some(reply) = reply { button #send-reply formaction={ (path) "/reply" } { (action_label(reply)) } }
                @if card.status == Status::Running { span.quiet { "The next attempt will see it." } }
            }
        }
    }
}
