//! Reads the Markdown of agents and people into blocks. What has no block of its own stays the text that it was.
//!
//! Line breaks are kept, as they are in chat. A link becomes its label and then its address, so that it hides nothing.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::line::{Line, Span};
use super::message::Block;

/// A longer line is broken, so that any block fits a message.
const LINE_BYTES: usize = 1200;
const CODE_BYTES: usize = 1500;
const DEEPEST_INDENT: usize = 4;

pub(crate) fn markdown(source: &str) -> Vec<Block> {
    let mut reader = Reader {
        source,
        ..Reader::default()
    };
    let mut events = Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if reader.open.is_empty() {
            reader.between_blocks(range.clone());
        }
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let inside = events.by_ref().map_while(|(event, _)| match event {
                    Event::Text(text) => Some(text.into_string()),
                    _ => None,
                });
                let is_diff = matches!(kind, CodeBlockKind::Fenced(language) if &*language == "diff");
                reader.code(
                    &inside.collect::<String>(),
                    if is_diff { Block::Diff } else { Block::Verbatim },
                );
            }
            // Only equal spacing keeps its columns.
            Event::Start(Tag::Table(_)) => {
                events.find(|(event, _)| *event == Event::End(TagEnd::Table));
                reader.code(&source[range], Block::Verbatim);
            }
            Event::Start(tag) => reader.start(tag, range),
            Event::End(_) => reader.end(),
            Event::Code(code) => reader.push(&code, |code| Span::Code(code.into())),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => reader.text(&text),
            Event::SoftBreak | Event::HardBreak => reader.end_line(),
            _ => {
                reader.text(&source[range]);
                reader.end_line();
            }
        }
    }
    reader.between_blocks(source.len()..source.len());
    reader.blocks
}

#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    blocks: Vec<Block>,
    line: Vec<Span>,
    line_bytes: usize,
    /// A list item's mark, which waits for the item's first words.
    mark: Option<String>,
    open: Vec<Open<'a>>,
    /// How many of the open elements are of each kind, so that deep nesting costs nothing.
    strong: usize,
    emphasis: usize,
    /// The next number of each open list, or `None` for one with bullets.
    lists: Vec<Option<u64>>,
    read_to: usize,
}

enum Open<'a> {
    Block,
    Heading,
    List,
    Strong,
    Emphasis,
    /// Marks that were not meant as such.
    Literal(&'a str),
    Link(String),
    Nothing,
}

impl<'a> Reader<'a> {
    /// The parser skips whatever looks like a link's definition, such as `[ERROR]: failed`. It is kept here.
    fn between_blocks(&mut self, next: Range<usize>) {
        let skipped = self.source.get(self.read_to..next.start).unwrap_or_default();
        let before = &self.source[..next.start];
        let has_gap = before[before.trim_end().len()..].matches('\n').count() > 1;
        self.text(skipped.trim());
        self.end_line();
        if has_gap && !next.is_empty() && matches!(self.blocks.last(), Some(Block::Said(_))) {
            self.blocks.push(Block::Said(Line::new()));
        }
        self.read_to = next.end;
    }

    fn start(&mut self, tag: Tag<'_>, range: Range<usize>) {
        let open = match tag {
            Tag::Strong => self.stress(Open::Strong, 2, range),
            Tag::Emphasis => self.stress(Open::Emphasis, 1, range),
            Tag::Link {
                link_type: LinkType::Autolink | LinkType::Email,
                ..
            } => Open::Nothing,
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => Open::Link(dest_url.into_string()),
            Tag::Heading { .. } => Open::Heading,
            Tag::List(first) => {
                self.lists.push(first);
                Open::List
            }
            Tag::Item => {
                let indent = "\u{2003}".repeat((self.lists.len() - 1).min(DEEPEST_INDENT));
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let number = number.map(|next| std::mem::replace(next, *next + 1));
                self.end_line();
                self.mark = Some(number.map_or(format!("{indent}• "), |number| format!("{indent}{number}. ")));
                Open::Block
            }
            _ => Open::Block,
        };
        match open {
            Open::Strong | Open::Heading => self.strong += 1,
            Open::Emphasis => self.emphasis += 1,
            Open::Literal(marks) => self.text(marks),
            _ => {}
        }
        if matches!(open, Open::Block | Open::Heading | Open::List) {
            self.end_line();
        }
        self.open.push(open);
    }

