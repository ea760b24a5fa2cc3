//! Whole documents: the board, and the pages that stand in for it.

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};

use super::bar::{bar, brand};
use super::columns::columns;
use super::icons::{icon, sprite};
use super::sheet::Sheet;
use crate::model::Status;
use crate::present::status_heading;
use crate::web::answer::Problem;
use crate::web::assets;
use crate::web::paths::HOME;
use crate::web::screen::Screen;

fn document(title: Option<&str>, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { @if let Some(title) = title { (title) " · " } "Workboard" }
                link rel="icon" href=(assets::address("icon.svg"));
                link rel="stylesheet" href=(assets::address("style.css"));
            }
            (body)
        }
    }
}

pub(crate) fn board_page(screen: &Screen, sheet: Option<&Sheet>) -> Markup {
    let body = html! {
        body data-changes={ (HOME) "/changes" } {
            (sprite())
            noscript { p.notice data-tone="warning" { "Without JavaScript, this page only shows the columns." } }
            p #lost .notice.connection data-tone="warning" role="status" {
                "The server is not answering, so this may be out of date. Trying again…"
            }
            p #signed-out .notice.connection data-tone="warning" role="status" {
                "You are signed out, so this may be out of date. "
                a href=(HOME) target="_blank" { "Sign in from another tab" } " and this one carries on."
            }
            (app(screen))
            dialog #drawer aria-labelledby="sheet" { @if let Some(sheet) = sheet { (sheet.markup()) } }
            @if screen.viewing.visitor.can_write() { (move_menu()) }
            #toast popover="manual" role="status" {
                p dir="auto" {}
                button.plain.square type="button" aria-label="Dismiss" { (icon("close")) }
            }
            script type="module" src=(assets::address("main.js")) {}
        }
    };
    document(None, &body)
}

/// All that an update replaces.
pub(crate) fn app(screen: &Screen) -> Markup {
    html! { #app data-source=(screen.viewing.filters.address("", &[])) { (bar(screen)) (columns(screen)) } }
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

pub(crate) fn problem_page(problem: &Problem) -> Markup {
    let signed_out = problem.status == StatusCode::UNAUTHORIZED;
    let title = if signed_out {
        Some("Sign in")
    } else {
        problem.status.canonical_reason()
    };
    let body = html! {
        body {
            main.lone.stack {
                (brand())
                h1 { (title.unwrap_or_default()) }
                p.problem role="alert" { (problem.why) }
                @if signed_out { (sign_in_form()) } @else { a href=(HOME) { "Back to the board" } }
            }
        }
    };
    document(title, &body)
}

fn sign_in_form() -> Markup {
    html! {
        p { "Run " code { "workboard dashboard" } " where the server runs, and open the link that it prints." }
        form.stack method="post" action={ (HOME) "/sign-in" } {
            label.field {
                span { "Or use a token from the config" }
                input type="password" name="token" autocomplete="current-password" required autofocus;
            }
            button.primary { "Sign in" }
        }
    }
}
