//! The step before any work: read the input, pass the gate, and settle who may see the answer.

use super::buttons::ButtonAction;
use super::command::Command;
use super::forms;
use super::grammar::{self, Arguments, Misuse};
use super::input::{Delivery, Input, Pressed};
use super::resolve::{Resolved, Resolver};
use super::service::Commands;
use super::trace::Trace;
use super::verbs::Verb;
use crate::actions::{Action, NewFile};
use crate::auth::{Budget, Grant, Sender};
use crate::model::{Access, Error, Lasting, Result};
use crate::present::{Block, Form, Line, Reply};

#[expect(
    clippy::large_enum_variant,
    reason = "the large variant is the usual one, and it is moved once"
)]
pub enum Admission {
    /// For the sender alone where that is possible. It holds nothing that the channel may not see.
    Refused(Reply),
    /// To be opened at once; its answer comes back as [`Input::Submit`].
    Form(Form),
    Admitted(Admitted),
}

/// A command that has passed the gate, for [`Commands::run`].
pub struct Admitted {
    pub(super) command: Command,
    pub(super) grant: Grant,
    /// For a press that changes something: what was done, and by whom.
    pub(super) credit: Option<Block>,
    /// What was written in a form, which a refusal hands back.
    pub(super) written: Vec<String>,
    pub(super) trace: Trace,
    delivery: Delivery,
    verb: Option<Verb>,
    pressed: Option<ButtonAction>,
}

impl Admitted {
    pub fn delivery(&self) -> Delivery {
        self.delivery
    }

    /// `None` for a button or a form.
    pub fn verb(&self) -> Option<Verb> {
        self.verb
    }

    /// Whether only the process that supervises the workers can do it, or knows the whole answer.
    pub fn concerns_workers(&self) -> bool {
        // No other process may read a path for the sender.
        if let Command::Create { files, .. } = &self.command
            && files.iter().any(|file| matches!(file, NewFile::Local(_)))
        {
            return false;
        }
        matches!(
            self.command,
            Command::Dispatch(_)
                | Command::Start { .. }
                | Command::Stop { .. }
                | Command::Retry { .. }
                | Command::Create { run: true, .. }
                | Command::Resume(_)
                | Command::Log { .. }
                | Command::Status
        )
    }

    /// Whether another button on the pressed message is of no use once this press has succeeded.
    pub fn uses_up(&self, button_id: &str) -> bool {
        self.pressed
            .as_ref()
            .zip(ButtonAction::parse(button_id))
            .is_some_and(|(pressed, other)| pressed.uses_up(&other))
    }
}

/// An input that has been read, but not yet checked against any board.
enum Parsed<'a> {
    Verb { arguments: Arguments, typed: bool },
    Press(ButtonAction, Pressed),
    Submit(ButtonAction, &'a [(&'a str, &'a str)]),
    Capture { text: &'a str, link: &'a str },
}

impl<'a> Parsed<'a> {
    fn read(input: Input<'a>) -> Result<Self, Misuse> {
        let action = |id| ButtonAction::parse(id).ok_or(Misuse::UnknownButton);
        Ok(match input {
            Input::Text(text) => Self::Verb {
                arguments: grammar::parse(text)?,
                typed: true,
            },
            Input::Options { verb, options } => Self::Verb {
                arguments: Arguments::from_options(verb, options)?,
                typed: false,
            },
            Input::Press { id, on } => Self::Press(action(id)?, on),
            Input::Submit { id, fields } => Self::Submit(action(id)?, fields),
            Input::Capture { text, link } => Self::Capture { text, link },
        })
    }

    /// What the log calls it, and what it needs.
    fn declaration(&self) -> (&'static str, Access) {
        match self {
            Self::Verb { arguments, .. } => (arguments.spec.name, arguments.spec.access),
            Self::Press(action, _) | Self::Submit(action, _) => action.declaration(),
            Self::Capture { .. } => ("capture", Access::Write),
        }
    }

    fn resolve(&self, resolver: &mut Resolver) -> Result<Resolved> {
        match self {
            Self::Verb { arguments, .. } => resolver.verb(arguments).map(Resolved::Command),
            Self::Press(action, on) => resolver.press(action, *on),
            Self::Submit(action, fields) => resolver.submit(action, fields).map(Resolved::Command),
            Self::Capture { text, link } => Ok(Resolved::Form(forms::capture(text, link))),
        }
    }

