//! Fields that we do not use cannot fail an interaction or a message.

use serde_json::{Value, json};

use crate::support::discord::{BOT, Message, id_of};
use crate::support::team::Team;

/// All of these are fields that serenity parses.
const UNUSED: &str = "version locale guild_locale attachment_size_limit context timestamp edited_timestamp tts pinned \
    mention_everyone nonce poll reactions sticker_items avatar discriminator public_flags joined_at deaf mute nick \
    position topic nsfw colors hoist emojis stickers features mfa_level premium_tier emoji disabled video image";

/// Calls `change` on every object in `value`.
fn each_object(value: &mut Value, change: &impl Fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_object(item, change)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| each_object(field, change));
            if ["id", "type", "title", "roles"]
                .iter()
                .any(|key| fields.contains_key(*key))
            {
                change(value);
            }
        }
        _ => {}
    }
}

fn as_seen_on_discord(value: &mut Value) {
    each_object(value, &|object| {
        if object.get("entitlements").is_some() {
            object["entitlements"] = json!([{"id": "1", "sku_id": null, "application_id": "1", "type": 8}]);
        }
        if object.get("custom_id").is_some() {
            object["sku_id"] = Value::Null;
        }
        if let Some(Value::Array(embeds)) = object.get_mut("embeds") {
            embeds.push(json!({"type": "video", "video": {"width": 640}}));
        }
    });
}

fn of_the_wrong_type(value: &mut Value) {
    each_object(value, &|object| {
        UNUSED.split(' ').for_each(|field| object[field] = json!([[0.5]]))
    });
}

fn left_out(value: &mut Value) {
    each_object(value, &|object| {
        UNUSED
            .split(' ')
            .for_each(|field| _ = object.as_object_mut().unwrap().remove(field));
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn commands_messages_buttons_and_forms_work_whatever_the_other_fields_hold() {
    for garble in [as_seen_on_discord, of_the_wrong_type, left_out] {
        let team = Team::new().await;
        team.discord
            .with(|world| (world.gateway.garbles, world.faults.garbles) = (Some(garble), Some(garble)));
        let _server = team.serve().await;
        let olu = team.discord.user("olu").with_role("ops");

        olu.slash("create", &[("title", "By slash")]).await;
        olu.clone().in_thread("side").mention("create By text").await;
        let alert = Message {
            embeds: vec![json!({"title": "Disk full"})],
            ..olu.post("")
        };
        let form = olu.message_command("Add to Workboard", &alert).await;
        olu.submit(&form, &[]).await;
        assert_eq!(team.install.titles(), ["By slash", "By text", "Disk full"]);

        let card = team.install.create("Checked", &["--status", "review"]);
        let shown = olu.slash("show", &[("card", &card)]).await;
        olu.press(&shown.messages[0], "Approve").await;
        assert_eq!(team.install.card(&card)["status"], "done");
        let findings = team.install.ok(&["doctor"]);
        assert!(findings.contains("the bot can post in 1 bound channel"), "{findings}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_message_whose_server_cannot_be_read_is_not_taken_for_a_dm() {
    let team = Team::new().await;
    let server = team.serve().await;
    team.discord
        .with(|world| world.gateway.garbles = Some(|event| event["guild_id"] = json!([])));
    team.discord.user("ada").post(&format!("<@{BOT}> create Misread"));
    server.printed("cannot read").await;
    assert_eq!(team.install.titles(), [""; 0]);
    assert!(team.discord.with(|world| world.posts(id_of("general")).is_empty()));
}
