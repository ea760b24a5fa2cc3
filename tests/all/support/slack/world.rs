//! Everything that the fake knows.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use super::socket::Sockets;
use crate::support::chat::rules::{list, text};
use crate::support::chat::{Right, Shown, Traffic};

pub const BOT_TOKEN: &str = "xoxb-not-a-real-token";
pub const APP_TOKEN: &str = "xapp-not-a-real-token";
pub(super) const TICKET: &str = "slack-secret-";
pub(super) const BOT: &str = "UBOT";
pub(super) const TEAM: &str = "TOURS";

pub(super) static MANIFEST: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../../deploy/slack-manifest.json")).unwrap());

#[derive(Default)]
pub struct World {
    pub traffic: Traffic,
    pub sockets: Sockets,
    /// The ids of people from another organisation.
    pub outsiders: HashSet<&'static str>,
    /// A scope of the manifest that the app was installed without.
    pub withheld_scope: Option<&'static str>,
    /// Every download gets the sign-in page.
    pub asks_to_sign_in: bool,
    /// Messages lose their metadata.
    pub strips_metadata: bool,
    pub(super) is_revoked: bool,
    pub(super) shared: HashSet<String>,
    pub(super) denied: HashSet<(String, Right)>,
    pub(super) groups: BTreeMap<String, BTreeSet<String>>,
    /// Everyone who has done something. They are in every channel.
    pub(super) people: BTreeSet<String>,
    pub(super) messages: Vec<Message>,
    /// Each file as `files.info` gives it, by id.
    pub(super) files: HashMap<String, Value>,
    /// The name and length promised for each upload, and what has come of it.
    pub(super) uploads: HashMap<String, (String, usize, Option<String>)>,
    /// By the secret in their `response_url` and `trigger_id`.
    pub(super) interactions: HashMap<String, Interaction>,
    pub(super) edits: Vec<Instant>,
    last_micros: u128,
}

/// A message, or an open form.
pub(super) struct Message {
    pub channel: String,
    /// As Slack gives it back.
    pub json: Value,
    pub shown: Shown,
    pub is_ephemeral: bool,
    /// When it was posted, or replaced in answer to a press.
    pub spoken_at: Instant,
}

pub(super) struct Interaction {
    pub user: String,
    pub channel: String,
    /// The `ts` of the message that was pressed.
    pub pressed: Option<String>,
    pub responses: usize,
    /// `None` once its trigger has been used.
    pub triggered_at: Option<Instant>,
}

impl World {
    /// Shares a channel with another organisation.
    pub fn share(&mut self, channel: &str) {
        self.shared.insert(channel.to_owned());
        self.send_event(json!({"type": "channel_shared", "channel": channel}));
    }

    /// Sends an event if the manifest subscribes to it.
    pub fn send_event(&mut self, event: Value) {
        let kind = match text(&event["channel_type"]) {
            "" => text(&event["type"]).to_owned(),
            "channel" => "message.channels".to_owned(),
            other => format!("message.{other}"),
        };
        if list(&MANIFEST["settings"]["event_subscriptions"]["bot_events"]).contains(&kind.into()) {
            let is_shared = self.shared.contains(text(&event["channel"]));
            let id = format!("Ev{}", self.new_ts(Duration::ZERO));
            let payload = json!({"team_id": TEAM, "event_id": id, "is_ext_shared_channel": is_shared, "event": event});
            self.sockets.send("events_api", payload);
        }
    }

    pub(super) fn new_ts(&mut self, age: Duration) -> String {
        self.last_micros = (self.last_micros + 1).max(SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros());
        let micros = self.last_micros - age.as_micros();
        format!("{}.{:06}", micros / 1_000_000, micros % 1_000_000)
    }

    /// Keeps a message. It is ephemeral if it is `only_for` somebody.
    pub(super) fn add(&mut self, channel: &str, mut json: Value, shown: Shown, only_for: Option<&str>) -> &Message {
        if json["ts"].is_null() {
            json["ts"] = self.new_ts(Duration::ZERO).into();
        }
        let dm_with = channel.strip_prefix('D').map(|name| format!("U{name}"));
        let shown = Shown {
            id: text(&json["ts"]).to_owned(),
            place: dm_with.is_none().then(|| format!("slack:{channel}")),
            thread: json["thread_ts"].as_str().map(str::to_owned),
            only_for: only_for.or(dm_with.as_deref()).map(|user| format!("slack:{user}")),
            ..shown
        };
        self.messages.push_mut(Message {
            channel: channel.to_owned(),
            json,
            shown,
            is_ephemeral: only_for.is_some(),
            spoken_at: Instant::now(),
        })
    }

    pub(super) fn message(&self, ts: &str) -> &Message {
        self.messages.iter().rfind(|it| it.shown.id == ts).unwrap()
    }

    pub(super) fn may(&self, channel: &str, right: Right) -> bool {
        !self.denied.contains(&(channel.to_owned(), right))
    }

    pub(super) fn scopes(&self) -> Vec<&'static str> {
        let asked = list(&MANIFEST["oauth_config"]["scopes"]["bot"]).iter().map(text);
        asked.filter(|scope| Some(*scope) != self.withheld_scope).collect()
    }
}
