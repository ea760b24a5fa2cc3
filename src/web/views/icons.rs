//! The icons: each drawn once a page, on a grid of 16, and used by its name.

use maud::{Markup, html};

macro_rules! ring {
    ($($inside:literal)?) => { concat!("M14 8A6 6 0 1 1 2 8a6 6 0 1 1 12 0", $($inside)?) };
}

/// The first nine are named for the columns.
const ICONS: &[(&str, &str)] = &[
    ("triage", "M2 9l2-6h8l2 6v4H2zm0 0h3.5l1 1.5h3l1-1.5H14"),
    (
        "backlog",
        "M6.4 2.2a6 6 0 0 1 3.2 0m2.6 1.6a6 6 0 0 1 1.6 2.6m0 3.2a6 6 0 0 1-1.6 2.6m-2.6 1.6a6 6 0 0 1-3.2 0m-2.6-1.6a6 6 0 0 1-1.6-2.6m0-3.2a6 6 0 0 1 1.6-2.6",
    ),
    ("todo", ring!()),
    ("scheduled", ring!("M8 5v3l2 1.5")),
    ("ready", ring!("M5.5 8h5M8.5 6l2 2-2 2")),
    ("running", ring!("M8 5a3 3 0 0 1 0 6zm1.2 1v4")),
    (
        "review",
        "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8M9.5 8a1.5 1.5 0 1 1-3 0 1.5 1.5 0 1 1 3 0",
    ),
    ("blocked", ring!("M5.5 8h5")),
    ("done", ring!("M5.5 8.2l1.8 1.8 3.2-3.7")),
    ("add", "M8 3.5v9M3.5 8h9"),
    ("back", "M10 3.5L5.5 8l4.5 4.5"),
    ("close", "M4 4l8 8M12 4l-8 8"),
    ("comment", "M2.5 3h11v8H7l-3 2.5V11H2.5z"),
    ("dispatch", "M9 1.5L3 9h4.5L7 14.5 13 7H8.5z"),
    ("down", "M4.5 6.5L8 10l3.5-3.5"),
    ("filter", "M2.5 4.5h11M4.5 8h7M6.5 11.5h3"),
    ("finding", "M8 2.5l6 11H2zM8 7v2.5m0 2v.01"),
    ("menu", "M3 8h.5M7.75 8h.5M12.5 8h.5"),
    (
        "person",
        "M10.75 5.25a2.75 2.75 0 1 1-5.5 0 2.75 2.75 0 1 1 5.5 0M3 14a5 4 0 0 1 10 0",
    ),
    ("search", "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 1 1 9 0m-1.2 3.3l3.2 3.2"),
    ("start", "M5 3l8 5-8 5z"),
    ("stop", "M4 4h8v8H4z"),
    ("waits", "M3.5 7.5h9v6h-9zm2 0V5a2.5 2.5 0 0 1 5 0v2.5"),
];

pub(super) fn sprite() -> Markup {
    html! {
        svg.sprite { @for (name, path) in ICONS { symbol id={ "i-" (name) } viewBox="0 0 16 16" { path d=(path) {} } } }
    }
}

pub(super) fn icon(name: &str) -> Markup {
    html! { svg aria-hidden="true" { use href={ "#i-" (name) } {} } }
}
