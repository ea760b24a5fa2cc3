//! What people do in Slack, as the envelopes that it makes of that.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::routing::get;
use serde_json::{Value, json};

use super::world::{APP_TOKEN, BOT, BOT_TOKEN, Interaction, MANIFEST, TEAM, TICKET, World};
use super::{api, socket};
use crate::support::chat::rules::{list, text};
use crate::support::chat::{
    Act, Asked, Facts, File, Kind, Platform, Right, Served, Shared, Shown, Speaker, Traffic, Writing, typed,
};

fn own_id(kind: Kind, name: &str) -> String {
    let letter = match kind {
        Kind::Person => 'U',
        Kind::Role => 'S',
        Kind::Channel => 'C',
    };
    format!("{letter}{}", name.to_uppercase())
}

fn channel_of(who: &Speaker) -> String {
    match &who.place {
        Some(place) => place["slack:".len()..].to_owned(),
        None => format!("D{}", who.name.to_uppercase()),
    }
}

/// Text as it reaches the bot.
fn escaped(writing: Writing) -> String {
    let text = writing
        .text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace("@&amp;", "@&");
    Writing { text: &text, ..writing }.with_mentions(|kind, name| match kind {
        Kind::Role => format!("<!subteam^{}|@{name}>", own_id(kind, name)),
        _ => format!("<@{}>", own_id(kind, name)),
    })
}

impl Served for World {
    fn routes() -> Router<Arc<Shared<Self>>> {
        Router::new().route("/link", get(socket::accept)).fallback(api::serve)
    }
}

impl Platform for World {
    fn facts(&self) -> &'static Facts {
        &Facts {
            name: "slack",
            tokens: &[("SLACK_BOT_TOKEN", BOT_TOKEN), ("SLACK_APP_TOKEN", APP_TOKEN)],
            ticket: TICKET,
            post: "chat.postMessage",
            has_roles: true,
            has_threads: true,
            has_history: true,
            has_menu: true,
        }
    }

    fn id(&self, kind: Kind, name: &str) -> String {
        let role = if matches!(kind, Kind::Role) { "role:" } else { "" };
        format!("slack:{role}{}", own_id(kind, name))
    }

    fn act(&mut self, who: &Speaker, act: Act<'_>) -> String {
        let (user, channel) = (own_id(Kind::Person, &who.name), channel_of(who));
        self.people.insert(user.clone());
        let mut pressed = None;
        let mut payload = match act {
            Act::Write(writing) => return self.write(&user, &channel, writing),
            Act::Command(verb, options) => {
                let text = escaped(Writing {
                    text: &typed(verb, options),
                    ..Writing::default()
                });
                json!({"command": "/workboard", "text": text, "user_id": user, "channel_id": channel, "team_id": TEAM})
            }
            Act::Press(shown, value) => {
                let on = self.message(&shown.id);
                pressed = Some(shown.id.clone());
                json!({
                    "type": "block_actions", "channel": {"id": channel}, "actions": [{"value": value}],
                    "container": {"message_ts": shown.id, "thread_ts": shown.thread, "is_ephemeral": on.is_ephemeral},
                    "message": (!on.is_ephemeral).then_some(&on.json),
                })
            }
            Act::Capture(shown) => {
                let id = &MANIFEST["features"]["shortcuts"][0]["callback_id"];
                json!({"type": "message_action", "callback_id": id, "channel": {"id": channel}, "message": self.message(&shown.id).json})
            }
            Act::Submit(form, mut first) => {
                let mut view = self.message(&form.id).json["view"].clone();
                for input in list(&view["blocks"]).to_vec() {
                    let value = first.take().or(input["element"]["initial_value"].as_str());
                    view["state"]["values"][text(&input["block_id"])][text(&input["element"]["action_id"])] =
                        json!({"value": value});
                }
                json!({"type": "view_submission", "view": view})
            }
        };
        let secret = format!("{TICKET}{}", self.new_ts(Duration::ZERO));
        payload["trigger_id"] = secret.clone().into();
        if payload["view"].is_null() {
            payload["response_url"] = format!("{}/respond/{secret}", self.traffic.origin).into();
        }
        if payload["type"].is_null() {
            self.sockets.send("slash_commands", payload);
        } else {
            payload["user"] = json!({"id": user});
            self.sockets.send("interactive", payload);
        }
        let interaction = Interaction {
            user,
            channel,
            pressed,
            responses: 0,
            triggered_at: Some(Instant::now()),
        };
        self.interactions.insert(secret.clone(), interaction);
        secret
    }

    /// Nothing in Slack ties an answer to its question, so this takes the next thing said there.
    fn is_answered(&self, asked: &Asked) -> bool {
        let channel = channel_of(&asked.who);
        self.messages
            .iter()
            .rev()
            .any(|it| it.spoken_at > asked.at && it.channel == channel && it.json["user"] == BOT)
    }

    fn shown_since(&self, since: Option<Instant>) -> Vec<Shown> {
        let shown = self.messages.iter().map(|it| &it.shown);
        shown.filter(|it| it.changed_at > since).cloned().collect()
    }

    fn has_heard_all(&self) -> bool {
        self.sockets.is_all_acknowledged()
    }

    fn connections(&self) -> usize {
        self.sockets.opened
    }

    fn set_role(&mut self, person: &str, role: &str, is_held: bool) {
        let (user, group) = (own_id(Kind::Person, person), own_id(Kind::Role, role));
        let users = self.groups.entry(group.clone()).or_default();
        users.remove(&user);
        users.extend(is_held.then_some(user));
        self.send_event(json!({"type": "subteam_members_changed", "subteam_id": group}));
    }

    fn set_right(&mut self, channel: &str, right: Right, is_held: bool) {
        let denial = (own_id(Kind::Channel, channel), right);
        self.denied.remove(&denial);
        self.denied.extend((!is_held).then_some(denial));
    }

    fn delete_shown(&mut self, message: &Shown) {
        self.messages.retain(|it| it.shown.id != message.id);
    }

    fn let_minutes_pass(&mut self) {
        self.edits.clear();
    }

    fn revoke_token(&mut self) {
        self.is_revoked = true;
    }

    fn traffic(&mut self) -> &mut Traffic {
        &mut self.traffic
    }
}

