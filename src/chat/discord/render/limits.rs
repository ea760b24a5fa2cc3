//! [Discord's limits](https://discord.com/developers/docs/resources/message#embed-object-embed-limits) on text.
//!
//! Discord counts code points. We count UTF-16 units, which is never too generous.

use unicode_segmentation::UnicodeSegmentation;

use crate::present::printable_line;

pub(super) const MAX_CONTENT: usize = 2000;
pub(super) const MAX_DESCRIPTION: usize = 4096;
pub(super) const MAX_EMBED_TOTAL: usize = serenity::constants::EMBED_MAX_LENGTH;
pub(super) const MAX_FOOTER: usize = 2048;
pub(super) const MAX_BUTTON_LABEL: usize = 80;
pub(super) const MAX_BUTTONS_IN_ROW: usize = 5;
pub(super) const MAX_ROWS: usize = 5;
pub(crate) const MAX_CHOICES: usize = 25;
pub(crate) const MAX_CHOICE: usize = 100;
pub(super) const MAX_MODAL_TITLE: usize = 45;
pub(crate) const MAX_THREAD_NAME: usize = 100;
pub(super) const MAX_FILES: usize = 10;
/// Under the 10 MiB that Discord takes by default.
pub(super) const MAX_FILE_BYTES: usize = 8 << 20;

pub(super) fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.encode_utf16().count()
    }
}

/// The longest start of `text` within `max`, ending between graphemes unless the first one alone is too long.
pub(super) fn head(text: &str, max: usize) -> &str {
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

/// One line within `max`, for the places where Discord renders no markdown.
pub(crate) fn clip(text: &str, max: usize) -> String {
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
