//! Messages to the bot: after a mention of it, in reply to it, in a DM, or as `/workboard ...` in plain text.

use std::time::Duration;

use serde_json::Value;
use serenity::all::{Message, MessageId, MessageInteractionMetadata};

use super::bot::Bot;
use super::ids;
use super::render::Payload;
use super::rest::{Failure, code};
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
const HIDDEN_REPLY: &str =
    "Discord hid that reply from me, so I did nothing. Send it again, and start it with a mention of me.";
const HIDDEN_BY_ROLE: &str = "That mentions my role and not me, so Discord hid it from me. Pick the one of us that is \
                              marked APP, or use /workboard from the command menu.";
const HIDDEN_QUOTE: &str = "Discord hid the other message from me, so I have only its link. To give me all of it, open its \
                            menu and pick Apps, then Add to Workboard.";

/// A message that is meant for the bot.
struct Addressed {
    text: String,
    /// What to say if Discord has left out its words.
    if_hidden: Option<&'static str>,
}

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
    ) -> Result<(), Failure> {
        if message.author.bot || message.author.system || message.webhook_id.is_some() {
            return Ok(());
        }
        let mut on = self.subject_of(&message);
        if on.is_none() && (message.referenced_message.as_ref()).is_some_and(|it| it.author.id == self.id) {
            self.chat.wait_for_sends().await;
            on = self.subject_of(&message);
        }
        let Some(addressed) = self.addressed(&message, on.is_some()).await? else {
            return Ok(());
        };
        if !self.is_first_delivery(message.id) {
            return Ok(());
        }
        let unfinished = Unfinished::new(&self.chat.memory, ids::DISCORD, &message.id.to_string());
        let work = self.carry_out(&message, addressed, on, context);
        match unfinished
            .keep_during(work, || event.clone(), KEEP_AFTER, || ())
            .await?
        {
            Outcome::Ignored => Ok(()),
            Outcome::Here(reply) => self.reply_to(&message, &reply).await,
            Outcome::ByDm { reply, asked_in } => self.answer_by_dm(&message, &reply, asked_in).await,
        }
    }

    async fn carry_out(
        &self,
        message: &Message,
        Addressed { text, if_hidden }: Addressed,
        on: Option<model::MessageId>,
        mut context: Context,
    ) -> Result<Outcome, Failure> {
        let (queue, lookup) = (format!("{} {}", message.author.id, message.channel_id), || async {
            match message.guild_id {
                Some(_) => self.channels.home_of(message.channel_id).await.map(Some),
                None => Ok(None),
            }
        });
        let (home, _turn) = self.backlog.look_up(queue, lookup, Failure::is_outage).await?;
        let mut sender = ids::sender(
            &message.author,
            message.member.as_ref().map_or(&[], |member| &member.roles),
            home,
        );
        if on.is_some() {
            sender = self.chat.placed(self, sender, on.as_ref()).await;
        }
        let asked_in = sender.channel.clone();
        if message.content.is_empty() && context.files.is_empty() && message.message_snapshots.is_empty() {
            let advice = if_hidden.filter(|_| !self.reads_everything && self.chat.may_answer(&sender));
            return Ok(advice.map_or(Outcome::Ignored, |it| Outcome::Here(Reply::saying(Tone::Refusal, it))));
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
            Begun::Ignored | Begun::Form(_) => return Ok(Outcome::Ignored),
            Begun::Refused(refusal) => return Ok(Outcome::Here(refusal)),
            Begun::Admitted(pending) => pending,
        };
        let takes_quote = matches!(pending.admitted.verb(), Some(Verb::Create | Verb::Comment));
        let (mut reply, delivery) = match self.finish(pending, home).await {
            Ok(answer) => (answer.reply, answer.delivery),
            Err(refusal) => return Ok(Outcome::Here(refusal)),
        };
        if is_quote_hidden && takes_quote && !self.reads_everything {
            reply.line(HIDDEN_QUOTE);
        }
        Ok(match delivery == Delivery::Public || home.is_none() {
            true => Outcome::Here(reply),
            false => Outcome::ByDm { reply, asked_in },
        })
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

    async fn addressed(&self, message: &Message, is_about_a_card: bool) -> Result<Option<Addressed>, Failure> {
        let mut names = vec![format!("<@{}>", self.id), format!("<@!{}>", self.id)];
        let mut if_hidden = None;
        for (&role, guild) in message.mention_roles.iter().zip(message.guild_id.iter().cycle()) {
            if wait_out(|| self.channels.is_role_of(self.id, *guild, role), Failure::is_outage).await? {
                names.push(format!("<@&{role}>"));
                if_hidden = Some(HIDDEN_BY_ROLE);
            }
        }
        let content = message.content.trim_start();
        let is_reply = message
            .referenced_message
            .as_ref()
            .is_some_and(|it| it.author.id == self.id);
        let is_named = |name: &String| content.starts_with(name) || (is_about_a_card && content.contains(name));
        let is_addressed = names.iter().any(is_named)
            || (content.is_empty() && if_hidden.is_some())
            || (is_reply && (is_about_a_card || message.mentions.iter().any(|user| user.id == self.id)))
            || message.guild_id.is_none()
            || commands::addressed(content);
        let text = names
            .iter()
            .fold(content.to_owned(), |text, name| text.replacen(name, "", 1));
        let text = text.trim_start().trim_start_matches([',', ':']);
        Ok(is_addressed.then(|| Addressed {
            text: match commands::verb_in(text) {
                Some(Verb::Grant) => with_ids_for_mentions(text),
                _ => text.to_owned(),
            },
            if_hidden: if_hidden.or(is_reply.then_some(HIDDEN_REPLY)),
        }))
    }

    async fn send_dm(&self, asked: &Message, reply: &Reply) -> Result<MessageId, Failure> {
        let (dm, _sending) = (self.channels.dm_with(asked.author.id).await?, self.chat.sending());
        let posted = self
            .channels
            .post(dm, &Payload::new(reply).once(format!("dm{}", asked.id)))
            .await?;
        self.note_answer(posted, reply);
        Ok(posted)
    }

    async fn reply_to(&self, asked: &Message, reply: &Reply) -> Result<(), Failure> {
        let (nonce, _sending) = (format!("re{}", asked.id), self.chat.sending());
        let payload = Payload::new(reply).once(nonce.clone()).answering(Some(asked.id));
        let plainer = match self.channels.post(asked.channel_id, &payload).await {
            Err(failure) if failure.has_code(code::CANNOT_REPLY_WITHOUT_HISTORY) => payload.answering(None),
            Err(failure) if failure.has_code(code::MISSING_PERMISSIONS) => Payload::bare(CANNOT_SHOW).once(nonce),
            outcome => return outcome.map(|posted| self.note_answer(posted, reply)),
        };
        self.channels
            .post(asked.channel_id, &plainer)
            .await
            .map(|posted| self.note_answer(posted, reply))
    }

    fn note_answer(&self, posted: MessageId, reply: &Reply) {
        self.chat
            .note_subject(&ids::message(posted), reply.about.as_ref(), false);
    }
}

fn with_ids_for_mentions(text: &str) -> String {
    let marks = [
        ("<@&", " discord:role:"),
        ("<@!", " discord:"),
        ("<@", " discord:"),
        (">", " "),
    ];
    marks
        .iter()
        .fold(text.to_owned(), |text, (mark, id)| text.replace(mark, id))
}
