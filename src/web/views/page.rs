//! The empty page that every address gives, and the board that the script puts in it.

use maud::{DOCTYPE, Markup, html};

use super::bar::{bar, brand};
use super::columns::columns;
use super::icons::{icon, sprite};
use super::pieces::problem_line;
use crate::model::{Access, Status};
use crate::present::status_heading;
use crate::web::assets;
use crate::web::paths::{self, HOME};
use crate::web::screen::{Screen, Viewing};

pub(crate) fn page() -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content";
                title { "Workboard" }
                link rel="icon" href=(assets::address("icon.svg"));
                link rel="stylesheet" href=(assets::address("style.css"));
            }
            body data-home=(HOME) {
                (sprite())
                noscript { p.notice data-tone="warning" { "This page needs JavaScript." } }
                #app {}
                dialog #drawer aria-labelledby="sheet" {}
                (sign_in())
                p #lost popover="manual" role="alert" { "The server is not answering." }
                p #asked popover="manual" role="alert" {}
                #toast popover="manual" role="status" {
                    p dir="auto" {}
                    button.plain.square type="button" aria-label="Dismiss" { (icon("close")) }
                }
                (move_menu())
                script type="module" src=(assets::address("main.js")) {}
            }
        }
    }
}

/// All that an update replaces.
pub(crate) fn app(screen: &Screen) -> Markup {
    html! {
        #app data-source=(screen.viewing.filters.address("", &[])) {
            (bar(screen)) (columns(screen)) (first_request(&screen.viewing))
        }
    }
}

/// For those who can allow it, whatever their filters. The script moves it above all else.
fn first_request(viewing: &Viewing) -> Markup {
    let request = viewing
        .workers
        .first_request()
        .filter(|_| viewing.visitor.grant.allows(Access::Admin));
    html! {
        #first-request {
            @if let Some(request) = request {
                a href=(paths::card(&request.card)) data-sheet { "An agent asks permission" }
            }
        }
    }
}

fn move_menu() -> Markup {
    html! {
        #move-menu popover role="menu" aria-label="Move to" {
            @for &status in Status::ALL {
                button.plain type="button" role="menuitemradio" data-status=(status) {
                    (icon(status.as_str())) (status_heading(status))
                }
            }
        }
    }
}

fn sign_in() -> Markup {
    html! {
        dialog #sign-in aria-label="Sign in" {
            form.lone.stack method="post" action={ (HOME) "/sign-in" } {
                (brand())
                h1 { "Sign in" }
                (problem_line())
                p { "Run " code { "workboard dashboard" } " where the server runs, and open the link that it prints." }
                label.field {
                    span { "Or use a token from the config" }
                    input type="password" name="token" autocomplete="current-password" required autofocus;
                }
                button.primary { "Sign in" }
            }
        }
    }
}
