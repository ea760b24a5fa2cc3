//! An OpenClaw agent's sessions, and the one that a card is linked to.

use maud::{Markup, html};

use super::pieces::{badge, hidden, option, time};
use super::sheet::Sheet;
use crate::board::check_open_to_manual_work;
use crate::dispatch::{LinkedSession, SessionSummary};
use crate::model::{BoardId, Card, Millis, Result, Status};
use crate::web::paths::{self, HOME};

pub(crate) fn sessions<'a>(
    board: &BoardId,
    lists: impl Iterator<Item = (&'a str, Result<Vec<SessionSummary>>)>,
    now: Millis,
) -> Sheet {
    let body = html! {
        p.quiet { "The card goes on board " (board) " and follows the session as it runs. Nothing is sent to it." }
        @for (agent, list) in lists {
            section {
                h2 { (agent) }
                @match list {
                    Err(problem) => p.problem { (problem) },
                    Ok(list) if list.is_empty() => p.quiet { "It has no sessions." },
                    Ok(list) => ul.entries { @for each in &list { li { (session(board, agent, each, now)) } } },
                }
            }
        }
    };
    Sheet::titled("Add a session", body)
}

fn session(board: &BoardId, agent: &str, session: &SessionSummary, now: Millis) -> Markup {
    html! {
        form.relative method="post" action={ (HOME) "/sessions" } data-write {
            (hidden("board", board.as_str())) (hidden("agent", agent)) (hidden("key", &session.key))
            div {
                strong { bdi { (session.title) } }
                p.row.quiet { (badge(session.state.as_str())) (time(session.updated_at, now)) code { (session.key) } }
            }
            button.end { "Add" }
        }
    }
}

pub(super) fn linked_session(card: &Card, agents: &[String], writable: bool) -> Markup {
    let address = format!("{}/session", paths::card(&card.id));
    let can_open =
        writable && !agents.is_empty() && card.status != Status::Done && check_open_to_manual_work(card).is_ok();
    // A local worker's session key names nothing that anyone could open.
    let key = card.session().filter(|_| !agents.is_empty() || !was_launched(card));
    html! {
        @if key.is_some() || can_open {
            section #session {
                h2 { "Session" }
                .stack {
                    @if let Some(key) = key {
                        p #linked .row { code { (key) } span.row data-load=(address) data-keep {} }
                    }
                    @if can_open {
                        form #open-session .row method="post" action=(address) data-write {
                            button { "Open a session" }
                            select name="agent" aria-label="Agent of the session" {
                                @for agent in agents { (option(agent, agent, card.agent_id.as_deref().unwrap_or_default())) }
                            }
                            span.quiet { "For work by hand: the card is not sent." }
                        }
                    }
                }
            }
        }
    }
}

pub(crate) fn session_state(session: Option<LinkedSession>) -> Markup {
    html! {
        @if let Some(LinkedSession { state, url }) = session {
            (badge(state.as_str()))
            @if let Some(url) = url { a href=(url) target="_blank" rel="noopener noreferrer" { "Open in OpenClaw" } }
        }
    }
}

fn was_launched(card: &Card) -> bool {
    card.metadata.automation.launch.is_some() || card.attempt.as_ref().is_some_and(|attempt| attempt.phase.is_some())
}
