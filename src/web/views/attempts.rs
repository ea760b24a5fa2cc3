//! An attempt: its row on the card's page, and the pages of its transcript and its changes.

use maud::{Markup, html};

use super::controls::{comment_form, offers};
use super::diff::files;
use super::pieces::{badge, time, words};
use super::report::blocks;
use super::sheet::Sheet;
use crate::actions::{Action, Transcript, offered};
use crate::model::{Attempt, Card, CheckResult, Millis};
use crate::present::{attempt_facts, attempt_state, findings, frozen_commit, on_approval};
use crate::web::paths::{self, encoded};

fn address(card: &Card, attempt: &Attempt) -> String {
    format!("{}/attempts/{}", paths::card(&card.id), encoded(&attempt.id))
}

pub(super) fn changes_address(card: &Card, attempt: &Attempt) -> String {
    address(card, attempt) + "/changes"
}

/// What we found out about the work ourselves, and what approving it would do.
pub(super) fn verdict(card: &Card, attempt: &Attempt, now: Millis) -> Markup {
    let tone = attempt.check.as_ref().map_or("", |check| {
        if check.result == CheckResult::Passed {
            "passed"
        } else {
            "failed"
        }
    });
    let (found, effect) = (
        findings(attempt),
        on_approval(attempt).filter(|_| offered(card).contains(&Action::Approve)),
    );
    html! {
        @if !found.is_empty() || effect.is_some() {
            .callout data-tone=(tone) { (blocks(&found, now)) @if let Some(effect) = effect { p { (effect) } } }
        }
    }
}

pub(super) fn attempt(card: &Card, attempt: &Attempt, may_read_transcript: bool, now: Millis) -> Markup {
    let links = html! {
        span.row.end {
            @if attempt.changes.is_some() { a href=(changes_address(card, attempt)) data-sheet { "Changes" } }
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

/// It is not live, so its buttons act on the commit that it shows or not at all.
pub(crate) fn changes(
    card: &Card,
    attempt: &Attempt,
    diff: &str,
    new_diff: Option<&str>,
    writable: bool,
    now: Millis,
) -> Sheet {
    let is_latest = card.attempt.as_ref().is_some_and(|latest| latest.id == attempt.id);
    let is_judged = writable && is_latest && offered(card).contains(&Action::RequestChanges);
    let body = html! {
        @if is_judged { h1 dir="auto" { (card.title) } (verdict(card, attempt, now)) } @else { (heading(card, attempt, now)) }
        @if let Some(new_diff) = new_diff {
            section #new-diff { h2 { "New since the last review" } (files(new_diff, true, "Nothing is new.", now)) }
        }
        section #diff {
            @if new_diff.is_some() { h2 { "All changes" } }
            (files(diff, new_diff.is_none(), "No files changed.", now))
        }
        @if is_judged { (comment_form(card)) }
    };
    Sheet {
        source: Some(changes_address(card, attempt)),
        footer: is_judged.then(|| html! { #actions .row { (offers(card, &[])) } }),
        ..Sheet::under(card, "Changes", body)
    }
}

fn heading(card: &Card, attempt: &Attempt, now: Millis) -> Markup {
    html! {
        h1 dir="auto" { (card.title) }
        ul.entries { li { (summary(attempt, now, &html! {})) } }
    }
}
