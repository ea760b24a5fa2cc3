//! The JSON that Discord sends.

use serde_json::{Value, json};

use super::Message;
use super::world::{BOT, GUILD, World, id_of, is_dm, permission};

/// An interaction's token is this and its id.
pub const INTERACTION_TOKEN: &str = "interaction-secret-";
const TIME: &str = "2026-01-01T00:00:00Z";

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn id(value: &Value) -> u64 {
    text(value).parse().expect("an id is a number in a string")
}

pub fn user(id: u64) -> Value {
    json!({"id": id.to_string(), "username": format!("user{id}"), "discriminator": "0", "bot": id == BOT})
}

pub fn member(world: &World, id: u64) -> Value {
    let roles: Vec<_> = world.roles.get(&id).into_iter().flatten().map(u64::to_string).collect();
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
    let everyone = json!({
        "id": GUILD.to_string(), "name": "@everyone", "permissions": permission::ALL.to_string(), "position": 0,
        "color": 0, "colors": {"primary_color": 0}, "hoist": false, "managed": false,
    });
    json!({
        "id": GUILD.to_string(), "name": "Team", "owner_id": id_of("ada").to_string(), "roles": [everyone],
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
        "id": id.to_string(), "type": 0, "guild_id": GUILD.to_string(), "name": "channel",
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
    let mentions: Vec<_> = it
        .content
        .replace("<@!", "<@")
        .contains(&format!("<@{BOT}>"))
        .then(|| user(BOT))
        .into_iter()
        .collect();
    let mut message = json!({
        "id": it.id.to_string(), "channel_id": it.channel.to_string(), "author": user(it.author), "type": 0,
        "content": it.content, "embeds": it.embeds, "components": it.rows, "attachments": [], "timestamp": TIME,
        "tts": false, "pinned": it.pinned, "mention_everyone": false, "mentions": mentions, "mention_roles": [],
        "flags": if it.ephemeral { 1 << 6 } else { 0 },
    });
    if let Some(invoker) = it.invoker {
        message["interaction_metadata"] =
            json!({"id": it.id.to_string(), "type": 2, "user": user(invoker), "authorizing_integration_owners": {}});
    }
    if let Some(asked) = it.reply_to.and_then(|id| world.messages.get(&id)) {
        message["referenced_message"] = self::message(world, asked);
    }
    message
}

/// A message as the gateway announces it, with its text only where the bot's intents allow.
pub fn message_event(world: &World, it: &Message) -> Value {
    let mut event = message(world, it);
    if !is_dm(it.channel) {
        event["guild_id"] = GUILD.to_string().into();
        event["member"] = member(world, it.author);
        if it.author != BOT && list(&event["mentions"]).is_empty() && !world.gateway.has_content_intent() {
            event["content"] = "".into();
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
