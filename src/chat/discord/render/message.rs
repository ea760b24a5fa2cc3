//! The body of a post, an edit or an interaction's answer.
//!
//! A reply's text goes in embeds, where a mention notifies nobody. The text above them, `content`, holds a post's
//! headline, whom it is for, and what was then done with it.

use serde::Serialize;
use serenity::all::{
    Colour, CreateActionRow, CreateAllowedMentions, CreateButton, CreateEmbed, CreateEmbedFooter, MessageFlags,
    MessageId, RoleId, UserId,
};

use super::limits::{MAX_CONTENT, MAX_DESCRIPTION, MAX_EMBED_TOTAL, MAX_FILE_BYTES, MAX_FILES, MAX_FOOTER};
use super::pieces::{Packed, pack, pieces};
use super::{buttons, markdown};
use crate::chat::layout::{clip, whole_text, width};
use crate::present::{File, Reply, Tone};

const OVERFLOW_NOTE: &str = "\n… The whole text is in the attached file.";
/// As many mentions as fit in `content` beside a headline that escaping has doubled.
const MAX_PINGS: usize = 50;
const MAX_HEADLINE: usize = 400;

/// serenity has a builder for each of these uses, and some of them clear what they are not given. Here a part that
/// is left out stays as it is, and `allowed_mentions` cannot be left out.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Payload {
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    embeds: Option<Vec<CreateEmbed>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    components: Option<Vec<CreateActionRow>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attachments: Option<Vec<Attachment>>,
    allowed_mentions: CreateAllowedMentions,
    #[serde(skip_serializing_if = "Option::is_none")]
    flags: Option<MessageFlags>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_reference: Option<Reference>,
    #[serde(flatten)]
    once: Option<Once>,
    #[serde(skip)]
    files: Vec<File>,
}

#[derive(Debug, Serialize)]
struct Attachment {
    id: usize,
    filename: String,
}

#[derive(Debug, Serialize)]
struct Reference {
    message_id: MessageId,
    fail_if_not_exists: bool,
}

#[derive(Debug, Serialize)]
struct Once {
    nonce: String,
    enforce_nonce: bool,
}

impl Payload {
    /// All of `reply`. Text that one message cannot hold is attached as a file.
    pub(crate) fn new(reply: &Reply) -> Self {
        let footer = reply.footer.as_deref().map(|footer| clip(footer, MAX_FOOTER));
        let spare = width(OVERFLOW_NOTE);
        let room = MAX_EMBED_TOTAL - spare - footer.as_deref().map_or(0, width);
        let Packed { mut texts, is_whole } = pack(pieces(reply), MAX_DESCRIPTION - spare, room);
        let mut files: Vec<_> = reply
            .files
            .iter()
            .take(MAX_FILES - 1)
            .map(within_upload_limit)
            .collect();
        if !is_whole {
            let last = texts.pop().unwrap_or_default();
            texts.push(last + OVERFLOW_NOTE);
            files.push(within_upload_limit(&whole_text(reply)));
        }
        let attachments = files.iter().enumerate().map(|(id, file)| Attachment {
            id,
            filename: file.name.clone(),
        });
        Self {
            embeds: Some(embeds(texts, footer, reply.tone)),
            components: Some(buttons::rows(reply.buttons.iter().map(buttons::button))),
            attachments: Some(attachments.collect()),
            files,
            ..Self::default()
        }
    }

    /// An edit that adds `note`, or as much of it as fits, under `earlier`, a message's present content. A note with a
    /// title takes the place of that. The message is left with `kept` and the note's buttons.
    pub(crate) fn settling(earlier: &str, kept: Vec<CreateButton>, note: &Reply) -> Self {
        let mut pieces = pieces(&Reply {
            title: None,
            ..note.clone()
        });
        pieces.splice(0..0, note.title.as_deref().map(headline));
        let text = pack(pieces, MAX_CONTENT, MAX_CONTENT).texts.concat();
        let keeps_both =
            note.title.is_none() && !earlier.is_empty() && width(earlier) + 1 + width(&text) <= MAX_CONTENT;
        Self {
            content: Some(if keeps_both { format!("{earlier}\n{text}") } else { text }),
            components: Some(buttons::rows(
                kept.into_iter().chain(note.buttons.iter().map(buttons::button)),
            )),
            ..Self::default()
        }
    }

