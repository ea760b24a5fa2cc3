//! Messages to the bot: a command, a reply to it, or anything in a private chat.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bot::{Bot, Unconfirmed};
use super::outbound::To;
use super::render;
use super::wire::{MembershipChange, Message, Place, TELEGRAM, User};
use crate::auth::ChatSender;
use crate::chat::budget::Urgency;
use crate::chat::conversation::{Answer, Asked, Begun};
use crate::chat::layout::Rest;
use crate::chat::memory::Kind;
use crate::chat::platform::{Sent, Undelivered, with_patience};
use crate::commands::{COMMAND, Context, Delivery, Input, Quoted, Verb, verb_in};
use crate::model::SECOND;
use crate::present::{Form, Line, Reply, Tone};

/// The verbs that are of use with nothing after them, since the menu sends its pick at once.
pub(super) const MENU: [&str; 5] = ["list", "status", "create", "dispatch", "help"];
const SENT_BY_DM: &str = "That answer is private, so I sent it to you in our own chat.";
const ANONYMOUS: &str = "You are posting as a group or a channel, so I cannot tell who you are. Send that as yourself.";

/// What a reply to one of our questions is for. Telegram has no forms, so these take their place.
#[derive(Serialize, Deserialize)]
pub(super) enum Prompt {
    Form { id: String, field: String },
    Create,
}

impl Bot {
    /// `album` is one message, or several that were sent as one. Only one of those has text.
    pub(super) async fn answer_message(&self, album: Vec<Message>, unconfirmed: Unconfirmed) -> Sent<()> {
        let Some(message) = album.iter().find(|it| !it.text.is_empty()).or(album.first()) else {
            return Ok(());
        };
        let (place, files) = (
            message.place(),
            album.iter().flat_map(Message::files).collect::<Vec<_>>(),
        );
        let ours = message
            .answered()
            .filter(|it| it.from.as_ref().is_some_and(|from| from.id == self.me.id));
        let (Some(user), Some(text)) = (&message.from, self.addressed(message, ours.is_some())) else {
            return Ok(());
        };
        if message.is_automatic_forward
            || (message.text.is_empty() && files.is_empty())
            || (user.is_bot && message.sender_chat.is_none())
        {
            return Ok(());
        }
        let on = ours.map(Message::id);
        if let Some(ours) = ours.filter(|it| !self.chat.is_about_a_card(&it.id())) {
            self.chat.wait_for_sends().await;
            let buttons = ours.reply_markup.inline_keyboard.iter().flatten();
            self.chat
                .recognise(&ours.id(), buttons.map(|it| it.callback_data.as_str()));
        }
        let sender = self
            .chat
            .sender_of_reply(self, self.sender(user, place), on.as_ref())
            .await;
        let here = To {
            place,
            answering: Some(message.message_id),
            urgency: Urgency::Reading,
        };
        if let Some(reply) = self.answer_without_the_board(message, &text, &sender).await {
            drop(unconfirmed);
            return match reply {
                Some(reply) => self.answer(here, &reply, None).await,
                None => Ok(()),
            };
        }

        // The answer may name them, and Telegram has no way to ask for a name.
        let is_new = |named: &&User| named.id != user.id && self.chat.may_write(&sender);
        for named in message.people_named().filter(is_new) {
            self.chat.learn_name(named.person(), named.first_name.clone());
        }
        let mut context = Context {
            key: Some(format!("{} {}", self.me.id, message.id())),
            sent_at: Some(message.date.saturating_mul(SECOND)),
            quoted: message.answered().map(|it| Quoted {
                is_ours: ours.is_some(),
                ..it.quoted()
            }),
            files,
            downloads: Some(self.api.clone()),
            ..Context::default()
        };
        if message.is_passed_on() {
            let files = std::mem::take(&mut context.files);
            context.quoted = Some(Quoted {
                files,
                ..message.quoted()
            });
        }
        let prompt = on
            .as_ref()
            .filter(|_| !text.starts_with('/'))
            .and_then(|on| self.chat.memory.recall(&format!("prompt {on}")));
        let (create, fields);
        let input = match &prompt {
            Some(Prompt::Form { id, field }) => {
                fields = [(&**field, &*text)];
                Input::Submit { id, fields: &fields }
            }
            Some(Prompt::Create) => {
                (create, context.quoted) = (format!("create {text}"), None);
                Input::Text(&create)
            }
            None if text == "/workboard create"
                && context.quoted.is_none()
                && context.files.is_empty()
                && self.chat.may_write(&sender) =>
            {
                drop(unconfirmed);
                return self
                    .prompt(
                        here,
                        user,
                        &sender,
                        "What is to be done? Reply with the card's title.".into(),
                        Prompt::Create,
                    )
                    .await;
            }
            None => Input::Text(&text),
        };
        let begun = self
            .chat
            .answer(Asked {
                sender: sender.clone(),
                input,
                context,
                on: on.filter(|_| prompt.is_none()),
            })
            .await;
        drop(unconfirmed);
        match begun {
            Begun::Ignored => Ok(()),
            Begun::Refused(refusal) => self.answer(here, &refusal, None).await,
            Begun::Form(form) => self.open_form(here, user, &sender, form).await,
            Begun::Admitted(answer) => {
                let note = self.deliver(here, user, &sender, &answer).await?;
                match note {
                    Some(note) => self.answer(here, &note, None).await,
                    None => Ok(()),
                }
            }
        }
    }

