//! An attempt: its row on the card's page, and its own page with the transcript and the diff.

use maud::{Markup, html};

use super::pieces::{badge, time, words};
use super::sheet::Sheet;
use crate::model::{Attempt, Card, Millis};
use crate::present::attempt_facts;
use crate::web::paths::{self, encoded};

fn address(card: &Card, attempt: &Attempt) -> String {
    format!("{}/attempts/{}", paths::card(&card.id), encoded(&attempt.id))
}

pub(super) fn attempt(card: &Card, attempt: &Attempt, now: Millis) -> Markup {
    summary(
        attempt,
        now,
        &html! { a.end href=(address(card, attempt)) data-sheet { "Transcript" } },
    )
}

fn summary(attempt: &Attempt, now: Millis, link: &Markup) -> Markup {
    html! {
        p.row {
            (badge(attempt.status.as_str()))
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
            p.row { code { (branch) } @if let Some(changes) = &attempt.changes { span.quiet { (changes) } } }
        }
        @if let Some(error) = &attempt.error { (words(error)) }
    }
}

pub(crate) fn transcript(card: &Card, attempt: &Attempt, transcript: &str, diff: Option<&str>, now: Millis) -> Sheet {
    let body = html! {
        h1 dir="auto" { (card.title) }
        ul.entries { li { (summary(attempt, now, &html! {})) } }
        section #transcript {
            h2 { "Transcript" }
            @if transcript.is_empty() { p.quiet { "Nothing was recorded." } } @else { pre.words { (transcript) } }
        }
        @if let Some(diff) = diff { section #diff { h2 { "Changes" } (coloured(diff)) } }
    };
    Sheet {
        source: Some(address(card, attempt)),
        live: true,
        ..Sheet::under(card, "Attempt", body)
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