    fn written(&self) -> Vec<String> {
        let Self::Submit(_, fields) = self else {
            return Vec::new();
        };
        fields
            .iter()
            .filter(|(_, text)| !text.trim().is_empty())
            .map(|&(_, text)| text.to_owned())
            .collect()
    }

    fn delivery(&self, grant: &Grant) -> Delivery {
        let unless_private = |open| if grant.is_private() { Delivery::Private } else { open };
        match self {
            Self::Verb { arguments, typed } => match arguments.spec.verb {
                // These say only which board the channel itself has.
                Verb::Bind | Verb::Unbind => Delivery::Public,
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
            Self::Capture { .. } => Delivery::Private,
        }
    }
}

impl Commands {
    /// Never waits, whatever the store is doing.
    pub fn admit(&self, sender: &Sender, input: Input<'_>) -> Admission {
        let parsed = match Parsed::read(input) {
            Ok(parsed) => parsed,
            Err(misuse) => {
                // A slip of the thumb costs no command, but must not be free either.
                let limited = self.gate.spend(sender, Budget::Autocomplete).err();
                Trace::start(sender, "unknown").finish(limited.as_ref().map_or("invalid", Error::kind));
                return Admission::Refused(limited.map_or_else(|| misuse.into(), Reply::from));
            }
        };
        let (name, needs) = parsed.declaration();
        let trace = Trace::start(sender, name);
        let refuse = |trace: Trace, error: Error| {
            trace.finish(error.kind());
            Admission::Refused(refusal(error, parsed.written()))
        };
        let grant = match self
            .gate
            .spend(sender, Budget::Commands)
            .and_then(|()| self.gate.admit(sender, needs))
        {
            Ok(grant) => grant,
            Err(error) => return refuse(trace, error),
        };

        let mut resolver = Resolver {
            commands: self,
            sender,
            grant,
        };
        let resolved = parsed.resolve(&mut resolver);
        let grant = resolver.grant;
        let delivery = parsed.delivery(&grant);
        let command = match resolved {
            Ok(Resolved::Command(command)) => command,
            Ok(Resolved::Form(form)) => {
                trace.finish("form");
                return Admission::Form(form);
            }
            Err(error) if grant.is_private() && delivery == Delivery::Private => Command::Refuse(error),
            Err(error) => return refuse(trace, error),
        };
        let written = parsed.written();
        let (verb, pressed) = match parsed {
            Parsed::Verb { arguments, .. } => (Some(arguments.spec.verb), None),
            Parsed::Press(action, _) | Parsed::Submit(action, _) => (None, Some(action)),
            Parsed::Capture { .. } => (None, None),
        };
        let credit = pressed.as_ref().and_then(|action| credit(action, &grant));
        Admission::Admitted(Admitted {
            command,
            grant,
            credit,
            written,
            trace,
            delivery,
            verb,
            pressed,
        })
    }
}

fn credit(action: &ButtonAction, grant: &Grant) -> Option<Block> {
    let deed = match action {
        ButtonAction::Card(Action::Start, ..) => "Started",
        ButtonAction::Card(Action::Stop, ..) => "Stopped",
        ButtonAction::Card(Action::Approve, ..) => "Approved",
        ButtonAction::Note(Action::Answer, ..) => "Answered",
        ButtonAction::Note(Action::RequestChanges, ..) => "Changes requested",
        ButtonAction::Card(Action::Retry, ..) => "Retried",
        ButtonAction::Decide(_, true) => "Allowed",
        ButtonAction::Allow(_, Lasting::Card) => "Allowed for this card",
        ButtonAction::Allow(_, Lasting::Always) => "Always allowed",
        ButtonAction::Decide(_, false) => "Denied",
        _ => return None,
    };
    Some(Block::Line(
        Line::new().strong(deed).text(" by ").person(grant.actor().id.clone()),
    ))
}

/// A form is gone once it is sent, so its refusal holds what was `written` in it.
pub(super) fn refusal(error: Error, written: Vec<String>) -> Reply {
    let mut reply = Reply::from(error);
    if !written.is_empty() {
        reply.heading("What you wrote");
    }
    written.into_iter().for_each(|text| reply.quote(text));
    reply
}
