//! Messages to the bot: after a mention of it, in reply to it, in a DM, or as `/workboard ...` in plain text.

use std::time::Duration;

use serde_json::Value;
use serenity::all::{ChannelId, Message, MessageId, MessageInteractionMetadata};

use super::addressed::Addressed;
use super::bot::Bot;
use super::ids;
use super::render::Payload;
use super::rest::{Failure, code};
use crate::auth::ChatSender;
use crate::chat::backlog::Queued;
use crate::chat::conversation::{Asked, Begun};
use crate::chat::outage::wait_out;
use crate::chat::unfinished::Unfinished;
use crate::commands::{self, Context, Delivery, Input, Verb};
use crate::model;
use crate::present::{Reply, Tone};

/// Longer than a plain write, so that those cost nothing more.
const KEEP_AFTER: Duration = Duration::from_millis(50);
const SENT_BY_DM: &str = "That answer is private, so I sent it to you by DM.";
const DMS_CLOSED: &str =
    "That answer is private, and I cannot DM you. Allow DMs from this server, or use /workboard from the command menu.";
const CANNOT_SHOW: &str = "I have an answer, but need Embed Links and Attach Files to show it here. Until then, use \
                           /workboard from the command menu.";
const HIDDEN_QUOTE: &str = "Discord hid the other message from me, so I have only its link. To give me all of it, open its \
                            menu and pick Apps, then Add to Workboard.";

/// What to answer a message with, and where.
enum Outcome {
    Ignored,
    Here(Reply),
    ByDm {
        reply: Reply,
        asked_in: Option<model::ChannelId>,
    },
}

impl Bot {
    /// `event` is the message as Discord sent it.
    pub(super) async fn answer_message(
        &self,
        message: Message,
        event: &Value,
        context: Context,
        queued: Queued,
    ) -> Result<(), Failure> {
        if message.author.bot || message.author.system || message.webhook_id.is_some() {
            return Ok(());
        }
        let mut on = self.subject_of(&message);
        if on.is_none() && (message.referenced_message.as_ref()).is_some_and(|it| it.author.id == self.id) {
            self.chat.wait_for_sends().await;
            on = self.subject_of(&message);
        }
        // Any role may turn out to be ours. A message that is not for us even then needs no lookup, and is never stored.
        let may_be_for_us = self.addressed(&message, &message.mention_roles, on.is_some()).is_some();
        if !may_be_for_us || !self.is_first_delivery(message.id) {
            return Ok(());
        }
        let work = async {
            let Some(addressed) = self.addressed(&message, &self.own_roles_in(&message).await?, on.is_some()) else {
                return Ok(Outcome::Ignored);
            };
            let (sender, home) = self.sender_of(&message, on.as_ref()).await?;
            let work = self.carry_out(&message, addressed, (sender, home), on, context);
            Ok::<_, Failure>(queued.in_turn(Box::pin(work)).await)
        };
        let unfinished = Unfinished::new(&self.chat.memory, ids::DISCORD, &message.id.to_string());
        match unfinished
            .keep_during(Box::pin(work), || event.clone(), KEEP_AFTER, || ())
            .await?
        {
            Outcome::Ignored => Ok(()),
            Outcome::Here(reply) => self.reply_to(&message, &reply).await,
            Outcome::ByDm { reply, asked_in } => self.answer_by_dm(&message, &reply, asked_in).await,
        }
    }

    /// Also gives the channel that the message counts as being in, unless it is a DM.
    async fn sender_of(
        &self,
        message: &Message,
        on: Option<&model::MessageId>,
    ) -> Result<(ChatSender, Option<ChannelId>), Failure> {
        let home = match message.guild_id {
            Some(_) => Some(wait_out(|| self.channels.home_of(message.channel_id), Failure::is_outage).await?),
            None => None,
        };
        let roles = message.member.as_ref().map_or(&[][..], |member| &member.roles);
        let sender = ids::sender(&message.author, roles, home);
        Ok((self.chat.sender_of_reply(self, sender, on).await, home))
    }

