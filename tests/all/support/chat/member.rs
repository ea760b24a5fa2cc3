//! Someone using any platform, and what they see of the bot's answer.

use std::time::Instant;

use futures_util::future::LocalBoxFuture;

use super::{Act, Asked, Chat, File, Kind, Platform, Shown, Speaker, Writing};

pub struct Member<'a> {
    chat: &'a Chat,
    who: Speaker,
}

/// Something that a person has done. Awaiting it gives the bot's answer.
pub struct Asking<'a> {
    chat: &'a Chat,
    pub asked: Asked,
}

/// What a person has seen since they asked, in that place or in private.
#[derive(Debug)]
pub struct Answer(pub Vec<Shown>);

impl Chat {
    /// Someone in `#general`.
    pub fn member(&self, name: &str) -> Member<'_> {
        let (name, place) = (name.to_owned(), Some(self.channel("general")));
        Member {
            chat: self,
            who: Speaker { name, place },
        }
    }
}

impl<'a> Member<'a> {
    pub fn in_channel(&self, name: &str) -> Self {
        self.at(Some(self.chat.channel(name)))
    }

    pub fn in_dm(&self) -> Self {
        self.at(None)
    }

    pub fn at(&self, place: Option<String>) -> Self {
        let name = self.who.name.clone();
        Self {
            chat: self.chat,
            who: Speaker { name, place },
        }
    }

    pub fn command(&self, verb: &str, options: &[(&str, &str)]) -> Asking<'a> {
        self.act(Act::Command(verb, options), None)
    }

    /// Writes to the bot, in whichever way the platform needs for that.
    pub fn say(&self, text: &str) -> Asking<'a> {
        self.say_with(text, &[])
    }

    pub fn say_with(&self, text: &str, files: &[File]) -> Asking<'a> {
        self.write(Writing {
            text,
            files,
            ..Writing::default()
        })
    }

    pub fn reply(&self, to: &Shown, text: &str) -> Asking<'a> {
        self.reply_with(to, text, &[])
    }

    pub fn reply_with(&self, to: &Shown, text: &str, files: &[File]) -> Asking<'a> {
        self.write(Writing {
            text,
            files,
            reply_to: Some(to),
            ..Writing::default()
        })
    }

    /// Writes to the other people. The result is good only for replying to.
    pub fn chatter(&self, text: &str, files: &[File]) -> Shown {
        let Asked { id, who, .. } = self
            .write(Writing {
                text,
                files,
                is_chatter: true,
                ..Writing::default()
            })
            .asked;
        Shown {
            id,
            place: who.place,
            ..Shown::default()
        }
    }

    pub fn write(&self, writing: Writing<'_>) -> Asking<'a> {
        self.act(Act::Write(writing), writing.reply_to)
    }

    /// Presses a button as `message` showed it, whatever has become of the message since.
    #[track_caller]
    pub fn press(&self, message: &Shown, label: &str) -> Asking<'a> {
        let Some((_, data)) = message.buttons.iter().find(|(shown, _)| shown == label) else {
            panic!("no {label} on {message:?}");
        };
        self.act(Act::Press(message, data), Some(message))
    }

    pub fn submit(&self, form: &Shown, text: Option<&str>) -> Asking<'a> {
        self.act(Act::Submit(form, text), Some(form))
    }

    pub fn capture(&self, message: &Shown) -> Asking<'a> {
        self.act(Act::Capture(message), Some(message))
    }

    fn act(&self, act: Act<'_>, on: Option<&Shown>) -> Asking<'a> {
        let who = on.map_or_else(|| self.who.clone(), |on| self.at(on.place.clone()).who);
        let (at, id) = self.chat.with(|world| (Instant::now(), world.act(&who, act)));
        Asking {
            chat: self.chat,
            asked: Asked { id, at, who },
        }
    }
}

impl Asking<'_> {
    /// Waits for a message with these words. Where notices come too, this tells the answer from them on any platform.
    pub async fn saying(&self, words: &str) -> Shown {
        let find = |world: &mut dyn Platform| self.seen(world).into_iter().find(|it| it.says(words));
        self.chat.until(words, |world| find(world)).await
    }

    pub async fn form(&self) -> Shown {
        let find = |world: &mut dyn Platform| self.seen(world).into_iter().find(|it| it.is_form);
        self.chat.until("a form", |world| find(world)).await
    }

    fn seen(&self, world: &dyn Platform) -> Vec<Shown> {
        let person = world.id(Kind::Person, &self.asked.who.name);
        let mut shown = world.shown_since(Some(self.asked.at));
        shown.retain(|it| match &it.only_for {
            Some(only) => *only == person,
            None => it.place == self.asked.who.place,
        });
        shown
    }
}

impl<'a> IntoFuture for Asking<'a> {
    type Output = Answer;
    type IntoFuture = LocalBoxFuture<'a, Answer>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let find = |world: &mut dyn Platform| world.is_answered(&self.asked).then(|| self.seen(world));
            Answer(self.chat.until("an answer", |world| find(world)).await)
        })
    }
}

impl Answer {
    pub fn says(&self, words: &str) -> bool {
        self.0.iter().any(|it| it.says(words))
    }

    /// Whether the other people in the channel saw these words.
    pub fn tells_everyone(&self, words: &str) -> bool {
        self.0.iter().any(|it| it.only_for.is_none() && it.says(words))
    }

    #[track_caller]
    pub fn message(&self) -> Shown {
        self.0.first().expect("the bot showed nothing").clone()
    }
}
