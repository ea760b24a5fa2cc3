//! A reply as Telegram's text and entities. Entities need no escaping, so no text can break a message.
//!
//! Telegram searches the finished text for `@names`, which ping, `/commands`, which a tap sends, and addresses such as
//! `main.rs`. It does not search code, so that is how such words are shown.

use std::ops::Range;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::wire::{Button, Entity, Keyboard, Message};
use crate::chat::layout::{Rest, Row, clip, fit, leading_address, rows, width};
use crate::present::{self, File, Line, Reply, Span, printable, printable_line};

const MAX_TEXT: usize = 4096;
/// Telegram silently drops entities after about a hundred.
const MAX_ENTITIES: usize = 90;
const MAX_TITLE: usize = 256;
const MAX_FOOTER: usize = 400;
/// Only the first few people that a message names are notified.
const MAX_PINGS: usize = 10;
const MAX_BUTTONS: usize = 50;
const MAX_LABEL: usize = 60;
/// What a phone shows of a row of buttons.
const ROW_CHARS: usize = 32;
const WORD_JOINER: char = '\u{2060}';

/// A person's number and name.
pub(super) type Ping = (i64, String);

#[derive(Clone, Default)]
pub(super) struct Text {
    text: String,
    units: usize,
    entities: Vec<Entity>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Plain,
    Bold,
    Italic,
    Code,
    Time(i64),
}

/// The text, and a file with all of it if it was too long.
pub(super) fn message(reply: &Reply, pings: &[Ping], rest: Rest) -> (Text, Option<File>) {
    let render = |rows: &[Row]| {
        let mut text = Text::default();
        reply.title.iter().for_each(|title| text.title(title));
        text.pings(pings);
        text.rows(rows);
        if let Some(footer) = &reply.footer {
            text.push("\n");
            text.line(&Line(vec![Span::Emphasis(clip(footer, MAX_FOOTER).into())]));
        }
        text
    };
    fit(reply, rest, render, Text::fits)
}

/// `pressed` with `note` under it and without its footer. The note's title takes the place of its first line.
pub(super) fn settled(pressed: &Message, note: &Reply) -> Option<Text> {
    let units: Vec<_> = pressed.text.encode_utf16().collect();
    let is_break = |unit: &u16| *unit == u16::from(b'\n');
    let start = note
        .title
        .as_ref()
        .map_or(Some(0), |_| units.iter().position(is_break).map(|at| at + 1))?;
    let last_line = units.iter().rposition(is_break).map_or(0, |at| at + 1);
    let on_last_line = || {
        pressed
            .entities
            .iter()
            .filter(|entity| entity.offset + entity.length > last_line)
    };
    let has_footer = last_line > start
        && on_last_line().any(|entity| entity.kind == "italic" && entity.offset == last_line)
        && on_last_line().all(|entity| entity.kind != "blockquote");
    let end = if has_footer { last_line } else { units.len() };

    let mut text = Text::default();
    note.title.iter().for_each(|title| text.title(title));
    text.start_line();
    let kept = pressed
        .entities
        .iter()
        .filter(|entity| (start..end).contains(&entity.offset));
    let shift = text.units;
    text.entities.extend(kept.map(|entity| Entity {
        offset: entity.offset - start + shift,
        ..entity.clone()
    }));
    text.push(String::from_utf16_lossy(&units[start..end]).trim_end());
    text.push("\n");
    text.rows(&rows(note));
    Some(text).filter(|text| !units.is_empty() && text.fits())
}

pub(super) fn keyboard(kept: impl Iterator<Item = Button>, new: &[present::Button]) -> Keyboard {
    let new = new.iter().map(|it| Button {
        text: clip(&it.label, MAX_LABEL),
        callback_data: it.id.clone(),
    });
    let mut rows: Vec<Vec<Button>> = Vec::new();
    for button in kept.chain(new).take(MAX_BUTTONS) {
        // The buttons of a row are all as wide as each other.
        let widest = |row: &[Button]| row.iter().chain([&button]).map(|it| width(&it.text)).max().unwrap_or(0);
        match rows.last_mut() {
            Some(row) if row.len() < 4 && widest(row) * (row.len() + 1) <= ROW_CHARS => row.push(button),
            _ => rows.push(vec![button]),
        }
    }
    Keyboard { inline_keyboard: rows }
}

impl Text {
    /// The fields that a post and an edit share.
    pub(super) fn body(&self, markup: impl serde::Serialize) -> Value {
        json!({
            "text": self.text,
            "entities": self.entities,
            "link_preview_options": { "is_disabled": true },
            "reply_markup": markup,
        })
    }

