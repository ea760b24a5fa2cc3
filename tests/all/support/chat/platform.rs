//! What people can do and see on any platform. Ids are written as in the config: `slack:C1`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use workboard::commands::VERBS;

use super::Traffic;

pub trait Platform: Send + 'static {
    fn facts(&self) -> &'static Facts;

    /// Does what the bot's operator would do on the platform, and returns more TOML for its section of the config.
    fn set_up(&mut self) -> &'static str {
        ""
    }

    fn id(&self, kind: Kind, name: &str) -> String;

    /// Returns the id of the message or interaction.
    fn act(&mut self, who: &Speaker, act: Act<'_>) -> String;

    fn is_answered(&self, asked: &Asked) -> bool;

    /// What the bot has shown or changed since then, and is still there, oldest first.
    fn shown_since(&self, since: Option<Instant>) -> Vec<Shown>;

    /// Whether the bot has taken all that was sent to it, where the platform can tell.
    fn has_heard_all(&self) -> bool;

    /// It grows whenever a bot starts to listen.
    fn connections(&self) -> usize;

    fn set_role(&mut self, person: &str, role: &str, is_held: bool);

    fn set_right(&mut self, channel: &str, right: Right, is_held: bool);

    /// Deletes a message as a moderator would.
    fn delete_shown(&mut self, message: &Shown);

    /// Forgets what the platform keeps only for a few minutes.
    fn let_minutes_pass(&mut self) {}

    fn revoke_token(&mut self);

    fn traffic(&mut self) -> &mut Traffic;
}

pub struct Facts {
    pub name: &'static str,
    /// Each variable, and its value.
    pub tokens: &'static [(&'static str, &'static str)],
    /// Every secret that it hands out holds this.
    pub ticket: &'static str,
    /// The kind of request that posts a message.
    pub post: &'static str,
    pub has_roles: bool,
    pub has_threads: bool,
    /// A bot can look for a message that it may have posted.
    pub has_history: bool,
    /// A message has a menu, with `Add to Workboard`.
    pub has_menu: bool,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Person,
    Role,
    Channel,
}

/// What the bot may do in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Right {
    Post,
    Pin,
}

#[derive(Clone, Debug)]
pub struct Speaker {
    pub name: String,
    /// `None` in a DM.
    pub place: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Act<'a> {
    /// The platform's own kind of command: a verb and its options.
    Command(&'a str, &'a [(&'a str, &'a str)]),
    Write(Writing<'a>),
    /// A message, and its button's data.
    Press(&'a Shown, &'a str),
    /// A form, and the text for its first field. `None` leaves that as it came.
    Submit(&'a Shown, Option<&'a str>),
    /// `Add to Workboard` on a message.
    Capture(&'a Shown),
}

#[derive(Clone, Copy, Default)]
pub struct Writing<'a> {
    /// The word `@bo` mentions a person, and `@&ops` a role.
    pub text: &'a str,
    pub files: &'a [File],
    pub reply_to: Option<&'a Shown>,
    /// It is for the other people, so nothing is done to bring it to the bot.
    pub is_chatter: bool,
    /// How long ago it was sent.
    pub age: Duration,
}

#[derive(Clone)]
pub struct File {
    pub name: String,
    pub bytes: Bytes,
}

pub struct Asked {
    pub id: String,
    pub at: Instant,
    pub who: Speaker,
}

/// A message, a form or an alert, as people see it.
#[derive(Clone, Debug, Default)]
pub struct Shown {
    pub id: String,
    /// Its channel, even if it is in a thread. `None` in a DM.
    pub place: Option<String>,
    pub thread: Option<String>,
    /// The one person who can see it.
    pub only_for: Option<String>,
    /// With no markup.
    pub text: String,
    pub bold: Vec<String>,
    pub code: Vec<String>,
    /// Each one's label and data.
    pub buttons: Vec<(String, String)>,
    /// Who was notified when it was posted.
    pub pings: Vec<String>,
    /// Each one's name and text.
    pub files: Vec<(String, String)>,
    pub edits: usize,
    pub is_pinned: bool,
    pub is_form: bool,
    pub changed_at: Option<Instant>,
}

impl Shown {
    pub fn says(&self, words: &str) -> bool {
        self.text.contains(words)
    }

    pub fn labels(&self) -> Vec<&str> {
        self.buttons.iter().map(|(label, _)| label.as_str()).collect()
    }

    pub fn offers(&self, label: &str) -> bool {
        self.labels().contains(&label)
    }

    /// This message after an edit that gave it the words and buttons of `new`. An edit notifies nobody.
    pub fn edit(&mut self, new: Self) {
        (self.text, self.bold, self.code, self.buttons) = (new.text, new.bold, new.code, new.buttons);
        (self.edits, self.changed_at) = (self.edits + 1, new.changed_at);
    }
}

impl File {
    pub fn new(name: &str, bytes: impl Into<Bytes>) -> Self {
        Self {
            name: name.to_owned(),
            bytes: bytes.into(),
        }
    }
}

impl Writing<'_> {
    /// The text, with each mention as `mention` writes it.
    pub fn with_mentions(&self, mention: impl Fn(Kind, &str) -> String) -> String {
        let write = |word: &str| match (word.strip_prefix("@&"), word.strip_prefix('@')) {
            (Some(role), _) => mention(Kind::Role, role),
            (_, Some(person)) => mention(Kind::Person, person),
            _ => word.to_owned(),
        };
        self.text.split(' ').map(write).collect::<Vec<_>>().join(" ")
    }
}

/// An even number for whatever has this name.
pub fn id_of(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish() >> 6 << 1
}

/// A command as someone would type it, without `/workboard`.
pub fn typed(verb: &str, options: &[(&str, &str)]) -> String {
    let params = VERBS.iter().find(|known| known.name == verb).unwrap().params;
    let is_positional = |name: &str| params.iter().any(|param| param.name == name && param.positional);
    options
        .iter()
        .fold(verb.to_owned(), |text, &(name, value)| match value {
            _ if is_positional(name) => format!("{text} {value}"),
            "true" => format!("{text} --{name}"),
            _ => format!("{text} --{name} {value}"),
        })
}
