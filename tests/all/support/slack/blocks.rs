//! Block Kit: its limits, and how a message of it reads.
//!
//! Only the kinds of block that show text literally are known here. Any other could ping, or hide where a link leads.

use std::collections::HashSet;
use std::time::Instant;

use serde_json::Value;

use crate::support::chat::Shown;
use crate::support::chat::rules::{Refusal, Verdict, list, require, sized, text, within};

pub(super) fn message(body: &Value) -> Verdict<Shown> {
    let (mut shown, blocks, notification) = (now(), &body["blocks"], text(&body["text"]));
    let is_off = |field: &str| body[field] == false || body[field] == "false";
    require(
        is_off("unfurl_links") && is_off("unfurl_media"),
        "previews are not turned off",
    )?;
    require(
        body["link_names"].is_null() && body["parse"] != "full",
        "names would become pings",
    )?;
    sized(&body["text"], 1..=4000, "text")?;
    within(list(blocks).len(), 1..=50, "blocks")?;
    within(blocks.to_string().chars().count(), 1..=11_000, "all blocks")?;
    distinct(blocks, "block_id")?;
    list(blocks).iter().try_for_each(|block| read(block, &mut shown))?;

    // The text beside the blocks is markup, and may ping only those whom they ping.
    let markup = |ping: &String| match ping.strip_prefix("slack:role:") {
        Some(group) => format!("<!subteam^{group}>"),
        None => format!("<@{}>", &ping["slack:".len()..]),
    };
    let rest = shown
        .pings
        .iter()
        .fold(notification.to_owned(), |rest, ping| rest.replace(&markup(ping), ""));
    let is_live = ["<", "@here", "@channel", "@everyone"]
        .iter()
        .any(|it| rest.contains(it));
    require(!is_live, "live markup in the text")?;
    Ok(shown)
}

pub(super) fn view(view: &Value) -> Verdict<Shown> {
    sized(&view["title"]["text"], 1..=24, "title")?;
    sized(&view["submit"]["text"], 1..=24, "submit")?;
    sized(&view["callback_id"], 1..=255, "callback_id")?;
    sized(&view["private_metadata"], 0..=3000, "private_metadata")?;
    within(list(&view["blocks"]).len(), 1..=100, "blocks")?;
    distinct(&view["blocks"], "block_id")?;
    for input in list(&view["blocks"]) {
        let longest = input["element"]["max_length"].as_u64().unwrap_or(3000) as usize;
        within(longest, 1..=3000, "max_length")?;
        sized(&input["label"]["text"], 1..=2000, "label")?;
        sized(&input["element"]["initial_value"], 0..=longest, "initial_value")?;
    }
    let text = text(&view["title"]["text"]).to_owned();
    Ok(Shown {
        text,
        is_form: true,
        ..now()
    })
}

pub(super) fn now() -> Shown {
    Shown {
        changed_at: Some(Instant::now()),
        ..Shown::default()
    }
}

fn distinct(items: &Value, field: &str) -> Verdict {
    let mut seen = HashSet::new();
    let mut ids = list(items).iter().filter_map(|item| item[field].as_str());
    require(
        ids.all(|id| id.len() <= 255 && seen.insert(id)),
        &format!("a {field} is too long or used twice"),
    )
}

fn read(element: &Value, shown: &mut Shown) -> Verdict {
    let (kind, start) = (text(&element["type"]), shown.text.len());
    let mut read_inner = |most| {
        within(list(&element["elements"]).len(), 1..=most, kind)?;
        distinct(&element["elements"], "action_id")?;
        list(&element["elements"])
            .iter()
            .try_for_each(|inner| read(inner, shown))?;
        shown.text.extend((!shown.text.ends_with('\n')).then_some('\n'));
        Verdict::Ok(())
    };
    let fields: &[&str] = match kind {
        "rich_text" => read_inner(usize::MAX).map(|()| &["block_id", "elements"])?,
        "context" => read_inner(10).map(|()| &["block_id", "elements"])?,
        "actions" => read_inner(25).map(|()| &["block_id", "elements"])?,
        "rich_text_section" | "rich_text_quote" | "rich_text_preformatted" => {
            read_inner(usize::MAX).map(|()| &["elements"])?
        }
        "text" | "plain_text" => {
            require(element["text"] != "", "an empty text")?;
            require(kind == "text" || element["emoji"] == false, "words could become emoji")?;
            shown.text += text(&element["text"]);
            &["text", "style", "emoji"]
        }
        // With no text of its own, a link shows where it leads.
        "link" => {
            sized(&element["url"], 1..=3000, "url")?;
            shown.text += text(&element["url"]);
            &["url"]
        }
        "date" => {
            shown.text += text(&element["fallback"]);
            &["timestamp", "format", "fallback"]
        }
        "user" => {
            shown.pings.push(format!("slack:{}", text(&element["user_id"])));
            &["user_id"]
        }
        "usergroup" => {
            shown
                .pings
                .push(format!("slack:role:{}", text(&element["usergroup_id"])));
            &["usergroup_id"]
        }
        "button" => {
            sized(&element["text"]["text"], 1..=75, "label")?;
            sized(&element["value"], 1..=2000, "value")?;
            shown.buttons.push((
                text(&element["text"]["text"]).to_owned(),
                text(&element["value"]).to_owned(),
            ));
            &["action_id", "value", "text", "style"]
        }
        other => return Err(Refusal::broken(&format!("a block of the kind {other:?}"))),
    };
    let words = || shown.text[start..].trim_end().to_owned();
    shown.bold.extend((element["style"]["bold"] == true).then(words));
    shown
        .code
        .extend((element["style"]["code"] == true || kind == "rich_text_preformatted").then(words));
    let mut given = element.as_object().unwrap().keys();
    require(
        given.all(|key| key == "type" || fields.contains(&key.as_str())),
        "an unknown property",
    )
}
