//! The pieces of a typed command: words, quotations and option names.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_while, take_while1};
use nom::character::complete::{char, one_of, satisfy};
use nom::combinator::{eof, peek, recognize, success, value, verify};
use nom::sequence::terminated;
use nom::{IResult, Parser};

pub(super) type Parsed<'a, T> = IResult<&'a str, T, ()>;

/// Keyboards mix the members of a family, so any of them closes any other.
const QUOTE_FAMILIES: [&str; 3] = ["\"“”„", "'‘’", "«»"];

/// White space, and the invisible marks that pasting and right-to-left keyboards leave around words.
pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(
            character,
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}'
        )
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Skips blanks up to the end of the line.
pub(super) fn skip_spaces(input: &str) -> &str {
    input.trim_start_matches(|character| character != '\n' && is_blank(character))
}

pub(super) fn word(input: &str) -> Parsed<'_, &str> {
    take_till1(is_blank).parse(input)
}

pub(super) fn word_end(input: &str) -> Parsed<'_, ()> {
    alt((value((), eof), value((), peek(satisfy(is_blank))))).parse(input)
}

/// An id or a name without what people put around one: backticks, a leading `#` or `@`, a closing full stop.
pub(crate) fn bare_word(text: &str) -> &str {
    trim(text)
        .trim_start_matches(['`', '#', '@'])
        .trim_end_matches(['`', '.', ',', '!', '?'])
}

/// The inside of a quotation. A quote that is followed by a letter is an apostrophe, or opens an inner one.
pub(super) fn quotation(input: &str) -> Parsed<'_, &str> {
    let no_match = nom::Err::Error(());
    let (inside, opening) = satisfy(|c| QUOTE_FAMILIES.iter().any(|family| family.contains(c))).parse(input)?;
    let closes = |c: char| {
        QUOTE_FAMILIES
            .iter()
            .any(|family| family.contains(opening) && family.contains(c))
    };
    inside
        .match_indices(closes)
        .map(|(at, quote)| (&inside[at + quote.len()..], &inside[..at]))
        .find(|(rest, _)| !rest.starts_with(char::is_alphanumeric))
        .ok_or(no_match)
}

/// `text` without the quotes that wrap all of it.
pub(super) fn unquoted(text: &str) -> &str {
    match quotation(text) {
        Ok(("", inside)) => inside,
        _ => text,
    }
}

/// How an option's name was marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
    /// `--name`, which can only be meant as an option.
    Hyphens,
    /// `—name`, which is what phones make of two hyphens, but is also prose.
    Dash,
    /// `name:`, as native commands are displayed.
    Colon,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct OptionName<'a> {
    pub name: &'a str,
    pub marker: Marker,
    /// A `=` or `:` says that a value follows.
    pub has_value: bool,
}

pub(super) fn option_name(input: &str) -> Parsed<'_, OptionName<'_>> {
    let marker = alt((value(Marker::Hyphens, tag("--")), value(Marker::Dash, one_of("—–―"))));
    let has_value = alt((value(true, one_of("=:")), value(false, word_end)));
    let colon = (success(Marker::Colon), terminated(name, char(':')), success(true));
    alt(((marker, name, has_value), colon))
        .map(|(marker, name, has_value)| OptionName {
            name,
            marker,
            has_value,
        })
        .parse(input)
}

fn name(input: &str) -> Parsed<'_, &str> {
    let first = take_while1(|c: char| c.is_ascii_alphabetic());
    recognize((
        first,
        take_while(|c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_'),
    ))
    .parse(input)
}

pub(super) fn switch(text: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_one_of(["true", "yes", "on"]) {
        Some(true)
    } else {
        is_one_of(["false", "no", "off"]).then_some(false)
    }
}

/// A word that turns a flag on or off.
pub(super) fn switch_word(input: &str) -> Parsed<'_, &str> {
    verify(word, |found: &str| switch(found).is_some()).parse(input)
}

/// Whether `typed` is `name`, whatever its letter case and whichever of `-` and `_` it uses.
pub(super) fn same_name(typed: &str, name: &str) -> bool {
    let fold = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    typed.bytes().map(fold).eq(name.bytes().map(fold))
}
