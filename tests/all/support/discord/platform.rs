//! Discord as one platform among the others.

use std::time::Instant;

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};

use super::Message;
use super::interactions::Kind as Interaction;
use super::person::{command_data, menu_data, press_data, submit_data};
use super::wire::{INTERACTION_TOKEN, text};
use super::world::{BOT, TOKEN, World, is_dm, permission};
use crate::support::chat::{Act, Asked, Facts, Kind, Platform, Right, Shown, Speaker, Traffic, Writing, id_of};

fn number(id: &str) -> u64 {
    id.trim_start_matches("discord:").parse().unwrap()
}

impl Platform for World {
    fn facts(&self) -> &'static Facts {
        &Facts {
            name: "discord",
            tokens: &[("DISCORD_TOKEN", TOKEN)],
            ticket: INTERACTION_TOKEN,
            post: "Post",
            has_roles: true,
            has_threads: true,
            has_history: true,
            has_menu: true,
        }
    }

    /// Without this intent, Discord hides the messages that people reply to.
    fn set_up(&mut self) -> &'static str {
        self.has_content_intent = true;
        "message_content = true"
    }

    fn id(&self, kind: Kind, name: &str) -> String {
        let role = if matches!(kind, Kind::Role) { "role:" } else { "" };
        format!("discord:{role}{}", id_of(name))
    }

    fn act(&mut self, who: &Speaker, act: Act<'_>) -> String {
        let user = id_of(&who.name);
        let channel = who.place.as_deref().map_or(user + 1, number);
        let (kind, data, source) = match act {
            Act::Write(writing) => return self.write(user, channel, writing).to_string(),
            Act::Command(verb, options) => (Interaction::Command, command_data(self, verb, options), None),
            Act::Press(on, button) => (Interaction::Press, press_data(button), Some(number(&on.id))),
            Act::Capture(on) => (
                Interaction::Command,
                menu_data(self, "Add to Workboard", &self.messages[&number(&on.id)]),
                None,
            ),
            Act::Submit(form, first) => {
                let opened = self.answer_to(number(&form.id)).unwrap();
                (
                    Interaction::Submit,
                    submit_data(&opened.modal.unwrap(), first.as_slice()),
                    opened.source,
                )
            }
        };
        self.interact(user, channel, kind, data, source).to_string()
    }

    fn is_answered(&self, asked: &Asked) -> bool {
        let id = number(&asked.id);
        match self.interactions.contains_key(&id) {
            true => self.answer_to(id).is_some(),
            false => self
                .messages
                .range(id..)
                .any(|(_, it)| it.author == BOT && it.reply_to == Some(id)),
        }
    }

    fn shown_since(&self, since: Option<Instant>) -> Vec<Shown> {
        let messages = self.messages.values().filter(|it| it.changed_at > since);
        let forms = self
            .interactions
            .iter()
            .filter(|(_, it)| Some(it.sent) >= since)
            .filter_map(|(id, it)| {
                Some(Shown {
                    id: id.to_string(),
                    text: text(&self.answer_to(*id)?.modal?["title"]).to_owned(),
                    is_form: true,
                    ..self.shown_in(it.channel, Some(it.user))
                })
            });
        messages.map(|it| self.shown(it)).chain(forms).collect()
    }

    fn has_heard_all(&self) -> bool {
        true
    }

    fn connections(&self) -> usize {
        let has_command = self.commands.iter().any(|command| command["name"] == "workboard");
        if has_command { self.gateway.logins() } else { 0 }
    }

    fn set_role(&mut self, person: &str, role: &str, is_held: bool) {
        let roles = self.roles.entry(id_of(person)).or_default();
        roles.retain(|held| *held != id_of(role));
        roles.extend(is_held.then(|| id_of(role)));
    }

    fn set_right(&mut self, channel: &str, right: Right, is_held: bool) {
        let bit = match right {
            Right::Post => permission::SEND_MESSAGES,
            Right::Pin => permission::PIN,
        };
        let denied = self.denied.entry(id_of(channel)).or_default();
        *denied = if is_held { *denied & !bit } else { *denied | bit };
    }

    fn delete_shown(&mut self, message: &Shown) {
        self.delete(number(&message.id));
    }

    fn let_minutes_pass(&mut self) {
        self.nonces.clear();
    }

    fn revoke_token(&mut self) {
        self.is_revoked = true;
        self.gateway.close(Some(4004));
    }

    fn traffic(&mut self) -> &mut Traffic {
        &mut self.faults.traffic
    }
}

