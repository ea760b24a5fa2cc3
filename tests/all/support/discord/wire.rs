//! The JSON that Discord sends.

use serde_json::{Value, json};

use super::Message;
use super::world::{BOT, BOT_ROLE, GUILD, World, is_dm, permission};
use crate::support::chat::id_of;
pub use crate::support::chat::rules::{list, text};

/// An interaction's token is this and its id.
pub const INTERACTION_TOKEN: &str = "interaction-secret-";
const TIME: &str = "2026-01-01T00:00:00Z";

pub fn id(value: &Value) -> u64 {
    text(value).parse().expect("an id is a number in a string")
}

pub fn user(id: u64) -> Value {
    json!({"id": id.to_string(), "username": format!("user{id}"), "discriminator": "0", "bot": id == BOT})
}

pub fn member(world: &World, id: u64) -> Value {
    let held = world
        .roles
        .get(&id)
        .into_iter()
        .flatten()
        .chain((id == BOT).then_some(&BOT_ROLE));
    let roles: Vec<_> = held.map(u64::to_string).collect();
    json!({"user": user(id), "roles": roles, "joined_at": TIME, "deaf": false, "mute": false, "flags": 0})
}

pub fn ready(resume_url: &str) -> Value {
    json!({
        "v": 10, "user": user(BOT), "guilds": [], "session_id": "session", "resume_gateway_url": resume_url,
        "application": {"id": BOT.to_string(), "flags": 0},
    })
}

pub fn application(world: &World) -> Value {
    let mut application = json!({
        "id": BOT.to_string(), "name": "Workboard", "owner": user(id_of("ada")), "team": null,
        "flags": if world.has_content_intent { 1 << 19 } else { 0 },
    });
    if !world.team.is_empty() {
        let members = world.team.iter().map(|(name, role, accepted)| {
            json!({"user": user(id_of(name)), "role": role, "membership_state": if *accepted { 2 } else { 1 }})
        });
        application["team"] = json!({"owner_user_id": id_of("ada").to_string(), "members": Value::from_iter(members)});
        application["owner"] = user(id_of("placeholder"));
    }
    application
}

pub fn guild() -> Value {
    let role = |id: u64, permissions: u64, is_managed: bool| {
        json!({
            "id": id.to_string(), "name": "role", "permissions": permissions.to_string(), "position": 0,
            "color": 0, "colors": {"primary_color": 0}, "hoist": false, "managed": is_managed,
        })
    };
    let roles = [role(GUILD, permission::ALL, false), role(BOT_ROLE, 0, true)];
    json!({
        "id": GUILD.to_string(), "name": "Team", "owner_id": id_of("ada").to_string(), "roles": roles,
        "emojis": [], "stickers": [], "features": [], "preferred_locale": "en-US", "verification_level": 0,
        "default_message_notifications": 0, "explicit_content_filter": 0, "mfa_level": 0, "nsfw_level": 0,
        "system_channel_flags": 0, "premium_tier": 0, "premium_progress_bar_enabled": false,
    })
}

pub fn channel(world: &World, id: u64) -> Value {
    if is_dm(id) {
        return json!({"id": id.to_string(), "type": 1, "recipients": [user(id - 1)]});
    }
    let denied = (permission::ALL & !world.permissions(id)).to_string();
    let mut channel = json!({
        "id": id.to_string(), "type": world.kinds.get(&id).unwrap_or(&0), "guild_id": GUILD.to_string(), "name": "channel",
        "parent_id": id_of("category").to_string(),
        "permission_overwrites": [{"id": BOT.to_string(), "type": 1, "allow": "0", "deny": denied}],
    });
    if let Some(thread) = world.threads.get(&id) {
        channel["type"] = 11.into();
        channel["parent_id"] = thread.parent.to_string().into();
    }
    channel
}

/// A command as Discord gives it back, with whatever is empty, false or null left out.
pub fn saved_command(sent: &Value) -> Value {
    match sent {
        Value::Array(items) => items.iter().map(saved_command).collect(),
        Value::Object(fields) => {
            let is_set = |value: &Value| !value.is_null() && *value != false && *value != json!([]);
            fields
                .iter()
                .filter(|(_, value)| is_set(value))
                .map(|(key, value)| (key, saved_command(value)))
                .collect()
        }
        other => other.clone(),
    }
}

pub fn message(world: &World, it: &Message) -> Value {
    let asked = it.reply_to.and_then(|id| world.messages.get(&id));
    // A reply pings whom it answers, but the answer to an interaction is not the bot's own message in that sense.
    let pings_bot = it.content.replace("<@!", "<@").contains(&format!("<@{BOT}>"))
        || asked.is_some_and(|asked| asked.author == BOT && asked.invoker.is_none());
    let roles = it
        .content
        .split("<@&")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('>')?.0));
    let mut message = json!({
        "id": it.id.to_string(), "channel_id": it.channel.to_string(), "author": user(it.author), "type": 0,
        "content": it.content, "embeds": it.embeds, "components": it.rows, "attachments": it.attachments,
        "timestamp": TIME, "tts": false, "pinned": it.pinned, "mention_everyone": false,
        "mentions": Value::from_iter(pings_bot.then(|| user(BOT))),
        "mention_roles": Value::from_iter(roles.filter(|_| it.author != BOT)),
        "flags": if it.ephemeral { 1 << 6 } else { 0 },
    });
    if let Some(invoker) = it.invoker {
        message["interaction_metadata"] = json!({"id": it.interaction.to_string(), "type": 2, "user": user(invoker), "authorizing_integration_owners": {}});
    }
    if let Some(asked) = asked {
        message["referenced_message"] = self::message(world, asked);
    }
    if let Some(text) = &it.forwarded {
        let original = json!({"content": text, "type": 0, "timestamp": TIME, "attachments": [], "embeds": []});
        message["message_snapshots"] = json!([{"message": original}]);
        message["message_reference"] = json!({"type": 1, "channel_id": "7", "message_id": "8"});
    }
    message
}

/// A message as the gateway announces it, with its text only where the bot's intents allow.
pub fn message_event(world: &World, it: &Message) -> Value {
    let mut event = message(world, it);
    if !is_dm(it.channel) {
        event["guild_id"] = GUILD.to_string().into();
        event["member"] = member(world, it.author);
        if !world.gateway.has_content_intent() {
            hide(&mut event);
            event.get_mut("referenced_message").into_iter().for_each(hide);
        }
    }
    event
}

/// The parts that every kind of interaction has.
pub fn interaction(world: &World, id: u64, sender: u64, place: u64) -> Value {
    let mut interaction = json!({
        "id": id.to_string(), "application_id": BOT.to_string(), "token": format!("{INTERACTION_TOKEN}{id}"),
        "version": 1, "locale": "en-US", "entitlements": [], "attachment_size_limit": 10 << 20,
        "channel_id": place.to_string(), "channel": channel(world, place),
        "app_permissions": world.permissions(place).to_string(),
    });
    if is_dm(place) {
        interaction["user"] = user(sender);
    } else {
        interaction["guild_id"] = GUILD.to_string().into();
        interaction["member"] = member(world, sender);
    }
    interaction
}

fn hide(message: &mut Value) {
    if message["author"]["bot"] != true && list(&message["mentions"]).is_empty() {
        (message["content"], message["attachments"], message["embeds"]) = ("".into(), json!([]), json!([]));
    }
}
