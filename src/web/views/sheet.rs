//! The frame of whatever opens over the board.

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
}

impl Sheet {
    pub(super) fn titled(title: &str, body: Markup) -> Self {
        Self {
            title: title.to_owned(),
            source: None,
            live: false,
            heading: html! { strong { (title) } },
            body,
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
                .sheet-body tabindex="-1" { (self.body) }
            }
        }
    }
}