impl World {
    fn write(&mut self, author: u64, channel: u64, writing: Writing) -> u64 {
        let answered = writing.reply_to.map(|it| self.messages[&number(&it.id)].clone());
        let needs_no_mention =
            writing.is_chatter || is_dm(channel) || answered.as_ref().is_some_and(|it| it.author == BOT);
        let mention = |kind, name: &str| {
            format!(
                "<@{}{}>",
                if matches!(kind, Kind::Role) { "&" } else { "" },
                id_of(name)
            )
        };
        let words = writing.with_mentions(mention);
        // An id holds its time.
        let id = self.new_id() - ((writing.age.as_millis() as u64) << 22);
        let attachments = writing.files.iter().map(|file| self.attachment(file)).collect();
        self.announce(Message {
            id,
            channel: answered.as_ref().map_or(channel, |it| it.channel),
            author,
            content: if needs_no_mention {
                words
            } else {
                format!("<@{BOT}> {words}")
            },
            reply_to: answered.map(|it| it.id),
            attachments,
            ..Message::default()
        });
        id
    }

    fn shown_in(&self, channel: u64, only_for: Option<u64>) -> Shown {
        let thread = self.threads.get(&channel);
        Shown {
            place: (!is_dm(channel)).then(|| format!("discord:{}", thread.map_or(channel, |it| it.parent))),
            thread: thread.map(|it| it.id.to_string()),
            only_for: only_for
                .or(is_dm(channel).then(|| channel - 1))
                .map(|user| format!("discord:{user}")),
            ..Shown::default()
        }
    }

    fn shown(&self, it: &Message) -> Shown {
        let ping = |id: &u64| {
            format!(
                "discord:{}{id}",
                if it.content.contains(&format!("<@&{id}>")) {
                    "role:"
                } else {
                    ""
                }
            )
        };
        let mut shown = Shown {
            id: it.id.to_string(),
            buttons: it
                .buttons()
                .map(|it| (text(&it["label"]).to_owned(), text(&it["custom_id"]).to_owned()))
                .collect(),
            pings: it.pings.iter().map(ping).collect(),
            files: it.files.clone(),
            edits: it.edits,
            is_pinned: it.pinned,
            changed_at: it.changed_at,
            ..self.shown_in(it.channel, it.invoker.filter(|_| it.ephemeral))
        };
        read_markdown(&it.text(), &mut shown);
        shown
    }
}

/// For what the bot writes, Discord's markdown is near enough to CommonMark.
fn read_markdown(markdown: &str, shown: &mut Shown) {
    let mut start = 0;
    for event in Parser::new(markdown) {
        match event {
            Event::Text(words) | Event::InlineHtml(words) | Event::Html(words) => shown.text += &words,
            Event::Code(words) => {
                shown.text += &words;
                shown.code.push(words.to_string());
            }
            Event::Start(Tag::Link { link_type, .. }) => {
                assert_eq!(
                    link_type,
                    LinkType::Autolink,
                    "a link that hides where it leads: {markdown}"
                );
            }
            Event::Start(Tag::Strong | Tag::CodeBlock(_)) => start = shown.text.len(),
            Event::End(TagEnd::Strong) => shown.bold.push(shown.text[start..].to_owned()),
            Event::End(TagEnd::CodeBlock) => shown.code.push(shown.text[start..].trim_end().to_owned()),
            Event::SoftBreak | Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => shown.text.push('\n'),
            _ => {}
        }
    }
}
