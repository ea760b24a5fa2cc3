//! The words and files of a message that someone has replied to, forwarded or picked.
//!
//! They are read from the raw event, because serenity drops the parts that hold a Components V2 message's text.

use serde_json::Value;
use serenity::all::UserId;

use super::ids::DISCORD;
use crate::commands::{Attached, Quoted};
use crate::model::PersonId;

pub(super) fn quoted_in(event: &Value, bot: UserId) -> Option<Quoted> {
    let picked = (event["data"]["target_id"].as_str()).map(|target| &event["data"]["resolved"]["messages"][target]);
    let (message, place) = match (picked, &event["referenced_message"]) {
        (Some(message), _) | (None, message @ Value::Object(_)) => (message, [&message["channel_id"], &message["id"]]),
        (None, _) => {
            let origin = &event["message_reference"];
            (
                event.pointer("/message_snapshots/0/message")?,
                [&origin["channel_id"], &origin["message_id"]],
            )
        }
    };
    let guild = event["message_reference"]["guild_id"]
        .as_str()
        .or(event["guild_id"].as_str())
        .unwrap_or("@me");
    let link = place[0].as_str().zip(place[1].as_str());
    let author = &message["author"];
    let mut quoted = Quoted {
        link: link.map(|(channel, message)| format!("https://discord.com/channels/{guild}/{channel}/{message}")),
        author: author["id"]
            .as_str()
            .filter(|_| author["bot"] != true)
            .map(|id| PersonId::new(DISCORD, id)),
        is_ours: author["id"] == bot.to_string(),
        ..Quoted::default()
    };
    let mut texts = Vec::new();
    let forwarded = items(&message["message_snapshots"]).map(|snapshot| &snapshot["message"]);
    for part in [message].into_iter().chain(forwarded) {
        texts.extend(part["content"].as_str());
        // Alerts from other bots keep their text in embeds.
        for embed in items(&part["embeds"]) {
            let fields = items(&embed["fields"]).flat_map(|field| [&field["name"], &field["value"]]);
            texts.extend(
                [&embed["title"], &embed["description"]]
                    .into_iter()
                    .chain(fields)
                    .filter_map(Value::as_str),
            );
        }
        add_displayed(&part["components"], &mut texts);
        quoted.files.extend(items(&part["attachments"]).filter_map(attached));
    }
    texts.retain(|text| !text.trim().is_empty());
    quoted.text = texts.join("\n");
    Some(quoted)
}

/// The files of a message, or those given to a slash command.
pub(super) fn files_in(event: &Value) -> Vec<Attached> {
    let given = event["data"]["resolved"]["attachments"]
        .as_object()
        .into_iter()
        .flat_map(|by_id| by_id.values());
    items(&event["attachments"]).chain(given).filter_map(attached).collect()
}

fn add_displayed<'a>(components: &'a Value, texts: &mut Vec<&'a str>) {
    for component in items(components) {
        texts.extend(component["content"].as_str());
        add_displayed(&component["components"], texts);
    }
}

fn attached(attachment: &Value) -> Option<Attached> {
    Some(Attached {
        name: attachment["filename"].as_str()?.to_owned(),
        bytes: attachment["size"].as_u64(),
        source: attachment["url"].as_str()?.to_owned(),
    })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
