//! The frame of whatever opens over the board.

use axum::response::Html;
use maud::{Markup, html};

use super::icons::icon;
use crate::model::Card;
use crate::web::paths;

pub(crate) struct Sheet {
    /// For the browser's tab and for screen readers.
    pub(super) title: String,
    /// Its own address, if it has one.
    pub(super) source: Option<String>,
    /// The script reads it again whenever the board changes.
    pub(super) live: bool,
    pub(super) heading: Markup,
    pub(super) body: Markup,
    /// Stays in place under the body, where a thumb reaches it.
    pub(super) footer: Option<Markup>,
}

impl Sheet {
    pub(super) fn titled(title: &str, body: Markup) -> Self {
        Self {
            title: title.to_owned(),
            source: None,
            live: false,
            heading: html! { strong { (title) } },
            body,
            footer: None,
        }
    }

    /// One that leads back to the card's page.
    pub(super) fn under(card: &Card, title: &str, body: Markup) -> Self {
        let heading = html! {
            a.mark href=(paths::card(&card.id)) data-sheet { (icon("back")) (card.id.short()) }
            strong { (title) }
        };
        Self {
            heading,
            ..Self::titled(title, body)
        }
    }

    pub(crate) fn markup(&self) -> Markup {
        html! {
            article #sheet data-source=[&self.source] data-live[self.live] aria-label=(self.title) {
                header.row {
                    (self.heading)
                    button #close .plain.square type="button" data-close aria-label="Close" { (icon("close")) }
                }
                .sheet-body tabindex="0" { (self.body) }
                @if let Some(footer) = &self.footer { footer #dock { (footer) } }
            }
        }
    }
}

impl From<Sheet> for Html<String> {
    fn from(sheet: Sheet) -> Self {
        Html(sheet.markup().into_string())
    }
}
