//! What `doctor` can find out about the bot without connecting it or posting anything.

use serenity::all::UserId;

use super::application::{Application, Person};
use super::channels::{Channels, is_forum};
use super::error::Error;
use super::ids::snowflake;
use super::permissions;
use super::rest::{Call, Failure, Route};
use super::settings::{Settings, Token};
use crate::chat::checkup::Checkup;
use crate::model::ChannelId;

/// Checks the token, the intents, and the bot's permissions in the `bound` channels.
pub(crate) async fn check(settings: &Settings, bound: &[ChannelId]) -> anyhow::Result<Checkup> {
    look_at(settings, bound).await.map_err(|error| match error {
        Error::Request(_) => anyhow::anyhow!("{error}. Check the network, and discord.api_base if it is set"),
        other => other.into(),
    })
}

async fn look_at(settings: &Settings, bound: &[ChannelId]) -> Result<Checkup, Error> {
    let channels = Channels::new(settings.rest(&Token::from_environment()?)?);
    let application = Application::fetch(&channels.rest).await?;
    let bot: Person = channels.rest.fetch(Call::get(Route::Bot)).await?;
    let invite_link = permissions::invite_link(application.id);
    let mut checkup = Checkup {
        way_to_bind: format!("Type `/workboard bind` in one, after inviting the bot: {invite_link}"),
        ..Checkup::default()
    };
    checkup
        .broken
        .extend(application.check_intents(settings).err().map(|error| error.to_string()));
    checkup.broken.extend(application.diversion().map(str::to_owned));
    checkup.bot = application.name;
    for channel in bound {
        check_channel(&mut checkup, &channels, channel, bot.id, &invite_link).await?;
    }
    Ok(checkup)
}

async fn check_channel(
    checkup: &mut Checkup,
    channels: &Channels,
    channel: &ChannelId,
    bot: UserId,
    invite_link: &str,
) -> Result<(), Failure> {
    let Ok(id) = snowflake(channel) else { return Ok(()) };
    let held = match channels.membership(id, bot).await {
        Ok(membership) if is_forum(membership.kind) => {
            checkup.broken.push(format!(
                "Channel {channel} is a forum, which has nowhere for notices. Bind a text channel"
            ));
            return Ok(());
        }
        Ok(membership) => membership.permissions,
        Err(failure @ Failure::Rejected { .. }) => {
            checkup.broken.push(format!(
                "The bot cannot see channel {channel} ({failure}). Check the id, give the bot View Channel there, \
                     or invite it to that server: {invite_link}"
            ));
            return Ok(());
        }
        Err(failure) => return Err(failure),
    };
    if let Some(missing) = permissions::missing_to_post(held) {
        checkup.broken.push(format!(
            "The bot cannot post in channel {channel}. Give it these there: {missing}"
        ));
    }
    if let Some(missing) = permissions::missing_for_threads(held) {
        checkup.limited.push(format!(
            "Channel {channel} gets no progress threads. Give the bot these: {missing}"
        ));
    }
    Ok(())
}
