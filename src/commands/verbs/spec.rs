//! How a verb and its options are declared.

use crate::model::Access;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    List,
    Show,
    Status,
    Diagnostics,
    Follow,
    Unfollow,
    Help,
    Create,
    Dispatch,
    Move,
    Start,
    Stop,
    Approve,
    Retry,
    Comment,
    Edit,
    Log,
    Archive,
    Board,
    Pause,
    Resume,
    Bind,
    Unbind,
    Grant,
}

#[derive(Debug)]
pub struct VerbSpec {
    pub verb: Verb,
    pub name: &'static str,
    pub access: Access,
    /// At most 100 characters.
    pub summary: &'static str,
    /// Required ones first.
    pub params: &'static [Param],
    /// A typed use, without the prefix.
    pub example: &'static str,
}

/// An option of a verb.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    /// At most 100 characters.
    pub summary: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// Typed without its name.
    pub positional: bool,
    /// Of no use in a native command, so not registered.
    pub typed_only: bool,
    /// Takes several cards, and may be given more than once.
    pub many: bool,
}

/// What an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Time,
    /// In the terminal, a path.
    File,
    /// On when named.
    Flag,
    /// A whole number from 1.
    Count,
    /// One of at most 25 words.
    Choice(&'static [&'static str]),
    Card,
    Board,
    Agent,
    Verb,
    /// A person or a role.
    Who,
}

impl Kind {
    /// Whether `Commands::suggest` has values to offer.
    pub fn autocompletes(self) -> bool {
        matches!(self, Self::Card | Self::Board | Self::Agent | Self::Verb)
    }
}

impl Param {
    pub(super) const fn new(name: &'static str, kind: Kind, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            kind,
            required: false,
            positional: false,
            typed_only: false,
            many: false,
        }
    }

    pub(super) const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub(super) const fn positional(self) -> Self {
        Self {
            positional: true,
            ..self
        }
    }

    pub(super) const fn many(self) -> Self {
        Self { many: true, ..self }
    }

    pub(super) const fn typed_only(self) -> Self {
        Self {
            typed_only: true,
            ..self
        }
    }
}
