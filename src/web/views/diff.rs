//! A diff, file by file, with the number that each line had and has.

use maud::{Markup, html};

use super::report::line;
use crate::model::{FileDiff, Millis};
use crate::present::{file_line, with_hidden_shown};

pub(super) fn files(diff: &str, unfold: bool, if_none: &str, now: Millis) -> Markup {
    let files = FileDiff::all_in(diff);
    html! {
        @if files.is_empty() { p.quiet { (if_none) } }
        @for file in &files {
            details.file open[unfold && !file.is_generated()] {
                summary { (line(&file_line(file), now)) }
                @if !file.hunks.is_empty() { (numbered(&with_hidden_shown(file.hunks))) }
            }
        }
    }
}

fn numbered(hunks: &str) -> Markup {
    let (mut old, mut new) = (0, 0);
    let rows = hunks.lines().map(|text| {
        let (kind, in_old, in_new) = match text.as_bytes().first() {
            Some(b'+') => (Some("added"), false, true),
            Some(b'-') => (Some("removed"), true, false),
            Some(b' ') | None => (None, true, true),
            _ => {
                (old, new) = starts_of_hunk(text).unwrap_or((old, new));
                return html! { tr.place { td colspan="3" { (text) } } };
            }
        };
        let row = html! { tr class=[kind] { td { @if in_old { (old) } } td { @if in_new { (new) } } td { (text) } } };
        (old, new) = (old + u64::from(in_old), new + u64::from(in_new));
        row
    });
    html! { table.diff dir="ltr" { @for row in rows { (row) } } }
}

/// Reads `@@ -12,3 +14,5 @@`.
fn starts_of_hunk(header: &str) -> Option<(u64, u64)> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" +")?;
    let start = |range: &str| range.split([',', ' ']).next()?.parse::<u32>().ok().map(u64::from);
    start(old).zip(start(new))
}