    fn fits(&self) -> bool {
        self.units <= MAX_TEXT
    }

    fn title(&mut self, title: &str) {
        self.line(&Line::new().strong(clip(title, MAX_TITLE)));
    }

    fn pings(&mut self, pings: &[Ping]) {
        for (index, (person, name)) in pings.iter().take(MAX_PINGS).enumerate() {
            if index == 0 {
                self.start_line()
            } else {
                self.push(", ")
            }
            let (start, name) = (self.units, clip(name, 32));
            self.push(&defused(if name.trim().is_empty() { "you" } else { &name }));
            self.mark("text_link", start).url = Some(format!("tg://user?id={person}"));
        }
    }

    fn rows(&mut self, rows: &[Row]) {
        for run in rows.chunk_by(|one, next| matches!((one, next), (Row::Quoted(_), Row::Quoted(_)))) {
            self.start_line();
            let (start, has_room) = (self.units, self.has_room());
            for (index, row) in run.iter().enumerate() {
                self.push(if index > 0 { "\n" } else { "" });
                match row {
                    Row::Line(line) => self.spans(line),
                    Row::Heading(text) => self.spans(&Line::new().strong((*text).to_owned())),
                    Row::Quoted(line) => {
                        self.push(if has_room { "" } else { "▎" });
                        self.spans(line);
                    }
                    Row::Code { text, is_diff } if has_room && !text.trim().is_empty() => {
                        self.push(&printable(text).to_string());
                        self.mark("pre", start).language = is_diff.then(|| "diff".to_owned());
                    }
                    Row::Code { text, .. } => self.push(&defused(&printable(text).to_string())),
                    Row::Gap => {}
                }
            }
            if has_room && matches!(run[0], Row::Quoted(_)) && self.units > start {
                self.mark("blockquote", start);
            }
        }
    }

    fn line(&mut self, line: &Line) {
        self.start_line();
        self.spans(line);
    }

    /// A trap can be made of several spans, so the whole line is searched for them.
    fn spans(&mut self, line: &Line) {
        let (mut text, mut looks) = (String::new(), Vec::new());
        for span in &line.0 {
            let look = match span {
                Span::Strong(_) => Look::Bold,
                Span::Emphasis(_) => Look::Italic,
                Span::Code(_) => Look::Code,
                Span::Time(millis) if *millis > 0 => Look::Time(millis / 1000),
                Span::Text(_) | Span::Time(_) | Span::Person(..) | Span::Link(_) => Look::Plain,
            };
            match (look, span) {
                (Look::Time(seconds), _) => text += &in_utc(seconds),
                _ => text += &printable_line(&span.to_string()).to_string(),
            }
            looks.resize(text.len(), look);
        }
        for trap in traps(&text) {
            looks[trap].fill(Look::Code);
        }
        let mut at = 0;
        for run in looks.chunk_by(Look::eq) {
            let (start, words) = (self.units, &text[at..at + run.len()]);
            at += run.len();
            let look = if self.has_room() && !words.trim().is_empty() {
                run[0]
            } else {
                Look::Plain
            };
            match (look, run[0]) {
                (Look::Plain, Look::Code) => self.push(&defused(words)),
                _ => self.push(words),
            }
            match look {
                Look::Plain => {}
                Look::Bold => _ = self.mark("bold", start),
                Look::Italic => _ = self.mark("italic", start),
                Look::Code => _ = self.mark("code", start),
                Look::Time(seconds) => {
                    let entity = self.mark("date_time", start);
                    (entity.unix_time, entity.date_time_format) = (Some(seconds), Some("r".to_owned()));
                }
            }
        }
    }

    fn start_line(&mut self) {
        self.push(if self.text.is_empty() { "" } else { "\n" });
    }

    fn push(&mut self, text: &str) {
        self.text += text;
        self.units += width(text);
    }

    fn has_room(&self) -> bool {
        self.entities.len() < MAX_ENTITIES
    }

    /// Gives a look to all that has been written since `start`.
    fn mark(&mut self, kind: &str, start: usize) -> &mut Entity {
        let entity = Entity {
            kind: kind.to_owned(),
            offset: start,
            length: self.units - start,
            ..Entity::default()
        };
        self.entities.push_mut(entity)
    }
}

