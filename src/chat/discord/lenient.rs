//! Reads Discord's JSON into serenity's types, so that a field that we do not use cannot fail the whole.
//!
//! serenity refuses an object if any field, however deep, is missing or has a form that it does not know. When it
//! does, we start again from the fields that we depend on, and add back each of the others that it accepts.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use serenity::all::{
    CommandInteraction, ComponentInteraction, InteractionId, InteractionType, Message, MessageId, ModalInteraction,
};

use super::rest::{Call, Failure, Rest};
use crate::model::tree::{self, Misread};

/// The events that we act on. serenity's own list would compile a reader for each of the seventy others too.
pub(super) enum Event {
    Interaction(InteractionId, Interaction),
    Message(Box<Message>),
    Deleted(Vec<MessageId>),
    Other,
}

/// serenity's own copies the whole event before it reads it.
pub(super) enum Interaction {
    Command(Box<CommandInteraction>),
    Autocomplete(Box<CommandInteraction>),
    Component(Box<ComponentInteraction>),
    Modal(Box<ModalInteraction>),
}

/// `kind` is the event's name on the gateway. The error may quote the event, so it is not for the log.
pub(super) fn event(kind: &str, data: &Value) -> Result<Event, Misread> {
    Ok(match kind {
        "INTERACTION_CREATE" => {
            let interaction = match tree::read(&data["type"])? {
                InteractionType::Command => Interaction::Command(read("interaction", data)?),
                InteractionType::Autocomplete => Interaction::Autocomplete(read("interaction", data)?),
                InteractionType::Component => Interaction::Component(read("interaction", data)?),
                InteractionType::Modal => Interaction::Modal(read("interaction", data)?),
                _ => return Ok(Event::Other),
            };
            Event::Interaction(tree::read(&data["id"])?, interaction)
        }
        "MESSAGE_CREATE" => Event::Message(read("message", data)?),
        "MESSAGE_DELETE" => Event::Deleted(vec![tree::read(&data["id"])?]),
        "MESSAGE_DELETE_BULK" => Event::Deleted(tree::read(&data["ids"])?),
        _ => Event::Other,
    })
}

/// `name` says what is fetched, as [`shape`] knows it.
pub(super) async fn fetch<T: DeserializeOwned>(rest: &Rest, name: &str, call: Call<'_>) -> Result<T, Failure> {
    Ok(read(name, &rest.fetch(call).await?)?)
}

fn read<T: DeserializeOwned>(name: &str, given: &Value) -> Result<T, Misread> {
    tree::read(given).or_else(|_| {
        let mut kept = essentials(name, given);
        tree::read::<T>(&kept)?;
        add_back(&mut kept, "", name, given, &|whole| tree::read::<T>(whole).is_ok());
        tree::read(&kept)
    })
}

/// For an object found under `name`: the fields without which we might misread it, and stand-ins for the others that
/// serenity requires. The first are kept or the object is lost, since a message that lost its server would be a DM.
fn shape(name: &str) -> Option<(&'static str, Value)> {
    Some(match name {
        "interaction" => (
            "id application_id type token guild_id channel_id member user data message",
            json!({"version": 1, "locale": "", "entitlements": [], "attachment_size_limit": 0}),
        ),
        "data" => (
            "name type options target_id custom_id component_type values components",
            json!({"id": "1"}),
        ),
        "components" => ("type custom_id style value components", json!({})),
        "message" | "messages" | "referenced_message" => (
            "id channel_id guild_id author member webhook_id content flags",
            json!({
                "type": 0, "content": "", "timestamp": "2015-01-01T00:00:00Z", "tts": false, "pinned": false,
                "mention_everyone": false, "mentions": [], "mention_roles": [], "attachments": [], "embeds": [],
            }),
        ),
        "attachments" => ("id filename size url", json!({"proxy_url": ""})),
        "user" | "users" | "author" | "mentions" => ("id bot system", json!({"username": ""})),
        "member" => ("user roles", json!({"deaf": false, "mute": false, "flags": 0})),
        "channel" => ("id type guild_id parent_id permission_overwrites", json!({"name": ""})),
        "roles" => (
            "id permissions",
            json!({
                "name": "", "position": 0, "color": 0, "colors": {"primary_color": 0}, "hoist": false, "managed": false,
            }),
        ),
        "guild" => (
            "id owner_id roles",
            json!({
                "name": "", "emojis": [], "stickers": [], "features": [], "preferred_locale": "", "mfa_level": 0,
                "verification_level": 0, "default_message_notifications": 0, "explicit_content_filter": 0,
                "nsfw_level": 0, "system_channel_flags": 0, "premium_tier": 0, "premium_progress_bar_enabled": false,
            }),
        ),
        _ => return None,
    })
}

/// `given`, with each object whose shape is known cut down to it.
fn essentials(name: &str, given: &Value) -> Value {
    match (given, shape(name)) {
        (Value::Array(items), _) => items.iter().map(|item| essentials(name, item)).collect(),
        (Value::Object(_), Some((needed, mut kept))) => {
            for field in needed.split(' ').filter(|field| !given[field].is_null()) {
                kept[field] = essentials(field, &given[field]);
            }
            kept
        }
        _ => given.clone(),
    }
}

/// Adds each part of `given` to the object or list at `pointer` in `whole`, or as much of the part as is accepted.
fn add_back(whole: &mut Value, pointer: &str, name: &str, given: &Value, accepts: &dyn Fn(&Value) -> bool) {
    // A list's items, and the entries of a map by id, go by the name of what holds them.
    let parts: Vec<(Option<&str>, &str, &Value)> = match given {
        Value::Array(items) => items.iter().map(|item| (None, name, item)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, part)| (Some(&**key), if is_id(key) { name } else { key }, part))
            .collect(),
        _ => return,
    };
    for (key, name, part) in parts {
        if try_adding(whole, pointer, key, part.clone(), accepts).is_some() {
            continue;
        }
        let start = match part {
            Value::Object(fields) if shape(name).is_some() && !fields.keys().any(|key| is_id(key)) => {
                essentials(name, part)
            }
            Value::Object(_) => Map::new().into(),
            // A list that is essential already has all its items, and must not lose one.
            Value::Array(_) if !has_items(whole, pointer, key) => json!([]),
            _ => continue,
        };
        if let Some(inner) = try_adding(whole, pointer, key, start, accepts) {
            add_back(whole, &inner, name, part, accepts);
        }
    }
}

fn is_id(key: &str) -> bool {
    key.parse::<u64>().is_ok()
}

fn has_items(whole: &Value, pointer: &str, key: Option<&str>) -> bool {
    key.is_some_and(|key| whole.pointer(&format!("{pointer}/{key}/0")).is_some())
}

/// Puts `part` under `key`, or with no key at the end of the list, if that is accepted. Gives its pointer.
fn try_adding(
    whole: &mut Value,
    pointer: &str,
    key: Option<&str>,
    part: Value,
    accepts: &dyn Fn(&Value) -> bool,
) -> Option<String> {
    let mut changed = whole.clone();
    let place = match (changed.pointer_mut(pointer)?, key) {
        (Value::Object(fields), Some(key)) => {
            fields.insert(key.to_owned(), part);
            key.to_owned()
        }
        (Value::Array(items), None) => {
            items.push(part);
            (items.len() - 1).to_string()
        }
        _ => return None,
    };
    accepts(&changed).then(|| {
        *whole = changed;
        format!("{pointer}/{place}")
    })
}
