//! Chat's wording as HTML, so that the page explains a dispatch in the same words.

use maud::{Markup, html};

use super::pieces::{link, time, words};
use super::sheet::Sheet;
use crate::model::Millis;
use crate::present::{Block, Line, Reply, Span};
use crate::web::paths::{HOME, encoded};

pub(crate) fn dispatch_report(reply: &Reply, now: Millis) -> Sheet {
    let body = html! {
        @if let Some(title) = &reply.title { h1 { (title) } }
        .report {
            @for block in &reply.blocks {
                @match block {
                    Block::Line(text) => @match text.0.first() {
                        // A line that starts with code is a card's row, and the code is its id.
                        Some(Span::Code(id)) => a href={ (HOME) "/cards/" (encoded(id)) } data-sheet { (line(text, now)) },
                        _ => p { (line(text, now)) },
                    },
                    Block::Said(text) => p { (line(text, now)) },
                    Block::Heading(text) => h2 { (text) },
                    Block::Quote(text) => .callout data-tone="failed" { (words(text)) },
                    Block::Verbatim(text) | Block::Diff(text) => pre { (text) },
                    Block::Gap => {}
                }
            }
        }
    };
    Sheet::titled("Dispatch", body)
}

/// Lines of ours, and the words that they quote.
pub(super) fn blocks(blocks: &[Block], now: Millis) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Line(text) | Block::Said(text) => p { (line(text, now)) },
                Block::Heading(text) | Block::Quote(text) | Block::Verbatim(text) | Block::Diff(text) => (words(text)),
                Block::Gap => {}
            }
        }
    }
}

pub(super) fn line(line: &Line, now: Millis) -> Markup {
    html! {
        @for span in &line.0 {
            @match span {
                Span::Text(text) => bdi dir="ltr" { (text) },
                Span::Strong(text) => strong { bdi { (text) } },
                Span::Code(text) => code { (text) },
                Span::Time(at) => (time(*at, now)),
                Span::Emphasis(text) => em { bdi { (text) } },
                Span::Person(..) => bdi { (span) },
                Span::Link(address) => (link(address)),
            }
        }
    }
}
