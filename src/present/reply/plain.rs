//! A reply as plain text that is safe to print on a terminal.

use std::fmt::{self, Display, Formatter, Write};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::line::{Line, Span};
use super::message::{Block, Reply};

/// `text` without the characters that steer a terminal or reorder what is around them. Line breaks stay.
pub(crate) fn printable(text: &str) -> impl Display {
    fmt::from_fn(move |out| write_printable(out, text, '\n'))
}

/// As [`printable`], with each line break turned into a space.
pub(crate) fn printable_line(text: &str) -> impl Display {
    fmt::from_fn(move |out| write_printable(out, text, ' '))
}

fn write_printable(out: &mut Formatter<'_>, text: &str, line_break: char) -> fmt::Result {
    // Every character that steers starts with one of these bytes, and looking at bytes is quicker.
    if !text.bytes().any(|byte| matches!(byte, ..b' ' | 0x7F | 0xC2 | 0xE2)) {
        return out.write_str(text);
    }
    let mut written = 0;
    for (at, found) in text.match_indices(steers_display) {
        out.write_str(&text[written..at])?;
        written = at + found.len();
        match found {
            "\n" | "\u{2028}" | "\u{2029}" => out.write_char(line_break)?,
            "\t" => out.write_char('\t')?,
            _ => {}
        }
    }
    out.write_str(&text[written..])
}

/// Code to review, with each character that would not be seen spelled out. Such a one can make code read as it does not
/// run.
pub(crate) fn with_hidden_shown(code: &str) -> String {
    let mut shown = String::with_capacity(code.len());
    // A carriage return is worth showing only where some lines have one and others do not.
    let is_all_crlf = code
        .split('\n')
        .filter(|line| line.starts_with(['+', '-', ' ']))
        .all(|line| line.ends_with('\r'));
    for character in code.replace("\r\n", if is_all_crlf { "\n" } else { "␍\n" }).chars() {
        match character {
            '\n' | '\t' => shown.push(character),
            _ if steers_display(character) => shown.extend(character.escape_unicode()),
            _ => shown.push(character),
        }
    }
    shown
}

fn steers_display(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl Display for Span {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Strong(text) | Self::Emphasis(text) | Self::Code(text) => {
                printable_line(text).fmt(out)
            }
            Self::Person(_, Some(text)) | Self::Link(text) => printable_line(text).fmt(out),
            Self::Person(person, None) => person.fmt(out),
            Self::Time(millis) => match Timestamp::from_millisecond(*millis) {
                Ok(time) => time
                    .to_zoned_datetime(TimeZone::system())
                    .strftime("%Y-%m-%d %H:%M %Z")
                    .fmt(out),
                Err(_) => write!(out, "{millis} ms after 1970"),
            },
        }
    }
}

impl Display for Line {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|span| span.fmt(out))
    }
}

/// The text of the reply and of its files, every line ended. Buttons are left to the surface.
impl Display for Reply {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if let Some(title) = &self.title {
            writeln!(out, "{}", printable_line(title))?;
        }
        for (index, block) in self.blocks.iter().enumerate() {
            match block {
                Block::Line(line) => writeln!(out, "{line}")?,
                Block::Heading(text) if index == 0 => writeln!(out, "{}", printable_line(text))?,
                Block::Heading(text) => writeln!(out, "\n{}", printable_line(text))?,
                Block::Quote(text) => write_indented(out, "> ", text)?,
                Block::Said(line) => writeln!(out, "> {line}")?,
                Block::Verbatim(text) | Block::Diff(text) => write_indented(out, "    ", text)?,
                Block::Gap => writeln!(out)?,
            }
        }
        for file in &self.files {
            writeln!(out, "\n{}", printable_line(&file.name))?;
            write_indented(out, "    ", file.text().unwrap_or_default())?;
        }
        match &self.footer {
            Some(footer) => writeln!(out, "\n{}", printable_line(footer)),
            None => Ok(()),
        }
    }
}

fn write_indented(out: &mut Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    text.lines()
        .try_for_each(|line| writeln!(out, "{indent}{}", printable_line(line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_character_that_steers_is_printed() {
        for character in (char::MIN..=char::MAX).filter(|it| steers_display(*it) && *it != '\t') {
            let printed = printable_line(&format!("a{character}b")).to_string();
            assert!(!printed.contains(character), "{character:?}");
        }
    }
}