    /// Sends `answer` as a new message. If it had to go in private, this returns what to say where it was asked.
    pub(super) async fn deliver(
        &self,
        here: To,
        user: &User,
        sender: &ChatSender,
        answer: &Answer,
    ) -> Sent<Option<Reply>> {
        let (asked_in, here) = (
            sender.channel.as_ref(),
            To {
                urgency: answer.urgency,
                ..here
            },
        );
        if here.place.is_private() {
            return self.answer(here, &answer.reply, asked_in).await.map(|()| None);
        }
        if !answer.is_confidential || answer.delivery == Delivery::Public {
            return self.answer(here, &answer.reply, None).await.map(|()| None);
        }
        let in_private = To {
            place: Place::whole(user.id),
            answering: None,
            ..here
        };
        Ok(Some(match self.answer(in_private, &answer.reply, asked_in).await {
            Ok(()) => Reply::saying(Tone::Neutral, SENT_BY_DM),
            Err(Undelivered::Forbidden(_)) => {
                let done = if answer.reply.tone == Tone::Success {
                    "That is done, but the"
                } else {
                    "The"
                };
                let line = format!("{done} answer is private, and I cannot write to you until you press Start at ");
                Reply::saying(
                    Tone::Attention,
                    Line::from(line).link(format!("https://t.me/{}", self.me.username)),
                )
            }
            Err(failure) => return Err(failure),
        }))
    }

    /// A form of ours has one field that matters, which is its first.
    pub(super) async fn open_form(&self, here: To, user: &User, sender: &ChatSender, form: Form) -> Sent<()> {
        let Some(field) = form.fields.first() else {
            return Ok(());
        };
        let question = Line::new()
            .strong(form.title)
            .text(format!(" · {} Reply to this message.", as_sentence(field.label)));
        self.prompt(
            here,
            user,
            sender,
            question,
            Prompt::Form {
                id: form.id,
                field: field.name.to_owned(),
            },
        )
        .await
    }

    async fn prompt(&self, here: To, user: &User, sender: &ChatSender, question: Line, prompt: Prompt) -> Sent<()> {
        // `selective` opens the reply box only for those whom the message names.
        let ping = (!here.place.is_private()).then(|| (user.id, user.first_name.clone()));
        let (text, _) = render::message(&Reply::saying(Tone::Neutral, question), ping.as_slice(), Rest::LeftOut);
        let markup = json!({ "force_reply": true, "selective": ping.is_some() });
        let _sending = self.chat.sending();
        let here = To {
            urgency: Urgency::Answer,
            ..here
        };
        let sent = with_patience(|| self.send(here, text.body(&markup))).await?.id();
        self.chat.memory.remember(Kind::Fact, format!("prompt {sent}"), &prompt);
        if let Some(group) = sender.channel.as_ref().filter(|_| here.place.is_private()) {
            self.chat.note_stands_for(&sent, group);
        }
        Ok(())
    }

