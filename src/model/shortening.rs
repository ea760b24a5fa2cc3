//! Cutting text for display.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

/// `text` in at most `limit` characters, ending in `…` if it was cut. It never splits what a reader sees as one.
pub(crate) fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return text.into();
    }
    let room = text
        .char_indices()
        .nth(limit.saturating_sub(1))
        .map_or(0, |(offset, _)| offset);
    let boundaries = text.grapheme_indices(true).map(|(offset, _)| offset);
    let end = boundaries.take_while(|&offset| offset <= room).last().unwrap_or(0);
    format!("{}…", text[..end].trim_end()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_keeps_whole_characters() {
        assert_eq!(shorten("请求书", 3), "请求书");
        assert_eq!(shorten("请求书的", 3), "请求…");
        assert_eq!(shorten("ab👩‍👩‍👧cd", 5), "ab…");
    }
}