    pub(crate) fn private(self, is_private: bool) -> Self {
        Self {
            flags: is_private.then_some(MessageFlags::EPHEMERAL),
            ..self
        }
    }

    /// A post that nobody asked for, which notifies only `users` and `roles`. Its title goes above the embeds, since
    /// that is what a phone's lock screen shows.
    pub(crate) fn announcing(reply: &Reply, users: &[UserId], roles: &[RoleId]) -> Self {
        let roles = &roles[..roles.len().min(MAX_PINGS / 2)];
        let users = &users[..users.len().min(MAX_PINGS - roles.len())];
        let words: Vec<_> = (reply.title.as_deref().map(headline).into_iter())
            .chain(roles.iter().map(|role| format!("<@&{role}>")))
            .chain(users.iter().map(|user| format!("<@{user}>")))
            .collect();
        let allowed_mentions = CreateAllowedMentions::new()
            .users(users.iter().copied())
            .roles(roles.iter().copied());
        Self {
            content: Some(words.join(" ")),
            allowed_mentions,
            ..Self::new(&Reply {
                title: None,
                ..reply.clone()
            })
        }
    }

    /// For where the bot may post text but no embeds.
    pub(crate) fn bare(text: &'static str) -> Self {
        Self {
            content: Some(text.to_owned()),
            ..Self::default()
        }
    }

    /// Makes a repeat of this post, for the next few minutes, return the first. A nonce is at most 25 characters.
    pub(crate) fn once(self, nonce: String) -> Self {
        Self {
            once: Some(Once {
                nonce,
                enforce_nonce: true,
            }),
            ..self
        }
    }

    pub(crate) fn answering(self, message: Option<MessageId>) -> Self {
        Self {
            message_reference: message.map(|message_id| Reference {
                message_id,
                fail_if_not_exists: false,
            }),
            ..self
        }
    }

    /// For an edit that leaves the message's files as they are, unless it has others.
    pub(crate) fn keeping_files(self) -> Self {
        Self {
            attachments: self.attachments.filter(|attachments| !attachments.is_empty()),
            ..self
        }
    }

    pub(crate) fn files(&self) -> &[File] {
        &self.files
    }
}

fn headline(title: &str) -> String {
    markdown::strong(&clip(title, MAX_HEADLINE))
}

fn embeds(texts: Vec<String>, footer: Option<String>, tone: Tone) -> Vec<CreateEmbed> {
    let colour = Colour(match tone {
        Tone::Neutral => 0x5865F2,
        Tone::Success => 0x23A55A,
        Tone::Attention => 0xF0B232,
        Tone::Failure => 0xDA373C,
        Tone::Refusal => 0x80848E,
    });
    let mut embeds: Vec<_> = texts
        .into_iter()
        .map(|text| CreateEmbed::new().description(text).colour(colour))
        .collect();
    if let Some(footer) = footer {
        let last = embeds.pop().unwrap_or_default();
        embeds.push(last.footer(CreateEmbedFooter::new(footer)));
    }
    embeds
}

