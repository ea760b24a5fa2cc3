//! What `doctor` can find out about the bot without connecting it or posting anything.

use serenity::all::UserId;
use serenity::http::Route;

use super::application::{Application, Person};
use super::channels::Channels;
use super::error::Error;
use super::permissions;
use super::rest::{Call, Failure};
use super::settings::{Settings, Token};
use crate::model::ChatId;

/// Each text names a cause and its fix.
#[derive(Debug, Default)]
pub(crate) struct Checkup {
    pub application: String,
    pub invite_link: String,
    pub broken: Vec<String>,
    /// The bot works without these.
    pub limited: Vec<String>,
}

/// Checks the token, the intents, and the bot's permissions in the `bound` channels.
pub(crate) async fn check(settings: &Settings, token: &Token, bound: &[ChatId]) -> Result<Checkup, Error> {
    let channels = Channels::new(settings.rest(token)?);
    let application = Application::fetch(&channels.rest).await?;
    let bot: Person = channels.rest.fetch(Call::get(Route::UserMe)).await?;
    let mut checkup = Checkup {
        invite_link: permissions::invite_link(application.id),
        ..Checkup::default()
    };
    checkup
        .broken
        .extend(application.check_intents(settings).err().map(|error| error.to_string()));
    checkup.broken.extend(application.diversion().map(str::to_owned));
    checkup.application = application.name;
    for channel in bound {
        checkup.check_channel(&channels, channel, bot.id).await?;
    }
    Ok(checkup)
}

impl Checkup {
    async fn check_channel(&mut self, channels: &Channels, channel: &ChatId, bot: UserId) -> Result<(), Failure> {
        let Some(id) = channel.discord_id() else {
            self.broken.push(format!(
                "{channel} is bound as a channel, but is a role. Use the channel's id"
            ));
            return Ok(());
        };
        let held = match channels.membership(id.into(), bot).await {
            Ok(membership) => membership.permissions,
            Err(failure @ Failure::Rejected { .. }) => {
                self.broken.push(format!(
                    "The bot cannot see channel {channel} ({failure}). Check the id, give the bot View Channel there, \
                     or invite it to that server: {}",
                    self.invite_link
                ));
                return Ok(());
            }
            Err(failure) => return Err(failure),
        };
        if let Some(missing) = permissions::missing_to_post(held) {
            self.broken.push(format!(
                "The bot cannot post in channel {channel}. Give it these there: {missing}"
            ));
        }
        if let Some(missing) = permissions::missing_for_threads(held) {
            self.limited.push(format!(
                "Channel {channel} gets no progress threads. Give the bot these: {missing}"
            ));
        }
        Ok(())
    }
}
