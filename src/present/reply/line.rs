//! One line of a reply.

use std::borrow::Cow;

use crate::model::{Actor, PersonId, Who};

/// A run of text with one look. None of it may break the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Span {
    Text(Cow<'static, str>),
    Strong(Cow<'static, str>),
    Emphasis(Cow<'static, str>),
    /// Something to copy or type, such as a card id or a command.
    Code(Cow<'static, str>),
    /// Unix milliseconds, shown in the reader's own time zone where the surface knows it.
    Time(i64),
    /// Someone in chat, and their name if it is known. They are not pinged.
    Person(PersonId, Option<String>),
    /// An address, shown as itself so that it cannot be disguised. It may be any text that a user gave as one.
    Link(String),
}

/// Spans in reading order, built by chaining: `Line::new().code(id).text(" is done")`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line(pub Vec<Span>);

impl Line {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn text(self, text: impl Into<Cow<'static, str>>) -> Self {
        self.with(Span::Text(text.into()))
    }

    pub fn strong(self, text: impl Into<Cow<'static, str>>) -> Self {
        self.with(Span::Strong(text.into()))
    }

    pub fn code(self, text: impl Into<Cow<'static, str>>) -> Self {
        self.with(Span::Code(text.into()))
    }

    pub fn time(self, unix_millis: impl Into<i64>) -> Self {
        self.with(Span::Time(unix_millis.into()))
    }

    pub fn actor(self, actor: &Actor) -> Self {
        match actor.id.parse() {
            Ok(person) => self.with(Span::Person(person, Some(actor.name.clone()))),
            Err(_) => self.text(actor.name.clone()),
        }
    }

    pub fn who(self, who: &Who) -> Self {
        match who {
            Who::Person(person) => self.with(Span::Person(person.clone(), None)),
            Who::Role(role) => self.code(role.to_string()),
        }
    }

    pub fn link(self, address: impl Into<String>) -> Self {
        self.with(Span::Link(address.into()))
    }

    /// This line followed by `rest`.
    pub fn then(mut self, rest: Line) -> Self {
        self.0.extend(rest.0);
        self
    }

    fn with(mut self, span: Span) -> Self {
        self.0.push(span);
        self
    }
}

impl From<&'static str> for Line {
    fn from(text: &'static str) -> Self {
        Self::new().text(text)
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::new().text(text)
    }
}
