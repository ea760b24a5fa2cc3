//! The forms that act on a card. Each has an id of its own, so that an update never turns one into another.

use maud::{Markup, html};

use super::icons::icon;
use super::pieces::{file_picker, hidden, option, problem_line, time};
use crate::actions::{Action, offered};
use crate::dispatch::PermissionRequest;
use crate::model::{Card, Lasting, Millis, Status};
use crate::present::{action_label, lasting_label, status_heading, with_hidden_shown};
use crate::web::paths::{self, HOME, encoded};

/// A form of one button.
fn action(card: &Card, verb: &str, content: &Markup) -> Markup {
    html! { form.row id=(verb) method="post" action={ (paths::card(&card.id)) "/" (verb) } data-write { (content) } }
}

pub(super) fn status_menu(card: &Card, now: Millis) -> Markup {
    let status = card.status.as_str();
    html! {
        span data-card=(paths::card(&card.id)) data-status=(status) data-claimed[card.live_claim(now).is_some()] {
            button #status type="button" data-menu aria-keyshortcuts="m" aria-haspopup="menu" title="Move" {
                (icon(status)) (status_heading(card.status)) (icon("down"))
            }
        }
    }
}

/// `agents` are those that take cards from its board.
pub(super) fn offers(card: &Card, agents: &[String]) -> Markup {
    html! { @for &offer in offered(card) { (offer_control(card, agents, offer)) } }
}

fn offer_control(card: &Card, agents: &[String], offer: Action) -> Markup {
    let label = action_label(offer);
    let form = |verb, control: Markup| action(card, verb, &html! { (seen(card, offer)) (control) });
    match offer {
        Action::Start => form(
            "start",
            html! { button.primary { (icon("start")) (label) } (agent_choice(card, agents)) },
        ),
        Action::Stop => form("stop", html! { button { (icon("stop")) (label) } }),
        Action::Approve => form("approve", html! { button.primary { (label) } }),
        Action::Retry => form("retry", html! { button { (label) } }),
        // These need words, so they lead to the comment box.
        Action::Answer | Action::RequestChanges => html! {
            button #reply type="button" data-focus="#comment textarea" { (label) "…" }
        },
    }
}

fn seen(card: &Card, action: Action) -> Markup {
    hidden("seen", &serde_json::to_string(&action.seen(card)).unwrap_or_default())
}

fn agent_choice(card: &Card, agents: &[String]) -> Markup {
    let assigned = card.agent_id.as_deref().unwrap_or_default();
    html! {
        @if !agents.is_empty() {
            select name="agent" aria-label="Agent to start" {
                @if !agents.iter().any(|agent| agent == assigned) {
                    (option("", if assigned.is_empty() { "Default agent" } else { assigned }, ""))
                }
                @for agent in agents {
                    option id={ "start-" (agent) } value=(agent) selected[agent == assigned] { (agent) }
                }
            }
        }
    }
}

pub(super) fn upkeep(card: &Card, now: Millis) -> Markup {
    let (path, archived) = (paths::card(&card.id), card.is_archived());
    let is_under_way = card.live_claim(now).is_some() || card.is_landing() || card.is_queued();
    let question = "Work on this card is under way or queued, and archiving it ends that. Archive it?";
    html! {
        a #edit .button.plain href={ (path) "/edit" } data-sheet aria-keyshortcuts="e" { "Edit" }
        form id=(if archived { "restore" } else { "archive" }) method="post" action={ (path) "/archive" } data-write
            data-confirm=[(is_under_way && !archived).then_some(question)] {
            (hidden("archived", &(!archived).to_string()))
            button.plain { @if archived { "Restore" } @else { "Archive" } }
        }
        form #delete method="post" action={ (path) "/delete" } data-write
            data-confirm="Delete this card and all of its history? This cannot be undone." {
            button.plain.danger { "Delete" }
        }
    }
}

pub(super) fn comment_form(card: &Card) -> Markup {
    let path = paths::card(&card.id);
    let reply = offered(card)
        .iter()
        .copied()
        .find(|offer| matches!(offer, Action::Answer | Action::RequestChanges));
    let hint = if card.status == Status::Running {
        "Tell the agent something"
    } else {
        "Write a comment"
    };
    html! {
        form #comment .stack method="post" action={ (path) "/comment" } data-write {
            textarea #comment-text name="comment" placeholder=(hint) aria-label="Comment" dir="auto" {}
            (file_picker())
            (problem_line())
            .row {
                button #send-comment { "Comment" }
                @if let Some(reply) = reply {
                    (seen(card, reply))
                    button #send-reply .primary formaction={ (path) "/reply" } { (action_label(reply)) }
                }
            }
        }
    }
}

/// All of what is asked is shown, since nobody may allow what they have not seen.
pub(super) fn request(request: &PermissionRequest, may_deny: bool, may_allow: bool, now: Millis) -> Markup {
    html! {
        form.callout.stack.request id={ "request-" (request.id) } data-tone="warning" method="post"
            action={ (HOME) "/requests/" (encoded(&request.id)) } data-write[may_deny] {
            strong { bdi { (request.agent) } " asks permission" }
            pre dir="ltr" { (with_hidden_shown(&request.kind.describe(&request.what))) }
            .row {
                @if may_allow {
                    button.primary name="allow" value="true" { "Allow" }
                    button name="lasting" value="card" { (lasting_label(Lasting::Card)) }
                    button name="lasting" value="always" { (lasting_label(Lasting::Always)) }
                }
                @if may_deny { button name="allow" value="false" { "Deny" } }
            }
            p.quiet {
                @if !may_allow { "Only an admin can allow it. " }
                "With no answer, it is denied " (time(request.deadline, now)) "."
            }
        }
    }
}
