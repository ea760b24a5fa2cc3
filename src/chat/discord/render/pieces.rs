//! Renders a reply as pieces of markdown. A message can be split between any two without breaking the markup.

use super::limits::{head, width};
use super::markdown;
use crate::present::{Block, Reply};

/// Escaping can double a text, and a piece must still fit an embed.
const MAX_RAW_PIECE: usize = 1900;

/// The reply's title and blocks, one or more lines a piece.
pub(super) fn pieces(reply: &Reply) -> Vec<String> {
    let mut out = Vec::with_capacity(reply.blocks.len() + 4);
    out.extend(reply.title.iter().map(|title| markdown::behind("### ", title)));
    for (index, block) in reply.blocks.iter().enumerate() {
        match block {
            Block::Line(line) => out.push(markdown::line(line)),
            Block::Heading(text) if index == 0 => out.push(markdown::strong(text)),
            Block::Heading(text) => out.push(format!("\n{}", markdown::strong(text))),
            Block::Quote(text) => out.extend(
                text.trim()
                    .lines()
                    .flat_map(parts)
                    .map(|part| markdown::behind("> ", part)),
            ),
            Block::Diff(text) => out.extend(parts(text).map(markdown::diff_block)),
            Block::Verbatim(text) => out.extend(parts(text).map(markdown::code_block)),
            Block::Gap => out.push(String::new()),
        }
    }
    out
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