    async fn carry_out(
        &self,
        message: &Message,
        Addressed { text, if_hidden }: Addressed,
        (sender, home): (ChatSender, Option<ChannelId>),
        on: Option<model::MessageId>,
        mut context: Context,
    ) -> Outcome {
        let asked_in = sender.channel.clone();
        if message.content.is_empty() && context.files.is_empty() && message.message_snapshots.is_empty() {
            let advice = if_hidden.filter(|_| !self.reads_everything && self.chat.may_answer(&sender));
            return advice.map_or(Outcome::Ignored, |it| Outcome::Here(Reply::saying(Tone::Refusal, it)));
        }
        let is_quote_hidden = (context.quoted.as_ref()).is_some_and(|it| it.text.is_empty() && it.files.is_empty());
        context.key = Some(ids::message(message.id).to_string());
        context.sent_at = Some(ids::time_of(message.id.get()));
        let pending = match self.chat.begin(Asked {
            sender,
            input: Input::Text(&text),
            context,
            on,
        }) {
            Begun::Ignored | Begun::Form(_) => return Outcome::Ignored,
            Begun::Refused(refusal) => return Outcome::Here(refusal),
            Begun::Admitted(pending) => pending,
        };
        let takes_quote = matches!(pending.admitted.verb(), Some(Verb::Create | Verb::Comment));
        let (mut reply, delivery) = match self.finish(pending, home).await {
            Ok(answer) => (answer.reply, answer.delivery),
            Err(refusal) => return Outcome::Here(refusal),
        };
        if is_quote_hidden && takes_quote && !self.reads_everything {
            reply.line(HIDDEN_QUOTE);
        }
        match delivery == Delivery::Public || home.is_none() {
            true => Outcome::Here(reply),
            false => Outcome::ByDm { reply, asked_in },
        }
    }

    async fn answer_by_dm(
        &self,
        asked: &Message,
        reply: &Reply,
        asked_in: Option<model::ChannelId>,
    ) -> Result<(), Failure> {
        let note = match self.send_dm(asked, reply).await {
            Ok(dm) => {
                asked_in
                    .iter()
                    .for_each(|channel| self.chat.note_stands_for(&ids::message(dm), channel));
                Reply::saying(Tone::Neutral, SENT_BY_DM)
            }
            Err(Failure::Rejected { .. }) => Reply::saying(Tone::Refusal, DMS_CLOSED),
            Err(failure) => return Err(failure),
        };
        self.reply_to(asked, &note).await
    }

    /// The message that this answers, or else the thread that it is in, if that is about a card.
    fn subject_of(&self, message: &Message) -> Option<model::MessageId> {
        let answered = message
            .referenced_message
            .as_deref()
            .filter(|it| it.author.id == self.id);
        let interaction = answered.and_then(|it| match it.interaction_metadata.as_deref()? {
            MessageInteractionMetadata::Command(it) => Some(it.id),
            MessageInteractionMetadata::Component(it) => Some(it.id),
            MessageInteractionMetadata::ModalSubmit(it) => Some(it.id),
            _ => None,
        });
        // Most messages in a channel are not for us, and those need no lookup.
        let is_for_us = answered.is_some() || message.content.contains("<@") || commands::addressed(&message.content);
        let thread = is_for_us.then_some(message.channel_id.get());
        let candidates = [answered.map(|it| it.id.get()), interaction.map(u64::from), thread];
        candidates
            .into_iter()
            .flatten()
            .map(ids::message)
            .find(|id| self.chat.is_about_a_card(id))
    }

    async fn send_dm(&self, asked: &Message, reply: &Reply) -> Result<MessageId, Failure> {
        let dm = wait_out(|| self.channels.dm_with(asked.author.id), Failure::is_outage).await?;
        self.post_answer(dm, &Payload::new(reply).once(format!("dm{}", asked.id)), reply)
            .await
    }

    async fn reply_to(&self, asked: &Message, reply: &Reply) -> Result<(), Failure> {
        let nonce = format!("re{}", asked.id);
        let payload = Payload::new(reply).once(nonce.clone()).answering(Some(asked.id));
        let plainer = match self.post_answer(asked.channel_id, &payload, reply).await {
            Err(failure) if failure.has_code(code::CANNOT_REPLY_WITHOUT_HISTORY) => payload.answering(None),
            Err(failure) if failure.has_code(code::MISSING_PERMISSIONS) => Payload::bare(CANNOT_SHOW).once(nonce),
            outcome => return outcome.map(drop),
        };
        self.post_answer(asked.channel_id, &plainer, reply).await.map(drop)
    }

    async fn post_answer(&self, channel: ChannelId, payload: &Payload, reply: &Reply) -> Result<MessageId, Failure> {
        let _sending = self.chat.sending();
        let posted = wait_out(|| self.channels.post(channel, payload), Failure::is_outage).await?;
        self.chat
            .note_subject(&ids::message(posted), reply.about.as_ref(), false);
        Ok(posted)
    }
}
