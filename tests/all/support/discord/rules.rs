//! Discord's limits on messages, modals, choices and commands.

use std::collections::HashSet;

use serde_json::Value;

use super::Message;
use crate::support::chat::rules::{Verdict, list, text, within};
pub use crate::support::chat::rules::{require, sized};

/// What is asked of every post and edit. Discord would take the first; it would also ping whoever the text names.
pub fn body(body: &Value) -> Verdict {
    require(
        body["allowed_mentions"]["parse"].as_array().is_some_and(Vec::is_empty),
        "mentions are not turned off",
    )?;
    within(list(&body["allowed_mentions"]["users"]).len(), 0..=100, "allowed users")?;
    sized(&body["nonce"], 0..=25, "nonce")
}

/// A message as it would stand after a post or an edit.
pub fn message(message: &Message) -> Verdict {
    require(
        !message.text().trim().is_empty() || !message.files.is_empty(),
        "an empty message",
    )?;
    within(message.content.chars().count(), 0..=2000, "content")?;
    within(message.files.len(), 0..=10, "files")?;
    within(
        message.files.iter().map(|(_, text)| text.len()).sum(),
        0..=10 << 20,
        "upload",
    )?;
    within(message.embeds.len(), 0..=10, "embeds")?;
    within(
        message.embed_texts().map(|text| text.chars().count()).sum(),
        0..=6000,
        "all embeds",
    )?;
    for embed in &message.embeds {
        sized(&embed["description"], 1..=4096, "description")?;
        sized(&embed["footer"]["text"], 0..=2048, "footer")?;
    }
    within(message.rows.len(), 0..=5, "rows")?;
    let mut ids = HashSet::new();
    for row in &message.rows {
        within(list(&row["components"]).len(), 1..=5, "buttons in a row")?;
        for button in list(&row["components"]) {
            sized(&button["label"], 1..=80, "label")?;
            sized(&button["custom_id"], 1..=100, "custom id")?;
            require(ids.insert(text(&button["custom_id"])), "a custom id used twice")?;
        }
    }
    Ok(())
}

pub fn modal(modal: &Value) -> Verdict {
    sized(&modal["title"], 1..=45, "modal title")?;
    sized(&modal["custom_id"], 1..=100, "custom id")?;
    within(list(&modal["components"]).len(), 1..=5, "modal fields")?;
    list(&modal["components"])
        .iter()
        .map(|row| &row["components"][0])
        .try_for_each(|field| {
            let longest = field["max_length"].as_u64().unwrap_or(4000) as usize;
            within(longest, 1..=4000, "max_length")?;
            sized(&field["label"], 1..=45, "field label")?;
            sized(&field["value"], 0..=longest, "field value")
        })
}

pub fn choices(choices: &Value) -> Verdict {
    within(list(choices).len(), 0..=25, "choices")?;
    list(choices).iter().try_for_each(|choice| {
        sized(&choice["name"], 1..=100, "choice name")?;
        sized(&choice["value"], 0..=100, "choice value")
    })
}

pub fn command(command: &Value) -> Verdict {
    require(
        command["contexts"].is_array() && command["integration_types"].is_array(),
        "contexts are left open",
    )?;
    if command["type"] == 3 {
        return sized(&command["name"], 1..=32, "name");
    }
    within(command_size(command), 1..=8000, "the whole command")?;
    option(command)
}

fn option(node: &Value) -> Verdict {
    let name = text(&node["name"]);
    require(
        name.chars()
            .all(|letter| letter.is_lowercase() || "-_".contains(letter)),
        "a name is not lower case",
    )?;
    sized(&node["name"], 1..=32, "name")?;
    sized(&node["description"], 1..=100, name)?;
    choices(&node["choices"])?;
    require(
        node["autocomplete"] != true || list(&node["choices"]).is_empty(),
        "choices beside autocomplete",
    )?;
    let options = list(&node["options"]);
    within(options.len(), 0..=25, "options")?;
    require(
        options.is_sorted_by_key(|option| option["required"] != true),
        "a required option after an optional one",
    )?;
    options.iter().try_for_each(option)
}

fn command_size(node: &Value) -> usize {
    let own: usize = ["name", "description", "value"]
        .iter()
        .map(|key| text(&node[key]).chars().count())
        .sum();
    own + list(&node["options"])
        .iter()
        .chain(list(&node["choices"]))
        .map(command_size)
        .sum::<usize>()
}
