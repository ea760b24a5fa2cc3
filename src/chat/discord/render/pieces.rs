//! Renders a reply as pieces of markdown. A message can be split between any two without breaking the markup.

use super::markdown;
use crate::chat::layout::{Row, rows, width};
use crate::present::Reply;

/// The reply's title and blocks, one or more lines a piece.
pub(super) fn pieces(reply: &Reply) -> Vec<String> {
    let piece = |row: Row| match row {
        Row::Line(line) => markdown::line(&line),
        Row::Heading(text) => markdown::strong(text),
        Row::Quoted(line) => format!("> {}", markdown::line(&line)),
        Row::Code { text, is_diff } => markdown::code_block(text, if is_diff { "diff" } else { "" }),
        Row::Gap => String::new(),
    };
    let title = reply.title.iter().map(|title| markdown::behind("### ", title));
    title.chain(rows(reply).into_iter().map(piece)).collect()
}

/// Pieces joined into as few texts as hold them.
pub(super) struct Packed {
    pub texts: Vec<String>,
    /// False if the last pieces were left out.
    pub is_whole: bool,
}

/// Joins the pieces, in order, into texts no longer than `each`, and stops before they pass `total` together.
pub(super) fn pack(pieces: Vec<String>, each: usize, total: usize) -> Packed {
    let mut texts: Vec<String> = Vec::new();
    let (mut in_last, mut in_all) = (0, 0);
    for piece in pieces {
        let size = width(&piece) + 1;
        in_all += size;
        if size > each || in_all > total {
            return Packed { texts, is_whole: false };
        }
        match texts.last_mut() {
            Some(last) if in_last + size <= each => {
                last.extend(["\n", &piece]);
                in_last += size;
            }
            _ if piece.trim().is_empty() => {}
            _ => {
                texts.push(piece);
                in_last = size;
            }
        }
    }
    Packed { texts, is_whole: true }
}
