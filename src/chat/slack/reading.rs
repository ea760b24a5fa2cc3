//! A person's message as text and files.

use serde_json::{Value, json};

use super::bot::Bot;
use super::wire::{items, person, text};
use crate::commands::{Attached, Quoted, Verb, verb_in};

impl Bot {
    /// The text as it was typed, without any mention of the bot.
    pub(super) fn typed(&self, sent: &str) -> String {
        let name_of = |user: &str| self.chat.name_of(&person(user));
        let read = |with_ids| {
            let text = decoded(sent, self.user_id(), with_ids, &name_of);
            text.trim_start().trim_start_matches([',', ':']).to_owned()
        };
        Some(read(false))
            .filter(|text| verb_in(text) != Some(Verb::Grant))
            .unwrap_or_else(|| read(true))
    }

    pub(super) async fn files(&self, message: &Value) -> Vec<Attached> {
        let mut files = Vec::new();
        for file in items(&message["files"]) {
            // In a shared channel, an event has only a file's id.
            let looked_up = match file["name"].is_string() {
                true => None,
                false => self.api.call("files.info", json!({ "file": file["id"] })).await.ok(),
            };
            let known = looked_up.as_ref().map_or(file, |answer| &answer["file"]);
            files.push(Attached {
                name: known["name"].as_str().unwrap_or("A file").to_owned(),
                bytes: known["size"].as_u64(),
                source: text(&file["id"]).to_owned(),
            });
        }
        files
    }

    pub(super) async fn quoted(&self, channel: &str, message: &Value) -> Quoted {
        let link = self.api.call(
            "chat.getPermalink",
            json!({ "channel": channel, "message_ts": message["ts"] }),
        );
        let (link, files) = tokio::join!(link, self.files(message));
        // Alerts from other bots keep their text in attachments.
        let attached = items(&message["attachments"])
            .iter()
            .flat_map(|it| [&it["pretext"], &it["title"], &it["text"]]);
        let texts = [&message["text"]]
            .into_iter()
            .chain(attached)
            .map(text)
            .filter(|text| !text.trim().is_empty());
        Quoted {
            text: self.typed(&texts.collect::<Vec<_>>().join("\n")),
            link: link
                .ok()
                .and_then(|answer| answer["permalink"].as_str().map(str::to_owned)),
            author: message["user"]
                .as_str()
                .filter(|_| message["bot_id"].is_null())
                .map(person),
            files,
            is_ours: message["user"] == *self.user_id(),
        }
    }

    /// The message that somebody forwarded in `message`.
    pub(super) async fn forwarded_in(&self, message: &Value) -> Option<Quoted> {
        let shared = items(&message["attachments"])
            .iter()
            .find(|it| it["is_share"] == true || it["is_msg_unfurl"] == true)?;
        Some(Quoted {
            text: self.typed(text(&shared["text"])),
            link: shared["from_url"].as_str().map(str::to_owned),
            author: shared["author_id"].as_str().map(person),
            files: self.files(shared).await,
            is_ours: false,
        })
    }
}

/// Undoes [Slack's escaping](https://docs.slack.dev/messaging/formatting-message-text).
fn decoded(sent: &str, bot: &str, with_ids: bool, name_of: &dyn Fn(&str) -> Option<String>) -> String {
    let (mut out, mut rest) = (String::new(), sent);
    while let Some((before, (inside, after))) = rest
        .split_once('<')
        .and_then(|(before, it)| Some((before, it.split_once('>')?)))
    {
        let (target, label) = inside
            .split_once('|')
            .map_or((inside, None), |(target, label)| (target, Some(label)));
        out += before;
        out += &match (target.strip_prefix('@'), target.strip_prefix("!subteam^"), label) {
            (Some(user), ..) if user == bot => String::new(),
            (Some(user), ..) if with_ids => format!("slack:{user}"),
            (Some(user), ..) => format!(
                "@{}",
                label
                    .map(str::to_owned)
                    .or_else(|| name_of(user))
                    .as_deref()
                    .unwrap_or(user)
            ),
            (_, Some(group), _) if with_ids => format!("slack:role:{group}"),
            (_, _, Some(label)) if target.starts_with('#') => format!("#{label}"),
            (_, _, None) if target.starts_with('!') => target.replacen('!', "@", 1),
            // Slack made the link itself, out of something like `lib.rs`.
            (_, _, Some(label)) if target.starts_with('!') || target.ends_with(label) => label.to_owned(),
            (_, _, Some(label)) => format!("{label} ({target})"),
            (_, _, None) => target.to_owned(),
        };
        rest = after;
    }
    unescaped(&(out + rest))
}

pub(super) fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_as_it_was_typed() {
        let sent = "<@UBOT> fix <http://lib.rs|lib.rs> for <@U1|bo>, <@U2> in <#C1|dev> <!here>: Vec&lt;T&gt; &amp;lt; \
                    <https://a.example/?a&amp;b> <https://b.example|docs>";
        assert_eq!(
            decoded(sent, "UBOT", false, &|_| Some("cy".into())),
            " fix lib.rs for @bo, @cy in #dev @here: Vec<T> &lt; https://a.example/?a&b docs (https://b.example)"
        );
        assert_eq!(
            decoded("<@U1|bo> <!subteam^S1|@ops>", "UBOT", true, &|_| None),
            "slack:U1 slack:role:S1"
        );
    }
}
