//! An attempt: its row on the card's page, and the pages of its transcript and its changes.

use maud::{Markup, html};

use super::pieces::{badge, time, words};
use super::sheet::Sheet;
use crate::actions::Transcript;
use crate::model::{Attempt, Card, Millis};
use crate::present::{attempt_facts, attempt_state, frozen_commit};
use crate::web::paths::{self, encoded};

fn address(card: &Card, attempt: &Attempt) -> String {
    format!("{}/attempts/{}", paths::card(&card.id), encoded(&attempt.id))
}

pub(super) fn attempt(card: &Card, attempt: &Attempt, may_read_transcript: bool, now: Millis) -> Markup {
    let links = html! {
        span.row.end {
            @if attempt.changes.is_some() { a href={ (address(card, attempt)) "/changes" } data-sheet { "Changes" } }
            @if may_read_transcript { a href=(address(card, attempt)) data-sheet { "Transcript" } }
        }
    };
    summary(attempt, now, &links)
}

fn summary(attempt: &Attempt, now: Millis, link: &Markup) -> Markup {
    html! {
        p.row {
            (badge(attempt_state(attempt)))
            span { (attempt_facts(attempt)) }
            (link)
        }
        p.quiet {
            "Started " (time(attempt.started_at, now))
            @if let (Some(input), Some(output)) = (attempt.input_tokens, attempt.output_tokens) {
                " · " (input) " tokens in, " (output) " out"
            }
        }
        @if let Some(branch) = &attempt.branch {
            p.row {
                code { (branch) }
                @if let Some(commit) = frozen_commit(attempt) { code { (commit) } }
                @if let Some(changes) = &attempt.changes { span.quiet { (changes) } }
            }
        }
        @if let Some(error) = &attempt.error { (words(error)) }
    }
}

pub(crate) fn transcript(card: &Card, Transcript { attempt, text }: &Transcript, now: Millis) -> Sheet {
    let body = html! {
        (heading(card, attempt, now))
        section #transcript {
            @if text.is_empty() { p.quiet { "Nothing was recorded." } } @else { pre.words { (text) } }
        }
    };
    Sheet {
        source: Some(address(card, attempt)),
        live: true,
        ..Sheet::under(card, "Transcript", body)
    }
}

pub(crate) fn changes(card: &Card, attempt: &Attempt, diff: Option<&str>, now: Millis) -> Sheet {
    let body = html! {
        (heading(card, attempt, now))
        section #diff {
            @match diff {
                Some(diff) => (coloured(diff)),
                None => p.quiet { "No files changed." },
            }
        }
    };
    Sheet {
        source: Some(address(card, attempt) + "/changes"),
        ..Sheet::under(card, "Changes", body)
    }
}

fn heading(card: &Card, attempt: &Attempt, now: Millis) -> Markup {
    html! {
        h1 dir="auto" { (card.title) }
        ul.entries { li { (summary(attempt, now, &html! {})) } }
    }
}

fn coloured(diff: &str) -> Markup {
    html! {
        pre.diff {
            @for line in diff.split_inclusive('\n') {
                @match line.as_bytes().first() {
                    Some(b'+') => span.added { (line) },
                    Some(b'-') => span.removed { (line) },
                    Some(b' ') => (line),
                    _ => span.place { (line) },
                }
            }
        }
    }
}
