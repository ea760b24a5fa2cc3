//! The small pieces that several templates use.

use jiff::Timestamp;
use maud::{Markup, html};
use url::Url;

use super::icons::icon;
use crate::model::{Actor, HOUR, MAX_FILE_BYTES, MINUTE, Millis, Summary};
use crate::present::{Block, Span};
use crate::web::paths;

const DAY: Millis = 24 * HOUR;

/// How long ago or how soon, which needs no time zone. The script adds the local time under the pointer.
pub(super) fn time(at: Millis, now: Millis) -> Markup {
    let span = match now.saturating_sub(at).saturating_abs() {
        ..MINUTE => None,
        span @ ..HOUR => Some(format!("{} min", span / MINUTE)),
        span if span < 2 * DAY => Some(format!("{} h", span / HOUR)),
        span => Some(format!("{} days", span / DAY)),
    };
    html! {
        time datetime=[Timestamp::from_millisecond(at).ok()] {
            @match span {
                None if at > now => "within a minute",
                None => "just now",
                Some(span) if at > now => { "in " (span) }
                Some(span) => { (span) " ago" }
            }
        }
    }
}

pub(super) fn name(actor: Option<&Actor>) -> Markup {
    html! { strong { bdi { (actor.map_or("Someone", |actor| &actor.name)) } } }
}

/// A word whose colour the stylesheet knows.
pub(super) fn badge(word: &str) -> Markup {
    html! { span.badge data-tone=(word) { (word) } }
}

/// An address that somebody gave. Only a web address is a link, and it reads as where it leads.
pub(super) fn link(address: &str) -> Markup {
    html! {
        @match Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https")) {
            Some(url) => a href=(url) target="_blank" rel="noopener noreferrer" dir="ltr" { (url) },
            None => bdi { (address) },
        }
    }
}

/// Somebody's own words, with their line breaks, and their web addresses as links.
pub(super) fn words(text: &str) -> Markup {
    html! { p.words dir="auto" { (with_links(text)) } }
}

/// Somebody's Markdown, as [`markdown`](crate::present::markdown) has read it.
pub(super) fn prose(blocks: &[Block]) -> Markup {
    let span = |span: &Span| match span {
        Span::Strong(text) => html! { strong { (with_links(text)) } },
        Span::Emphasis(text) => html! { em { (with_links(text)) } },
        Span::Code(text) => html! { code { (text) } },
        Span::Link(address) => link(address),
        Span::Text(text) => with_links(text),
        Span::Time(_) | Span::Person(..) => html! { (span) },
    };
    html! {
        @for run in blocks.chunk_by(|one, next| matches!((one, next), (Block::Said(_), Block::Said(_)))) {
            @match &run[0] {
                Block::Verbatim(text) | Block::Diff(text) => pre.listing dir="ltr" tabindex="0" { (text) },
                Block::Quote(text) | Block::Heading(text) => (words(text)),
                _ => p.words dir="auto" {
                    @for (index, block) in run.iter().enumerate() {
                        @if index > 0 { "\n" }
                        @if let Block::Said(line) | Block::Line(line) = block { @for it in &line.0 { (span(it)) } }
                    }
                },
            }
        }
    }
}

fn with_links(text: &str) -> Markup {
    html! {
        @for word in text.split_inclusive(char::is_whitespace) {
            @if word.starts_with("https://") || word.starts_with("http://") {
                @let address = word.trim_end().trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
                (link(address)) (&word[address.len()..])
            } @else {
                (word)
            }
        }
    }
}

/// One choice of a `select`.
pub(super) fn option(value: &str, label: &str, chosen: &str) -> Markup {
    html! { option value=(value) selected[value == chosen] { (label) } }
}

pub(super) fn hidden(name: &str, value: &str) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// Where the script says why a form was refused.
pub(super) fn problem_line() -> Markup {
    html! { p.problem role="alert" data-keep {} }
}

pub(super) fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

pub(super) fn card_link(card: &Summary) -> Markup {
    html! {
        a.relative href=(paths::card(&card.id)) data-sheet data-status=(card.status) {
            span.mark.toned title=(card.status) { (icon(card.status.as_str())) }
            bdi { (card.title) }
            code.quiet.end { (card.id.short()) }
        }
    }
}

/// The script lists each file that is picked, pasted or dropped, until its form is sent.
pub(super) fn file_picker() -> Markup {
    html! {
        .row.files data-keep data-most=(MAX_FILE_BYTES) {
            label.button.plain.choice { input type="file" multiple; (icon("add")) "Attach files" }
        }
    }
}
