//! Telegram's limits on a message, and how one reads.

use std::time::Instant;

use serde_json::Value;

use crate::support::chat::Shown;
use crate::support::chat::rules::{Refusal, Verdict, list, require, sized, text, within};

/// Endings of files' names that are also top-level domains.
const DOMAINS: [&str; 5] = [".rs", ".md", ".py", ".sh", ".com"];

pub(super) fn message(body: &Value) -> Verdict<Shown> {
    let mut shown = Shown {
        text: text(&body["text"]).to_owned(),
        is_form: body["reply_markup"]["force_reply"] == true,
        changed_at: Some(Instant::now()),
        ..Shown::default()
    };
    require(body["parse_mode"].is_null(), "markup, which this fake does not read")?;
    require(
        body["link_preview_options"]["is_disabled"] == true,
        "previews are not turned off",
    )?;
    sized(&body["text"], 1..=4096, "text")?;
    within(list(&body["entities"]).len(), 0..=100, "entities")?;

    let units: Vec<_> = shown.text.encode_utf16().collect();
    let mut searched = units.clone();
    for entity in list(&body["entities"]) {
        let [offset, length] = ["offset", "length"].map(|field| entity[field].as_u64().unwrap() as usize);
        let words = units
            .get(offset..offset + length)
            .and_then(|it| String::from_utf16(it).ok());
        let words = words
            .filter(|_| length > 0)
            .ok_or_else(|| Refusal::broken("an entity that is out of place"))?;
        match text(&entity["type"]) {
            "bold" => shown.bold.push(words),
            "code" | "pre" => {
                searched[offset..offset + length].fill(b' '.into());
                shown.code.push(words);
            }
            "text_link" => {
                let person = text(&entity["url"]).strip_prefix("tg://user?id=");
                let person = person.ok_or_else(|| Refusal::broken("a link that hides where it leads"))?;
                shown.pings.push(format!("telegram:{person}"));
            }
            kind => require(
                ["italic", "blockquote", "date_time"].contains(&kind),
                "an unknown entity",
            )?,
        }
    }
    if let Some(word) = String::from_utf16_lossy(&searched)
        .split_whitespace()
        .find(|word| is_live(word))
    {
        return Err(Refusal::broken(&format!("{word} would ping, run or link")));
    }

    for row in list(&body["reply_markup"]["inline_keyboard"]) {
        within(list(row).len(), 1..=8, "buttons in a row")?;
        for button in list(row) {
            sized(&button["text"], 1..=usize::MAX, "label")?;
            within(text(&button["callback_data"]).len(), 1..=64, "bytes of callback_data")?;
            shown.buttons.push((
                text(&button["text"]).to_owned(),
                text(&button["callback_data"]).to_owned(),
            ));
        }
    }
    within(shown.buttons.len(), 0..=100, "buttons")?;
    Ok(shown)
}

/// Whether Telegram finds a name, a command or a bare address in a word that is not code.
fn is_live(word: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let opens = |mark| {
        let mut marks = word.match_indices(mark);
        marks.any(|(at, _)| !word[..at].ends_with(is_plain) && word[at + 1..].starts_with(is_plain))
    };
    let ends = |domain| {
        word.trim_end_matches(|it| !is_plain(it))
            .strip_suffix(domain)
            .is_some_and(|it| it.ends_with(is_plain))
    };
    !word.contains("://") && (opens('@') || opens('/') || DOMAINS.into_iter().any(ends))
}

pub(super) fn menu(commands: &Value) -> Verdict<Vec<String>> {
    within(list(commands).len(), 1..=100, "commands")?;
    let read = |command: &Value| {
        let name = text(&command["command"]);
        sized(&command["command"], 1..=32, "command")?;
        sized(&command["description"], 1..=256, "description")?;
        require(
            name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'_')),
            "a command's name",
        )?;
        Ok(name.to_owned())
    };
    list(commands).iter().map(read).collect()
}
