//! Commands typed as messages: after a mention of the bot, in a DM, or as `/workboard ...` in plain text.

use serenity::all::{Message, UserId};

use super::bot::{self, Bot};
use super::render::Payload;
use super::rest::{Failure, code};
use crate::commands::{self, Delivery, Input};
use crate::present::{Reply, Tone};

const SENT_BY_DM: &str = "That answer is private, so I sent it to you by DM.";
const DMS_CLOSED: &str =
    "That answer is private, and I cannot DM you. Allow DMs from this server, or use /workboard from the command menu.";
const CANNOT_SHOW: &str = "I have an answer, but need Embed Links and Attach Files to show it here. Until then, use \
                           /workboard from the command menu.";

impl Bot {
    pub(super) async fn answer_message(&self, message: Message) -> Result<(), Failure> {
        let Some(text) = command_text(&message, self.id) else {
            return Ok(());
        };
        if !self.is_first_delivery(message.id) {
            return Ok(());
        }
        let home = match message.guild_id {
            Some(_) => Some(self.channels.home_of(message.channel_id).await?),
            None => None,
        };
        let sender = bot::sender(
            &message.author,
            message.member.as_ref().map_or(&[], |member| &member.roles),
            home,
        );
        let (reply, delivery) = self.commands.answer(&sender, Input::Text(text)).await;
        if delivery == Delivery::Public || home.is_none() {
            return self.reply_to(&message, &reply).await;
        }
        let note = match self.send_dm(&message, &reply).await {
            Ok(()) => Reply::saying(Tone::Neutral, SENT_BY_DM),
            Err(Failure::Rejected { .. }) => Reply::saying(Tone::Refusal, DMS_CLOSED),
            Err(failure) => return Err(failure),
        };
        self.reply_to(&message, &note).await
    }

    async fn send_dm(&self, asked: &Message, reply: &Reply) -> Result<(), Failure> {
        let dm = self.channels.dm_with(asked.author.id).await?;
        self.channels
            .post(dm, &Payload::new(reply).once(format!("dm{}", asked.id)))
            .await
            .map(drop)
    }

    async fn reply_to(&self, asked: &Message, reply: &Reply) -> Result<(), Failure> {
        let nonce = format!("re{}", asked.id);
        let payload = Payload::new(reply).once(nonce.clone()).answering(Some(asked.id));
        let plainer = match self.channels.post(asked.channel_id, &payload).await {
            Err(failure) if failure.has_code(code::CANNOT_REPLY_WITHOUT_HISTORY) => payload.answering(None),
            Err(failure) if failure.has_code(code::MISSING_PERMISSIONS) => Payload::bare(CANNOT_SHOW).once(nonce),
            outcome => return outcome.map(drop),
        };
        self.channels.post(asked.channel_id, &plainer).await.map(drop)
    }
}

/// `None` unless a person addressed the message to us.
fn command_text(message: &Message, bot: UserId) -> Option<&str> {
    if message.author.bot || message.author.system || message.webhook_id.is_some() {
        return None;
    }
    let text = message.content.trim_start();
    let is_addressed = || commands::addressed(text) || (message.guild_id.is_none() && !text.is_empty());
    after_mention(text, bot).or_else(|| is_addressed().then_some(text))
}

fn after_mention(text: &str, bot: UserId) -> Option<&str> {
    let (id, rest) = text.strip_prefix("<@")?.trim_start_matches('!').split_once('>')?;
    (id.parse() == Ok(bot.get())).then(|| rest.trim_start_matches([',', ':']))
}
