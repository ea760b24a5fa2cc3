//! A whole reply: its text, buttons and files.

use serde::{Deserialize, Serialize};

use super::file::File;
use super::line::Line;
use crate::model::{Card, CardId, Seen};

/// One message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub tone: Tone,
    /// A single line of text.
    pub title: Option<String>,
    pub blocks: Vec<Block>,
    /// Small print, such as the total under a page. A single line of text.
    pub footer: Option<String>,
    pub buttons: Vec<Button>,
    pub files: Vec<File>,
    /// Set if it is about one card, to which a reply to it is then addressed.
    pub about: Option<About>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    pub card: CardId,
    /// The work that the message showed, if it showed any. An approval in reply is of that work alone.
    pub seen: Option<Seen>,
}

impl About {
    /// For a message that shows the card as it is now.
    pub fn showing(card: &Card) -> Self {
        Self {
            card: card.id.clone(),
            seen: Some(Seen::with_commit_of(card)),
        }
    }
}

impl From<CardId> for About {
    fn from(card: CardId) -> Self {
        Self { card, seen: None }
    }
}

/// What kind of news a reply is, for surfaces that have colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Neutral,
    Success,
    /// A person is needed.
    Attention,
    /// Work failed.
    Failure,
    /// The command was not carried out. Shown privately wherever that is still possible.
    Refusal,
}

/// A part of a reply that starts on a new line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    Line(Line),
    /// Starts a section, with space above it unless it comes first.
    Heading(String),
    /// Somebody's own words, line breaks included, set apart so that they cannot pass for ours.
    Quote(String),
    /// One line of somebody's Markdown, set apart in the same way.
    Said(Line),
    /// Text whose spacing matters, such as a shell command.
    Verbatim(String),
    /// Lines of a diff, coloured where the surface can.
    Diff(String),
    /// An empty line.
    Gap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Button {
    pub label: String,
    /// All that the press needs; unique within its reply.
    pub id: String,
    pub style: ButtonStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ButtonStyle {
    Primary,
    Secondary,
    Success,
    Danger,
}

impl Reply {
    pub fn new(tone: Tone) -> Self {
        Self {
            tone,
            ..Self::default()
        }
    }

    /// A reply of one line.
    pub fn saying(tone: Tone, line: impl Into<Line>) -> Self {
        let mut reply = Self::new(tone);
        reply.line(line);
        reply
    }

    pub fn titled(tone: Tone, title: impl Into<String>) -> Self {
        Self {
            title: Some(title.into()),
            ..Self::new(tone)
        }
    }

    pub fn add_to_footer(&mut self, words: &str) {
        let earlier = self.footer.take().map(|footer| footer + " · ");
        self.footer = Some(earlier.unwrap_or_default() + words);
    }

    pub fn line(&mut self, line: impl Into<Line>) {
        self.blocks.push(Block::Line(line.into()));
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn quote(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Quote(text.into()));
    }

    pub fn gap(&mut self) {
        self.blocks.push(Block::Gap);
    }
}
