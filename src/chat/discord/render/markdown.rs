//! Writes literal text as Discord markdown that shows exactly that text.

use std::fmt::Write;

use crate::chat::discord::ids::DISCORD;
use crate::chat::layout::leading_address;
use crate::present::{Line, Span, printable, printable_line};

const ZERO_WIDTH_SPACE: char = '\u{200b}';

pub(super) fn line(line: &Line) -> String {
    let mut out = String::with_capacity(128);
    for span in &line.0 {
        match span {
            Span::Text(text) => push_text(&mut out, text),
            Span::Strong(text) => push_stressed(&mut out, "**", text),
            Span::Emphasis(text) => push_stressed(&mut out, "*", text),
            Span::Code(text) => push_code(&mut out, text),
            Span::Link(address) => push_text(&mut out, address),
            // Writing to a `String` cannot fail.
            Span::Time(millis) => _ = write!(out, "<t:{}:R>", millis.div_euclid(1000)),
            Span::Person(person, _) => match person.on(DISCORD) {
                Some(user) => _ = write!(out, "<@{user}>"),
                None => push_text(&mut out, &span.to_string()),
            },
        }
    }
    out
}

/// `text` behind markup of ours that starts a line, such as `> `.
pub(super) fn behind(prefix: &str, text: &str) -> String {
    let mut out = String::with_capacity(prefix.len() + text.len() + 8);
    out.push_str(prefix);
    push_escaped(&mut out, text, true);
    out
}

pub(super) fn strong(text: &str) -> String {
    let mut out = String::new();
    push_stressed(&mut out, "**", text);
    out
}

pub(super) fn code_block(text: &str, language: &str) -> String {
    format!(
        "```{language}\n{}\n```",
        without_backtick_runs(&printable(text).to_string())
    )
}

fn push_text(out: &mut String, text: &str) {
    let starts_line = out.trim_start().is_empty();
    push_escaped(out, text, starts_line);
}

/// Discord takes no space just inside the marks, and would read two runs of marks that touch as one.
fn push_stressed(out: &mut String, marks: &str, text: &str) {
    let (start, words) = (text.len() - text.trim_start().len(), text.trim());
    out.extend((start > 0).then_some(' '));
    if !words.is_empty() {
        out.extend(out.ends_with('*').then_some(ZERO_WIDTH_SPACE));
        out.push_str(marks);
        push_escaped(out, words, true);
        out.push_str(marks);
        out.extend((start + words.len() < text.len()).then_some(' '));
    }
}

fn push_code(out: &mut String, text: &str) {
    let text = printable_line(text).to_string();
    out.extend(out.ends_with('`').then_some(ZERO_WIDTH_SPACE));
    if text.contains('`') {
        out.extend(["`` ", &without_backtick_runs(&text), " ``"]);
    } else if !text.is_empty() {
        out.extend(["`", &text, "`"]);
    }
}

/// Backslashes do nothing inside code, so a run that could close it is broken up instead.
fn without_backtick_runs(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if character == '`' && out.ends_with('`') {
            out.push(ZERO_WIDTH_SPACE);
        }
        out.push(character);
    }
    out
}

fn push_escaped(out: &mut String, text: &str, starts_line: bool) {
    let text = printable_line(text).to_string();
    let marker = if starts_line { block_marker(&text) } else { None };
    let mut at = 0;
    while let Some(character) = text[at..].chars().next() {
        // A backslash would become part of an address. Angle brackets keep it whole, and stop it unfurling.
        if let Some(address) = leading_address(&text[at..]) {
            out.extend(["<", address, ">"]);
            at += address.len();
            continue;
        }
        if matches!(character, '\\' | '*' | '_' | '~' | '|' | '`' | '[' | ']' | '<') || marker == Some(at) {
            out.push('\\');
        }
        out.push(character);
        at += character.len_utf8();
    }
}

/// Where the character is that would make this line a heading, a quote or a list item.
fn block_marker(line: &str) -> Option<usize> {
    let indented = line.trim_start();
    let numbered = indented.trim_start_matches(|character: char| character.is_ascii_digit());
    let is_marked = if numbered.len() < indented.len() {
        numbered.starts_with(". ")
    } else {
        numbered.starts_with(['#', '>', '-'])
    };
    is_marked.then_some(line.len() - numbered.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &'static str) -> String {
        line(&text.into())
    }

    #[test]
    fn markup_in_text_is_shown_as_typed() {
        assert_eq!(
            text(r"*a* _b_ ~~c~~ ||d|| `e` C:\temp"),
            r"\*a\* \_b\_ \~\~c\~\~ \|\|d\|\| \`e\` C:\\temp"
        );
        assert_eq!(text("<@&42> <#1> <t:0> </cmd:1>"), r"\<@&42> \<#1> \<t:0> \</cmd:1>");
        assert_eq!(text("[docs](https://example.com)"), r"\[docs\](<https://example.com>)");
        assert_eq!(text("one\n# two\u{202e}"), "one # two");
    }

    #[test]
    fn only_the_start_of_a_line_can_open_a_block() {
        assert_eq!(text("# a - b > c"), r"\# a - b > c");
        assert_eq!(text("  -# small"), r"  \-# small");
        assert_eq!(text("12. step 1. again"), r"12\. step 1. again");
        assert_eq!(text("1.5 times"), "1.5 times");
        assert_eq!(behind("> ", ">>> all"), r"> \>>> all");
    }

    #[test]
    fn addresses_stay_whole() {
        assert_eq!(
            text("see https://x.org/a_b~c?d=e_f."),
            "see <https://x.org/a_b~c?d=e_f>."
        );
        assert_eq!(text("https://x.org/Rust_(language)"), "<https://x.org/Rust_(language)>");
        assert_eq!(
            text("https://x.org/>[a](b) http://"),
            r"<https://x.org/>>\[a\](b) http://"
        );
    }

    #[test]
    fn code_cannot_be_closed_from_inside() {
        assert_eq!(line(&Line::new().code("a``b")), "`` a`\u{200b}`b ``");
        assert_eq!(code_block("```\nx", ""), "```\n`\u{200b}`\u{200b}`\nx\n```");
    }

    #[test]
    fn only_discord_users_become_mentions() {
        let actor = |id: &str| crate::model::Actor {
            id: id.into(),
            name: "a_b".into(),
        };
        assert_eq!(
            line(
                &Line::new()
                    .actor(&actor("discord:7"))
                    .text(" ")
                    .actor(&actor("telegram:7"))
            ),
            r"<@7> a\_b"
        );
    }
}
