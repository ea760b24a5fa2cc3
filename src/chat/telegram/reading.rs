//! A person's message as text and files.

use super::wire::{File, Message, User};
use crate::commands::{Attached, Quoted};

impl Message {
    /// The text as it was typed, with the backticks and the addresses that Telegram has taken out of it.
    pub(super) fn typed(&self, with_ids: bool) -> String {
        // Where to cut, how much to leave out there, and what to put in.
        let mut changes: Vec<(usize, usize, String)> = Vec::new();
        for entity in &self.entities {
            let (start, end) = (entity.offset, entity.offset.saturating_add(entity.length));
            match (&*entity.kind, &entity.url, &entity.user) {
                ("code", ..) => changes.extend([(start, 0, "`".into()), (end, 0, "`".into())]),
                ("pre", ..) => changes.extend([(start, 0, "\n```\n".into()), (end, 0, "\n```\n".into())]),
                ("text_link", Some(url), _) => changes.push((end, 0, format!(" ({url})"))),
                ("text_mention", _, Some(user)) if with_ids => {
                    changes.push((start, entity.length, user.person().to_string()))
                }
                _ => {}
            }
        }
        changes.sort_by_key(|(at, ..)| *at);
        let units: Vec<_> = self.text.encode_utf16().collect();
        let (mut text, mut read) = (String::new(), 0);
        for (at, left_out, put_in) in changes.into_iter().chain([(units.len(), 0, String::new())]) {
            text += &String::from_utf16_lossy(units.get(read..at).unwrap_or_default());
            text += &put_in;
            read = read.max(at.saturating_add(left_out));
        }
        text.replace("\n\n```\n", "\n```\n").replace("\n```\n\n", "\n```\n")
    }

    pub(super) fn files(&self) -> Vec<Attached> {
        let largest = self.photo.iter().max_by_key(|size| size.width);
        let kinds = [
            (largest, "photo", "jpg"),
            (self.document.as_ref(), "file", "bin"),
            (self.video.as_ref().or(self.video_note.as_ref()), "video", "mp4"),
            (self.audio.as_ref(), "audio", "mp3"),
            (self.voice.as_ref(), "voice", "ogg"),
        ];
        let attached = |(file, kind, ending): (Option<&File>, &str, &str)| {
            let file = file?;
            Some(Attached {
                name: file
                    .file_name
                    .clone()
                    .unwrap_or_else(|| format!("{kind}-{}.{ending}", self.message_id)),
                bytes: file.file_size,
                source: file.file_id.clone(),
            })
        };
        kinds.into_iter().filter_map(attached).collect()
    }

    /// Its sender passes on what somebody else wrote.
    pub(super) fn is_passed_on(&self) -> bool {
        self.forward_origin.is_some() || self.via_bot.is_some()
    }

    /// Those that it mentions, and whoever wrote what it answers or passes on.
    pub(super) fn people_named(&self) -> impl Iterator<Item = &User> {
        let authors = [Some(self), self.answered()].into_iter().filter_map(|it| it?.author());
        self.entities
            .iter()
            .filter_map(|entity| entity.user.as_ref())
            .chain(authors)
    }

    fn author(&self) -> Option<&User> {
        let author = match &self.forward_origin {
            Some(origin) => origin.sender_user.as_ref(),
            None => self.from.as_ref().filter(|_| self.sender_chat.is_none()),
        };
        author.filter(|user| !user.is_bot)
    }

    pub(super) fn quoted(&self) -> Quoted {
        Quoted {
            text: self.typed(false),
            link: self.link(),
            author: self.author().map(User::person),
            files: self.files(),
            is_ours: false,
        }
    }

    /// Only a supergroup's messages have addresses.
    fn link(&self) -> Option<String> {
        const SUPERGROUPS_BELOW: i64 = -1_000_000_000_000;
        let own = (self.chat.id < SUPERGROUPS_BELOW).then(|| SUPERGROUPS_BELOW - self.chat.id)?;
        let chat = self.chat.username.clone().unwrap_or_else(|| format!("c/{own}"));
        let topic = self.place().topic.map(|topic| format!("{topic}/")).unwrap_or_default();
        Some(format!("https://t.me/{chat}/{topic}{}", self.message_id))
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[test]
    fn what_the_app_took_out_of_the_text_is_put_back() {
        let message = Message::deserialize(json!({
            "caption": "😀 run npm test, see docs, ask Ada L",
            "caption_entities": [
                {"type": "code", "offset": 7, "length": 8},
                {"type": "text_link", "offset": 21, "length": 4, "url": "https://a.example/"},
                {"type": "text_mention", "offset": 31, "length": 5, "user": {"id": 7}},
                {"type": "bold", "offset": 900, "length": 1},
            ],
        }))
        .unwrap();
        assert_eq!(
            message.typed(false),
            "😀 run `npm test`, see docs (https://a.example/), ask Ada L"
        );
        assert!(message.typed(true).ends_with("ask telegram:7"));
    }
}