fn within_upload_limit(file: &File) -> File {
    let start = |text: &str| text[..text.floor_char_boundary(MAX_FILE_BYTES as usize)].to_owned();
    file.text()
        .map_or_else(|| file.clone(), |text| File::of_text(&file.name, start(text)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::present::{Block, Line};
    use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};

    fn descriptions(payload: &Payload) -> Vec<String> {
        let embeds = serde_json::to_value(&payload.embeds).unwrap();
        embeds
            .as_array()
            .unwrap()
            .iter()
            .map(|embed| embed["description"].as_str().unwrap().to_owned())
            .collect()
    }

    fn block() -> impl Strategy<Value = Block> {
        let text = ("[a*`\n 注😀<#]{1,12}", 1..400_usize).prop_map(|(text, times)| text.repeat(times));
        (text, 0..3).prop_map(|(text, kind)| match kind {
            0 => Block::Line(Line::new().text(text)),
            1 => Block::Quote(text),
            _ => Block::Verbatim(text),
        })
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(64))]

        #[test]
        fn any_reply_fits_and_all_of_it_can_be_reached(blocks in prop::collection::vec(block(), 0..5)) {
            let mut reply = Reply { blocks, footer: Some("f".repeat(80)), ..Reply::titled(Tone::Neutral, "Title") };
            reply.line("LASTWORD");
            let payload = Payload::new(&reply);
            let texts = descriptions(&payload);
            prop_assert!(texts.len() <= 10);
            prop_assert!(texts.iter().all(|text| width(text) <= MAX_DESCRIPTION && text.matches("```").count() % 2 == 0));
            prop_assert!(texts.iter().map(|text| width(text)).sum::<usize>() + 80 <= MAX_EMBED_TOTAL);
            let attached = payload.files.first().is_some_and(|file| file.text() == Some(&reply.to_string()));
            prop_assert!(attached != texts.concat().contains("LASTWORD"));
        }
    }

    /// The pieces of `markdown` in which Discord would still look for a mention or an address.
    fn live_words(markdown: &str) -> Vec<String> {
        let (mut words, mut is_inert) = (Vec::new(), false);
        for (event, range) in Parser::new(markdown).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { link_type, .. }) if link_type != LinkType::Autolink => words.push("](".into()),
                Event::Start(Tag::Link { .. } | Tag::CodeBlock(_)) => is_inert = true,
                Event::End(TagEnd::Link | TagEnd::CodeBlock) => is_inert = false,
                Event::Text(_) | Event::InlineHtml(_) if !is_inert => {
                    let is_escaped = markdown[..range.start].ends_with('\\');
                    let text = &markdown[range.clone()];
                    let opens_chip = text.starts_with('<') && !is_escaped;
                    words
                        .extend((opens_chip || text.contains("https://a")).then(|| markdown[range.start..].to_owned()));
                }
                _ => {}
            }
        }
        words
    }

    #[test]
    fn a_mention_or_a_link_that_was_not_escaped_would_be_noticed() {
        for live in ["ask <@1> now", "> see https://a.example", "[docs](b)"] {
            assert!(!live_words(live).is_empty(), "{live}");
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(128))]

        #[test]
        fn any_markdown_is_accepted_and_mentions_nobody(
            pieces in prop::collection::vec("@everyone|<@1>|<@&2>|<#3>|https://a\\.example|\\*\\*|\\*|`|```|\n| |😀|- |# |\\[|\\]\\(|\\)|\\\\|\u{202e}", 0..60),
            times in prop::sample::select(&[1, 1, 40, 300][..]),
        ) {
            let source = pieces.concat().repeat(times);
            let reply = Reply { blocks: crate::present::markdown(&source), ..Reply::titled(Tone::Neutral, format!("T {source}")) };
            let payload = Payload::announcing(&reply, &[], &[]);
            let (texts, content) = (descriptions(&payload), payload.content.clone().unwrap());
            prop_assert!(width(&content) <= MAX_CONTENT && texts.len() <= 10);
            prop_assert!(texts.iter().all(|text| !text.trim().is_empty() && width(text) <= MAX_DESCRIPTION));
            prop_assert!(texts.iter().map(|text| width(text)).sum::<usize>() <= MAX_EMBED_TOTAL);
            prop_assert_eq!(!payload.files.is_empty(), texts.concat().contains("attached file"));
            let allowed = serde_json::to_value(&payload.allowed_mentions).unwrap();
            prop_assert!(["parse", "users", "roles"].iter().all(|kind| allowed[kind] == serde_json::json!([])));
            for text in texts.iter().chain([&content]) {
                prop_assert_eq!(live_words(text), [""; 0], "in {}", text);
            }
        }
    }

    #[test]
    fn a_long_quote_continues_in_a_second_embed() {
        let mut reply = Reply::new(Tone::Neutral);
        reply.quote("注意*_ ".repeat(700));
        let payload = Payload::new(&reply);
        assert!(payload.files.is_empty());
        assert_eq!(descriptions(&payload).len(), 2);
        assert_eq!(descriptions(&payload).concat().matches(r"注意\*\_").count(), 700);
    }
}
