//! What `doctor` can find out about the bot. It must not poll, since that would cut off a running `serve`.

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::api::{Api, Failure, Settings};
use super::wire::{Membership, Place, User};
use crate::chat::checkup::Checkup;
use crate::model::ChannelId;

pub(super) const WEBHOOK: &str = "the bot has a webhook, so Telegram sends its messages to another program. Give \
                                  workboard a bot of its own or, if that program is gone, call deleteWebhook";

pub(crate) async fn check(settings: &Settings, bound: &[ChannelId]) -> Result<Checkup> {
    look_at(&Api::new(settings)?, bound)
        .await
        .map_err(|failure| match failure {
            Failure::BadToken => failure.into(),
            _ => anyhow!("{failure}. Check the network, and telegram.api_base if it is set"),
        })
}

async fn look_at(api: &Api, bound: &[ChannelId]) -> Result<Checkup, Failure> {
    let me: User = api.call("getMe", json!({})).await?;
    let mut checkup = Checkup {
        bot: format!("@{}", me.username),
        way_to_bind: format!(
            "Add the bot to a group, and send `/workboard@{} bind` there",
            me.username
        ),
        ..Checkup::default()
    };
    let webhook: Value = api.call("getWebhookInfo", json!({})).await?;
    checkup.broken.extend(
        webhook["url"]
            .as_str()
            .filter(|url| !url.is_empty())
            .map(|_| WEBHOOK.to_owned()),
    );
    for (channel, place) in bound
        .iter()
        .filter_map(|channel| Some((channel, Place::of(channel).ok()?)))
    {
        if place.is_private() {
            checkup.broken.push(format!(
                "{channel} is a person's id. A group's starts with a minus sign"
            ));
            continue;
        }
        let problem = match api
            .call::<Membership>("getChatMember", json!({ "chat_id": place.chat, "user_id": me.id }))
            .await
        {
            Ok(it) if !it.is_in_chat() => "it is not a member. Add it to the group".to_owned(),
            Ok(it) if it.can_send_messages == Some(false) => {
                "it may not send messages. Lift that restriction".to_owned()
            }
            Ok(it) => {
                let unpinned =
                    format!("A live board in {channel} may stay unpinned. Pin it by hand, or let the bot pin messages");
                checkup
                    .limited
                    .extend((it.can_pin_messages != Some(true)).then_some(unpinned));
                continue;
            }
            Err(Failure::Moved(new)) => {
                format!("the group is now telegram:{new}. `serve` follows it there when it next posts")
            }
            Err(failure @ Failure::Rejected { .. }) => format!("{failure}. Check the id, and add the bot to the group"),
            Err(failure) => return Err(failure),
        };
        checkup
            .broken
            .push(format!("The bot cannot post in {channel}: {problem}"));
    }
    Ok(checkup)
}
