//! Splits a long reply into parts that each fit one chat message, however a platform escapes them.

use std::sync::LazyLock;

use unicode_segmentation::UnicodeSegmentation;

use crate::present::{Block, Reply, Span};

/// Of Telegram's 4,096 characters, the fewest of any platform, this leaves room for a title and a footer.
const PART_WEIGHT: usize = 3600;
/// The markup around a span, a block or a line of a quote; a time is the longest.
const MARKUP_WEIGHT: usize = 20;

/// Cuts `reply` down to its part `wanted`, or its last. Returns the part kept, from 0, and how many there are.
pub(crate) fn keep_part(reply: &mut Reply, wanted: usize) -> (usize, usize) {
    let mut parts = split(std::mem::take(&mut reply.blocks));
    let (kept, count) = (wanted.min(parts.len() - 1), parts.len());
    reply.blocks = parts.swap_remove(kept);
    (kept, count)
}

fn split(blocks: Vec<Block>) -> Vec<Vec<Block>> {
    let (mut parts, mut part, mut used) = (Vec::new(), Vec::new(), 0);
    for block in blocks {
        let mut pending = Some(block);
        while let Some(mut block) = pending.take() {
            let needed = block_weight(&block);
            let page_is_fresh = matches!(part[..], [] | [Block::Heading(_)]);
            if used + needed <= PART_WEIGHT || (page_is_fresh && !matches!(block, Block::Quote(_))) {
                used += needed;
                part.push(block);
                continue;
            }
            // A short quote moves whole; a long one fills the page and goes on overleaf.
            if let Block::Quote(text) = &mut block
                && needed > PART_WEIGHT / 2
                && used < PART_WEIGHT * 3 / 4
            {
                let rest = text.split_off(break_before(text, PART_WEIGHT - used - MARKUP_WEIGHT));
                part.push(std::mem::replace(&mut block, Block::Quote(rest)));
            }
            let heading = part.pop_if(|last| matches!(last, Block::Heading(_)));
            used = heading.as_ref().map_or(0, block_weight);
            parts.push(std::mem::replace(&mut part, heading.into_iter().collect()));
            pending = Some(block);
        }
    }
    parts.push(part);
    parts
}

/// Where to cut `text` so that its start weighs at most `room`: between words if that wastes little.
fn break_before(text: &str, room: usize) -> usize {
    // The first character is always taken, so that the text gets shorter.
    let mut used = text.graphemes(true).next().map_or(0, weight);
    let overflows = |(_, grapheme): &(usize, &str)| {
        used += weight(grapheme);
        used > room
    };
    let end = text
        .grapheme_indices(true)
        .skip(1)
        .find(overflows)
        .map_or(text.len(), |(offset, _)| offset);
    text[..end]
        .rfind([' ', '\n'])
        .filter(|space| end - space < 80)
        .map_or(end, |space| space + 1)
}

fn block_weight(block: &Block) -> usize {
    let span_weight = |span: &Span| match span {
        Span::Text(text) => weight(text),
        Span::Strong(text) | Span::Emphasis(text) | Span::Code(text) => weight(text) + MARKUP_WEIGHT / 2,
        Span::Person(..) => weight(&span.to_string()) + MARKUP_WEIGHT,
        Span::Link(text) => weight(text),
        Span::Time(_) => MARKUP_WEIGHT,
    };
    match block {
        Block::Line(line) => line.0.iter().map(span_weight).sum::<usize>() + 1,
        Block::Said(line) => line.0.iter().map(span_weight).sum::<usize>() + weight("\n"),
        Block::Heading(text) | Block::Quote(text) | Block::Verbatim(text) | Block::Diff(text) => {
            weight(text) + MARKUP_WEIGHT
        }
        Block::Gap => 1,
    }
}

/// The most UTF-16 units that `text` takes once escaped and quoted.
fn weight(text: &str) -> usize {
    static OF_BYTE: LazyLock<[u8; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| match byte as u8 {
            b'\n' => 4,
            // The later bytes of a character.
            0x80..0xC0 => 0,
            // The first byte of one that takes two units.
            0xF0.. => 2,
            byte => 1 + u8::from(byte.is_ascii_punctuation()),
        })
    });
    let of_byte = &*OF_BYTE;
    text.bytes().map(|byte| usize::from(of_byte[usize::from(byte)])).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn text_of(blocks: &[Block]) -> String {
        let text = |block: &Block| match block {
            Block::Heading(text) | Block::Quote(text) => text.clone(),
            other => panic!("no {other:?} was put in"),
        };
        blocks.iter().map(text).collect()
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(48))]

        #[test]
        fn parts_fit_and_lose_nothing(quotes in prop::collection::vec(("(a|\\*|\n| |注|👩‍💻){1,8}", 1..500_usize), 1..5)) {
            let section = |(text, times): &(String, usize)| [Block::Heading("Notes".into()), Block::Quote(text.repeat(*times))];
            let blocks: Vec<_> = quotes.iter().flat_map(section).collect();
            let parts = split(blocks.clone());
            prop_assert_eq!(text_of(&parts.concat()), text_of(&blocks));
            for part in &parts {
                prop_assert!(part.iter().map(block_weight).sum::<usize>() <= PART_WEIGHT);
                prop_assert!(matches!(part.last(), Some(Block::Quote(text)) if !text.ends_with('\u{200d}')), "a part ends badly");
            }
        }
    }
}