    /// `__init__` and `2*3*4` are not stressed words, and would be wrong without their marks.
    fn stress(&self, usual: Open<'a>, marks: usize, range: Range<usize>) -> Open<'a> {
        let marks = self.source.get(range.start..range.start + marks).unwrap_or_default();
        let is_inside_word = self.source[..range.start].ends_with(|it: char| it.is_ascii_alphanumeric() || it == '/');
        let is_one_word = || self.source[range.clone()].bytes().take(200).all(|byte| byte != b' ');
        if is_inside_word || (marks.starts_with('_') && is_one_word()) {
            Open::Literal(marks)
        } else {
            usual
        }
    }

    fn end(&mut self) {
        match self.open.pop() {
            Some(Open::Strong) => self.strong -= 1,
            Some(Open::Emphasis) => self.emphasis -= 1,
            Some(Open::Literal(marks)) => self.text(marks),
            Some(Open::Link(address)) => self.address(address),
            Some(Open::Heading) => {
                self.strong -= 1;
                self.end_line();
            }
            Some(Open::List) => _ = self.lists.pop(),
            Some(Open::Block) => self.end_line(),
            Some(Open::Nothing) | None => {}
        }
    }

    fn address(&mut self, address: String) {
        if !matches!(self.line.last(), Some(Span::Text(label)) if label.ends_with(&address)) {
            self.text(" (");
            self.push(&address, Span::Link);
            self.text(")");
        }
    }

    fn text(&mut self, text: &str) {
        let style: fn(String) -> Span = match (self.strong, self.emphasis) {
            (0, 0) => |text| Span::Text(text.into()),
            (0, _) => |text| Span::Emphasis(text.into()),
            _ => |text| Span::Strong(text.into()),
        };
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.end_line();
            }
            self.push(line, style);
        }
    }

    fn push(&mut self, text: &str, style: fn(String) -> Span) {
        for part in parts(text, LINE_BYTES, ' ') {
            if self.line_bytes + part.len() > LINE_BYTES {
                self.end_line();
            }
            self.line.extend(self.mark.take().map(|mark| Span::Text(mark.into())));
            // The parser splits text at each character that might have been a mark.
            match (self.line.last_mut(), style(part.to_owned())) {
                (Some(Span::Text(last)), Span::Text(next))
                | (Some(Span::Strong(last)), Span::Strong(next))
                | (Some(Span::Emphasis(last)), Span::Emphasis(next)) => last.to_mut().push_str(&next),
                (_, span) => {
                    // A span's own markup takes room too.
                    self.line_bytes += 8;
                    self.line.push(span);
                }
            }
            self.line_bytes += part.len();
        }
    }

    fn end_line(&mut self) {
        self.line_bytes = 0;
        if !self.line.is_empty() {
            self.blocks.push(Block::Said(Line(std::mem::take(&mut self.line))));
        }
    }

    fn code(&mut self, text: &str, block: fn(String) -> Block) {
        self.end_line();
        self.blocks.pop_if(|last| *last == Block::Said(Line::new()));
        let parts = parts(text.trim_end(), CODE_BYTES, '\n');
        self.blocks
            .extend(parts.map(|part| block(part.trim_end_matches('\n').to_owned())));
    }
}

/// `text` in parts of at most `most` bytes, each ending with `separator`, or else a space, where it holds one.
fn parts(mut text: &str, most: usize, separator: char) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let fitting = &text[..text.floor_char_boundary(most)];
        let after_separator = fitting
            .rfind(separator)
            .or_else(|| fitting.rfind(' '))
            .filter(|_| fitting.len() < text.len());
        let (part, rest) = text.split_at(after_separator.map_or(fitting.len(), |at| at + 1));
        text = rest;
        (!part.is_empty()).then_some(part)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::present::reply::Reply;

    fn shown(source: &str) -> String {
        Reply {
            blocks: markdown(source),
            ..Reply::default()
        }
        .to_string()
    }

    #[test]
    fn a_summary_keeps_its_shape() {
        let blocks = markdown("## What changed\n- **Added** a `test`\n  1. *one*\n\n```\nnpm test\n```");
        let emphasis = Line(vec![Span::Text("\u{2003}1. ".into()), Span::Emphasis("one".into())]);
        assert_eq!(
            blocks,
            [
                Block::Said(Line::new().strong("What changed")),
                Block::Said(Line::from("• ").strong("Added").text(" a ").code("test")),
                Block::Said(emphasis),
                Block::Verbatim("npm test".into()),
            ]
        );
        assert_eq!(shown("one\ntwo\n\nthree"), "> one\n> two\n> \n> three\n");
    }

    #[test]
    fn a_link_shows_where_it_leads() {
        assert_eq!(
            shown("[bank.example](https://evil.example)"),
            "> bank.example (https://evil.example)\n"
        );
        assert_eq!(
            shown("![chart](https://a.example/c.png)"),
            "> chart (https://a.example/c.png)\n"
        );
        assert_eq!(
            shown("[https://a.example](https://a.example) <https://b.example>"),
            "> https://a.example https://b.example\n"
        );
    }

    #[test]
    fn what_programmers_write_is_not_taken_for_markup() {
        for text in [
            "__init__.py and a_b_c",
            "2*3*4",
            "src/**/*.rs or *.md",
            "Vec<T> <b>",
            "[ERROR]: failed",
            "<div>",
        ] {
            assert_eq!(shown(text), format!("> {text}\n"));
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(512))]

        #[test]
        fn no_word_is_lost(pieces in prop::collection::vec("WORD|[*_`#>\\-|<\\\\] ?|\n| |1\\. |\\[|\\]|é", 0..60)) {
            // What follows a fence names its language.
            let source = pieces.concat().replace("```", "``");
            prop_assume!(!source.contains("```"));
            prop_assert_eq!(shown(&source).matches("WORD").count(), source.matches("WORD").count());
        }
    }
}
