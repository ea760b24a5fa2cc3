//! What `doctor` can find out about the bot. It opens no socket, since that would take messages from a running `serve`.

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::api::{Api, Failure, Settings};
use super::wire::{Place, items, text};
use crate::chat::checkup::Checkup;
use crate::model::ChannelId;

const MANIFEST: &str = include_str!("../../../deploy/slack-manifest.json");

pub(crate) async fn check(settings: &Settings, bound: &[ChannelId]) -> Result<Checkup> {
    look_at(&Api::new(settings)?, bound)
        .await
        .map_err(|failure| match failure {
            Failure::BadToken(_) | Failure::MissingScope(_) => failure.into(),
            _ => anyhow!("{failure}. Check the network, and slack.api_base if it is set"),
        })
}

async fn look_at(api: &Api, bound: &[ChannelId]) -> Result<Checkup, Failure> {
    let (me, scopes) = api.introduce().await?;
    api.socket_address().await?;
    let invite = format!("`/invite @{}`", text(&me["user"]));
    let mut checkup = Checkup {
        bot: format!("@{} in {}", text(&me["user"]), text(&me["team"])),
        way_to_bind: format!("In one, send {invite} and then `/workboard bind`"),
        ..Checkup::default()
    };
    let manifest: Value = serde_json::from_str(MANIFEST).unwrap_or_default();
    let is_missing = |scope: &&str| {
        scopes
            .as_ref()
            .is_some_and(|held| held.split(',').all(|it| it.trim() != *scope))
    };
    let missing = items(&manifest["oauth_config"]["scopes"]["bot"])
        .iter()
        .map(text)
        .filter(is_missing);
    checkup
        .broken
        .extend(missing.map(|scope| Failure::MissingScope(scope.to_owned()).to_string()));
    for (channel, place) in bound
        .iter()
        .filter_map(|channel| Some((channel, Place::of(channel).ok()?)))
    {
        let problem = match api
            .call("conversations.info", json!({ "channel": place.channel }))
            .await
        {
            Ok(it) if it["channel"]["is_archived"] == true => "it is archived".to_owned(),
            Ok(it) if it["channel"]["is_member"] != true => format!("it is not a member. Send {invite} there"),
            Ok(it) => {
                let shared =
                    format!("{channel} is shared with another organisation, so nothing of its board is posted there");
                checkup
                    .limited
                    .extend((it["channel"]["is_ext_shared"] == true).then_some(shared));
                continue;
            }
            Err(failure) if failure.is_outage() => return Err(failure),
            Err(failure) => format!("{failure}. Check the id, and send {invite} there"),
        };
        checkup
            .broken
            .push(format!("The bot cannot post in {channel}: {problem}"));
    }
    Ok(checkup)
}
