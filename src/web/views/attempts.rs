//! An attempt: its row on the card's page, and the pages of its transcript and its changes.

use maud::{Markup, html};

use super::pieces::{badge, time, words};
use super::report::{blocks, line};
use super::sheet::Sheet;
use crate::actions::Transcript;
use crate::model::{Attempt, Card, FileDiff, Millis};
use crate::present::{attempt_facts, attempt_state, file_line, findings, frozen_commit, with_hidden_shown};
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
        (blocks(&findings(attempt), now))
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

pub(crate) fn changes(card: &Card, attempt: &Attempt, diff: &str, new_diff: Option<&str>, now: Millis) -> Sheet {
    let body = html! {
        (heading(card, attempt, now))
        @if let Some(new_diff) = new_diff {
            section #new-diff { h2 { "New since the last review" } (files(new_diff, true, "Nothing is new.", now)) }
        }
        section #diff {
            @if new_diff.is_some() { h2 { "All changes" } }
            (files(diff, new_diff.is_none(), "No files changed.", now))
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

fn files(diff: &str, unfold: bool, if_none: &str, now: Millis) -> Markup {
    let files = FileDiff::all_in(diff);
    html! {
        @if files.is_empty() { p.quiet { (if_none) } }
        @for file in &files {
            details open[unfold && !file.is_generated()] {
                summary { (line(&file_line(file), now)) }
                @if !file.hunks.is_empty() { (coloured(&with_hidden_shown(file.hunks))) }
            }
        }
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
