//! A reply as short rows that any platform can show, and cutting text to a limit.
//!
//! Platforms count code points or UTF-16 units. We count the units, which is never too generous.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

use crate::present::{Block, File, Line, Reply, Tone, printable_line};

/// Escaping can double a text, and a row must still fit a message.
const MAX_RAW_PIECE: usize = 1900;
const REST_IN_FILE: &str = "… The whole text is in the attached file.";
const REST_LEFT_OUT: &str = "… The rest does not fit here.";

#[derive(Clone, Debug)]
pub(super) enum Row<'a> {
    Line(Cow<'a, Line>),
    Heading(&'a str),
    /// A line of somebody's own words.
    Quoted(Cow<'a, Line>),
    Code {
        text: &'a str,
        is_diff: bool,
    },
    Gap,
}

/// The rows of the reply's blocks. A message can end after any of them.
pub(super) fn rows(reply: &Reply) -> Vec<Row<'_>> {
    let mut rows = Vec::with_capacity(reply.blocks.len() + 4);
    for block in &reply.blocks {
        match block {
            Block::Line(line) => rows.push(Row::Line(Cow::Borrowed(line))),
            Block::Heading(text) => {
                rows.extend((!rows.is_empty()).then_some(Row::Gap));
                rows.push(Row::Heading(text));
            }
            Block::Quote(text) => {
                let lines = text.trim().lines().flat_map(parts);
                rows.extend(lines.map(|part| Row::Quoted(Cow::Owned(part.to_owned().into()))));
            }
            Block::Said(line) => rows.push(Row::Quoted(Cow::Borrowed(line))),
            Block::Verbatim(text) => rows.extend(parts(text).map(|text| Row::Code { text, is_diff: false })),
            Block::Diff(text) => {
                rows.extend(parts(text.trim_end_matches('\n')).map(|text| Row::Code { text, is_diff: true }));
            }
            Block::Gap => rows.push(Row::Gap),
        }
    }
    rows
}

/// What happens to the text that one message cannot hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rest {
    Attached,
    LeftOut,
}

/// Renders as many of the reply's rows as fit. If that is not all, it says so, and gives the file for `rest`.
pub(super) fn fit<T>(
    reply: &Reply,
    rest: Rest,
    render: impl Fn(&[Row]) -> T,
    fits: impl Fn(&T) -> bool,
) -> (T, Option<File>) {
    let rows = rows(reply);
    let whole = render(&rows);
    if fits(&whole) {
        return (whole, None);
    }
    let note = Row::Line(Cow::Owned(
        if rest == Rest::Attached {
            REST_IN_FILE
        } else {
            REST_LEFT_OUT
        }
        .into(),
    ));
    let first = |count: usize| render(&[&rows[..count], std::slice::from_ref(&note)].concat());
    let counts: Vec<_> = (1..rows.len()).collect();
    let count = counts.partition_point(|&count| fits(&first(count)));
    (first(count), (rest == Rest::Attached).then(|| whole_text(reply)))
}

pub(super) fn whole_text(reply: &Reply) -> File {
    let text = Reply {
        files: Vec::new(),
        ..reply.clone()
    }
    .to_string();
    File::of_text("whole-message.txt", text)
}

/// What is said in place of a file that went after its message, and failed.
pub(super) fn not_attached(file: &File, why: &impl std::fmt::Display) -> Reply {
    Reply::saying(
        Tone::Attention,
        Line::new()
            .code(file.name.clone())
            .text(format!(" could not be attached: {why}")),
    )
}

/// The web address that `text` starts with, without the punctuation that ends its sentence.
pub(super) fn leading_address(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("http")?;
    let rest = rest.strip_prefix("s://").or_else(|| rest.strip_prefix("://"))?;
    let end = rest.find(|character: char| !character.is_alphanumeric() && !"-._~:/?#@!$&'()+,;=%".contains(character));
    let rest_of_address = &rest[..end.unwrap_or(rest.len())];
    let has_parentheses = rest_of_address.contains('(');
    let kept = rest_of_address.trim_end_matches(|last| ".,:;!?'".contains(last) || (last == ')' && !has_parentheses));
    (!kept.is_empty()).then(|| &text[..text.len() - rest.len() + kept.len()])
}

/// Splits at a line break where there is one, else at a space. An empty text is one empty part.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let fitting = head(text, MAX_RAW_PIECE);
        if fitting.len() == text.len() {
            return Some(text);
        }
        let gap = fitting.rfind('\n').or_else(|| fitting.rfind(' '));
        rest = Some(&text[gap.map_or(fitting.len(), |at| at + 1)..]);
        Some(&fitting[..gap.unwrap_or(fitting.len())])
    })
}

pub(super) fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.encode_utf16().count()
    }
}

/// The longest start of `text` within `max`, ending between graphemes unless the first one alone is too long.
fn head(text: &str, max: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        used += character.len_utf16();
        used > max
    });
    let Some((end, character)) = overflow else { return text };
    let last_grapheme = text[..end + character.len_utf8()].grapheme_indices(true).next_back();
    &text[..last_grapheme
        .map(|(start, _)| start)
        .filter(|start| *start > 0)
        .unwrap_or(end)]
}

/// One line within `max`, for the places that take no markup.
pub(super) fn clip(text: &str, max: usize) -> String {
    let line = printable_line(text).to_string();
    if width(&line) <= max {
        line
    } else {
        format!("{}…", head(&line, max - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_keeps_characters_whole() {
        assert_eq!(clip("abcde", 5), "abcde");
        assert_eq!(clip("abcdef", 5), "abcd…");
        assert_eq!(clip("a👨‍👩‍👧b", 6), "a…");
        assert_eq!(head("e\u{301}\u{301}\u{301}", 2), "e\u{301}");
    }
}