/// Each word that Telegram might make live, without the punctuation around it. A web address may stay live, since it
/// shows where it leads.
fn traps(line: &str) -> impl Iterator<Item = Range<usize>> {
    line.split_inclusive(char::is_whitespace)
        .scan(0, |at, word| Some((std::mem::replace(at, *at + word.len()), word)))
        .filter_map(|(at, word)| {
            let from_start = word.trim_start_matches(['(', '[', '"', '\'', '<']);
            let bare = from_start.trim_end_matches(|it: char| it.is_whitespace() || ".,:;!?)]\"'>".contains(it));
            let is_address = !bare.contains('@') && leading_address(bare) == Some(bare);
            let start = at + word.len() - from_start.len();
            (!is_address && bare.char_indices().any(|(at, _)| is_live_at(bare, at)))
                .then_some(start..start + bare.len())
        })
}

fn is_live_at(text: &str, at: usize) -> bool {
    let (before, mut rest) = (text[..at].chars().next_back(), text[at..].chars());
    let is_word = |it: Option<char>| it.is_some_and(|it| it.is_alphanumeric() || it == '_');
    match rest.next() {
        Some('@') => is_word(rest.next()),
        Some('/') => !before.is_some_and(|it| it.is_ascii_alphanumeric()) && is_word(rest.next()),
        Some('.') => before.is_some() && rest.take(2).filter(|it| it.is_alphabetic()).count() == 2,
        _ => false,
    }
}

/// For when there is no entity left to spare. An unseen character breaks each trap, and spoils copying it.
fn defused(text: &str) -> String {
    let with_joiner = |(at, character)| [Some(character), is_live_at(text, at).then_some(WORD_JOINER)];
    text.char_indices().flat_map(with_joiner).flatten().collect()
}

/// What an app shows if it is too old to show the reader's own time.
fn in_utc(seconds: i64) -> String {
    Timestamp::from_second(seconds)
        .unwrap_or_default()
        .strftime("%Y-%m-%d %H:%M UTC")
        .to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::present::{Tone, markdown};

    /// The text with a space in place of all that is code or a ping.
    fn searched(text: &Text) -> String {
        let mut units: Vec<_> = text.text.encode_utf16().collect();
        for entity in text
            .entities
            .iter()
            .filter(|it| matches!(&*it.kind, "code" | "pre" | "text_link"))
        {
            units[entity.offset..entity.offset + entity.length].fill(u16::from(b' '));
        }
        String::from_utf16(&units).unwrap()
    }

    #[test]
    fn only_what_telegram_would_make_live_becomes_code() {
        let words = "ask @bo_tg (or /stop), e.g. main.rs, and/or https://a.example/x for $0.42";
        let (text, _) = message(&Reply::saying(Tone::Neutral, words), &[], Rest::LeftOut);
        assert_eq!(text.text, words);
        assert_eq!(
            searched(&text),
            "ask        (or      ), e.g.        , and/or https://a.example/x for $0.42"
        );
    }

    #[test]
    fn a_settled_notice_has_a_new_headline_and_keeps_its_looks() {
        let mut notice = Reply::titled(Tone::Neutral, "👀 Needs review");
        notice.line(Line::from("by ").code("@bo_tg"));
        notice.footer = Some("Approve merges it.".into());
        let (Text { text, entities, .. }, _) = message(&notice, &[], Rest::LeftOut);
        let mut note = Reply::titled(Tone::Neutral, "Approved");
        note.line("It is done.");
        let after = settled(
            &Message {
                text,
                entities,
                ..Message::default()
            },
            &note,
        )
        .unwrap();
        assert_eq!(after.text, "Approved\nby @bo_tg\n\nIt is done.");
        assert_eq!(searched(&after), "Approved\nby       \n\nIt is done.");
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(256))]

        #[test]
        fn any_markdown_is_accepted_and_sets_no_trap(
            pieces in prop::collection::vec("@|/|bo_tg|stop|main|\\.|rs|\\*\\*|\\*|`|```|\n| |😀|- |\\[|\\]\\(|\\)|<|\u{202e}", 0..60),
            times in prop::sample::select(&[1, 1, 40, 300][..]),
        ) {
            let source = pieces.concat().repeat(times);
            let reply = Reply { blocks: markdown(&source), footer: Some(source.clone()), ..Reply::titled(Tone::Neutral, format!("T {source}")) };
            let (text, file) = message(&reply, &[(7, source)], Rest::Attached);
            prop_assert!(width(&text.text) <= MAX_TEXT && text.entities.len() <= 100);
            prop_assert!(text.entities.iter().all(|it| it.length > 0 && it.offset + it.length <= width(&text.text)));
            prop_assert_eq!(file.is_some(), text.text.contains("attached file"));
            let searched = searched(&text);
            for trap in ["@bo_tg", "@stop", " /stop", "\n/stop", "main.rs"] {
                prop_assert!(!searched.contains(trap), "{trap} in {searched}");
            }
        }
    }
}