impl World {
    /// A reply goes in the thread of what it answers. Only a DM reaches the bot without a mention.
    fn write(&mut self, user: &str, channel: &str, writing: Writing) -> String {
        let mention = if writing.is_chatter || channel.starts_with('D') {
            String::new()
        } else {
            format!("<@{BOT}> ")
        };
        let files: Vec<_> = writing.files.iter().map(|file| self.keep(file, channel)).collect();
        let json = json!({
            "user": user, "ts": self.new_ts(writing.age), "text": mention + &escaped(writing),
            "thread_ts": writing.reply_to.map(|it| it.thread.as_ref().unwrap_or(&it.id)),
            "subtype": (!files.is_empty()).then_some("file_share"), "files": files,
        });
        self.announce(channel, json.clone());
        self.add(channel, json, Shown::default(), None).shown.id.clone()
    }

    /// Returns what a message holds of the file. In a shared channel that is only its id.
    fn keep(&mut self, file: &File, channel: &str) -> Value {
        let number = self.traffic.keep_file(&file.bytes);
        let (id, url) = (format!("F{number}"), format!("{}/files/{number}", self.traffic.origin));
        let whole = json!({"id": id, "name": file.name, "size": file.bytes.len(), "url_private": url});
        self.files.insert(id.clone(), whole.clone());
        if self.shared.contains(channel) {
            json!({"id": id, "file_access": "check_file_info"})
        } else {
            whole
        }
    }

    /// Sends the events of a new message, the bot's own too.
    pub(super) fn announce(&mut self, channel: &str, mut event: Value) {
        let is_dm = channel.starts_with('D');
        (event["channel"], event["type"]) = (channel.into(), "app_mention".into());
        if !is_dm && text(&event["text"]).contains(&format!("<@{BOT}>")) {
            self.send_event(event.clone());
        }
        (event["type"], event["channel_type"]) = ("message".into(), if is_dm { "im" } else { "channel" }.into());
        self.send_event(event);
    }
}
