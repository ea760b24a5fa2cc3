//! An input that has been read, but not yet checked against any board: what it needs, and where its answer goes.

use super::buttons::ButtonAction;
use super::command::Command;
use super::context::Context;
use super::forms;
use super::grammar::{self, Arguments, Meaning, Misuse};
use super::input::{Delivery, Input, Pressed};
use super::offer::Offer;
use super::resolve::{Resolved, Resolver};
use super::verbs::Verb;
use crate::auth::{Grant, Sender};
use crate::model::{Access, CardId, Result, new_id};

pub(super) enum Parsed<'a> {
    Verb {
        arguments: Arguments,
        typed: bool,
    },
    Press(ButtonAction, Pressed),
    Submit(ButtonAction, &'a [(&'a str, &'a str)]),
    Capture,
    Words(&'a CardId, &'a str),
    Offer {
        text: &'a str,
        options: &'a str,
        guess: Option<&'static str>,
        typed: bool,
    },
}

impl<'a> Parsed<'a> {
    /// `may_create` says whether text that is no command is worth offering as a card.
    pub(super) fn read(input: Input<'a>, context: &'a Context, may_create: impl Fn() -> bool) -> Result<Self, Misuse> {
        let action = |id| ButtonAction::parse(id).ok_or(Misuse::UnknownButton);
        Ok(match input {
            Input::Text(text) | Input::Slash(text) => {
                let (typed, card) = (
                    matches!(input, Input::Text(_)),
                    context.about.as_ref().map(|about| &about.card),
                );
                let has_more =
                    !context.files.is_empty() || context.quoted.as_ref().is_some_and(|quoted| !quoted.is_ours);
                match grammar::meaning(text, card, has_more)? {
                    Meaning::Command(arguments) => Self::Verb { arguments, typed },
                    Meaning::Words(card, words) => Self::Words(card, words),
                    Meaning::List { options, list } => Self::Offer {
                        text: list,
                        options,
                        guess: None,
                        typed,
                    },
                    Meaning::Task(text, misuse) if text.is_empty() || may_create() => Self::Offer {
                        text,
                        options: "",
                        guess: misuse.guessed_verb(),
                        typed,
                    },
                    Meaning::Task(_, misuse) => return Err(misuse),
                }
            }
            Input::Options { verb, options } => Self::Verb {
                arguments: Arguments::from_options(verb, options)?,
                typed: false,
            },
            Input::Press { id, on } => Self::Press(action(id)?, on),
            Input::Submit { id, fields } => Self::Submit(action(id)?, fields),
            Input::Capture => Self::Capture,
        })
    }

    /// What the log calls it, and what it needs.
    pub(super) fn declaration(&self) -> (&'static str, Access) {
        match self {
            Self::Verb { arguments, .. } => (arguments.spec.name, arguments.spec.access),
            Self::Press(action, _) | Self::Submit(action, _) => action.declaration(),
            Self::Capture | Self::Offer { .. } => ("capture", Access::Write),
            Self::Words(..) => ("comment", Access::Write),
        }
    }

    pub(super) fn resolve(&self, resolver: &mut Resolver, is_late: bool) -> Result<Resolved> {
        match self {
            Self::Verb { arguments, .. } => resolver.verb(arguments).map(Resolved::Command),
            Self::Press(action, on) => resolver.press(action, *on),
            Self::Submit(action, fields) => resolver.submit(action, fields).map(Resolved::Command),
            Self::Capture => Ok(Resolved::Form(forms::capture(
                resolver.context.quoted.clone().unwrap_or_default(),
            ))),
            Self::Words(card, words) => Ok(Resolved::Command(Command::Say {
                card: resolver.id(card.as_str())?,
                text: resolver.with_quoted(words),
                files: Vec::new(),
                may_start: !is_late,
            })),
            &Self::Offer {
                text, options, guess, ..
            } => {
                let offer = Offer {
                    key: new_id(),
                    text: text.to_owned(),
                    options: options.to_owned(),
                    quoted: resolver.context.quoted.clone().filter(|quoted| !quoted.is_ours),
                    files: std::mem::take(&mut resolver.files),
                };
                Ok(Resolved::Command(Command::Offer(Box::new(offer), guess)))
            }
        }
    }

    pub(super) fn starts_stops_or_approves(&self) -> bool {
        let Self::Verb { arguments, .. } = self else {
            return matches!(self, Self::Submit(ButtonAction::Note(..), _));
        };
        match arguments.spec.verb {
            Verb::Create => arguments.flag("run") || arguments.flag("plan") || arguments.get("every").is_some(),
            Verb::Dispatch => !arguments.flag("dry-run"),
            verb => matches!(
                verb,
                Verb::Start | Verb::Stop | Verb::Retry | Verb::Approve | Verb::Resume
            ),
        }
    }

    pub(super) fn written(&self) -> Vec<String> {
        let Self::Submit(_, fields) = self else {
            return Vec::new();
        };
        fields
            .iter()
            .filter(|(_, text)| !text.trim().is_empty())
            .map(|&(_, text)| text.to_owned())
            .collect()
    }

    pub(super) fn delivery(&self, sender: &Sender, grant: &Grant) -> Delivery {
        let is_shared = matches!(sender, Sender::Chat(sender) if sender.is_channel_shared);
        let unless_private = |open| if grant.is_private() { Delivery::Private } else { open };
        match self {
            Self::Verb { arguments, typed } => match arguments.spec.verb {
                // These say only which board the channel itself has.
                Verb::Bind | Verb::Unbind if !is_shared => Delivery::Public,
                _ if *typed || arguments.flag("share") => unless_private(Delivery::Public),
                Verb::Log => Delivery::Private,
                _ if arguments.spec.access == Access::Read => Delivery::Private,
                _ => unless_private(Delivery::Public),
            },
            Self::Press(action, on) => match (action.delivery(), on) {
                (usual, Pressed::Private) => usual,
                (Delivery::Replace, Pressed::Others) => Delivery::Private,
                (usual, _) => unless_private(usual),
            },
            Self::Submit(ButtonAction::Note(.., true), _) => Delivery::Settle,
            Self::Submit(action, _) => unless_private(action.delivery()),
            Self::Capture | Self::Offer { typed: false, .. } => Delivery::Private,
            Self::Words(..) | Self::Offer { .. } => unless_private(Delivery::Public),
        }
    }
}