    /// The text for the grammar, if the message is meant for us. A command comes as `/workboard VERB`.
    fn addressed(&self, message: &Message, answers_us: bool) -> Option<String> {
        let is_for_us = answers_us || message.place().is_private();
        if message.is_passed_on() {
            return is_for_us.then(String::new);
        }
        let read = |with_ids| {
            let typed = message.typed(with_ids);
            let (first, rest) = typed.split_at(typed.find(char::is_whitespace).unwrap_or(typed.len()));
            let (name, bot) = first
                .split_once('@')
                .map_or((first, None), |(name, bot)| (name, Some(bot)));
            let names_us =
                bot.is_some_and(|bot| bot.trim_end_matches([',', ':']).eq_ignore_ascii_case(&self.me.username));
            let verb = name.strip_prefix('/').filter(|_| {
                message
                    .entities
                    .iter()
                    .any(|it| it.kind == "bot_command" && it.offset == 0)
            });
            match verb.map(str::to_ascii_lowercase) {
                Some(_) if bot.is_some() && !names_us => None,
                Some(verb) if verb == COMMAND => Some(format!("/{COMMAND}{rest}")),
                // Any other bare command in a group may be another bot's.
                Some(verb) if names_us || is_for_us || MENU.contains(&&*verb) => {
                    Some(format!("/{COMMAND} {verb}{rest}"))
                }
                _ if name.is_empty() && names_us => Some(rest.trim_start().to_owned()),
                _ => is_for_us.then_some(typed),
            }
        };
        let text = read(false)?;
        if verb_in(&text) == Some(Verb::Grant) {
            read(true)
        } else {
            Some(text)
        }
    }

    /// Answers what is no command: Start, a pairing code, or someone who cannot be named. The inner `None` is silence.
    async fn answer_without_the_board(
        &self,
        message: &Message,
        text: &str,
        sender: &ChatSender,
    ) -> Option<Option<Reply>> {
        if message.sender_chat.is_some() {
            return Some(
                self.chat
                    .may_answer(sender)
                    .then(|| Reply::saying(Tone::Refusal, ANONYMOUS)),
            );
        }
        // A card's id has a dash where a code has its ninth character.
        let is_code = |word: &str| word.len() > 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["/workboard", "start", code] if is_code(code) => Some(self.chat.pair(sender, code).await),
            ["/workboard", "pair", code] => Some(self.chat.pair(sender, code).await),
            ["/workboard", "start"]
                if message.answered().is_none() && message.text.to_lowercase().starts_with("/start") =>
            {
                Some(self.chat.may_answer(sender).then(|| self.greeting(sender)))
            }
            _ => None,
        }
    }

    fn greeting(&self, sender: &ChatSender) -> Reply {
        let mut reply = Reply::saying(Tone::Neutral, "This is a board of work for AI agents.");
        if sender.channel.is_none() {
            reply.line("I can now send you private answers and notices here.");
            reply.line(Line::from("Your id is ").code(sender.user.to_string()).text("."));
        }
        reply.line(
            Line::from("In a group that has a board, try ")
                .code(self.chat.command_in_groups(TELEGRAM, "help"))
                .text("."),
        );
        reply
    }

    pub(super) async fn greet_group(&self, change: MembershipChange, unconfirmed: Unconfirmed) -> Sent<()> {
        drop(unconfirmed);
        let place = Place::whole(change.chat.id);
        let sender = self.sender(&change.from, place);
        let has_joined = change.new_chat_member.is_in_chat() && !change.old_chat_member.is_in_chat();
        let is_unbound = |channel| matches!(self.chat.gate.people().bound(channel), Ok(None));
        if !has_joined || !sender.channel.as_ref().is_some_and(is_unbound) || !self.chat.may_answer(&sender) {
            return Ok(());
        }
        let bind = self.chat.command_in_groups(TELEGRAM, "bind");
        let line = Line::from("An owner can give this group a board with ")
            .code(bind)
            .text(".");
        let to = To {
            place,
            answering: None,
            urgency: Urgency::Answer,
        };
        self.answer(to, &Reply::saying(Tone::Neutral, line), None).await
    }
}

fn as_sentence(label: &str) -> String {
    if label.ends_with('?') {
        label.to_owned()
    } else {
        format!("{label}.")
    }
}
