//! What to type instead, where there is nothing to press.

use super::action::{ButtonAction, verb_of};
use crate::actions::Action;
use crate::commands::help::typed_command;
use crate::present::{Button, Line, Reply};

/// What stands in for a button.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Typed {
    /// A command that does the same, without the `/workboard` prefix.
    Command(String),
    /// It turns a list to the page at this cursor.
    Page(String),
    /// It answers a worker's request, which no command does.
    Decision,
    /// Its label says all of what it does, and no command does the same.
    Label,
}

/// `None` for a button that has a use only in chat.
pub(crate) fn typed_form(button: &Button) -> Option<Typed> {
    let command = match ButtonAction::parse(&button.id)? {
        ButtonAction::Card(Action::Answer | Action::RequestChanges, card, _) => {
            format!("retry {} <text>", card.short())
        }
        ButtonAction::Card(action, card, _) => format!("{} {}", verb_of(action), card.short()),
        ButtonAction::Back(card, _) => format!("retry {}", card.short()),
        ButtonAction::All(card) => format!("show {} --all", card.short()),
        ButtonAction::Changes(card, _) => format!("show {} --diff", card.short()),
        ButtonAction::List(cursor, _) => return Some(Typed::Page(cursor)),
        ButtonAction::Decide(..) | ButtonAction::Allow(..) => return Some(Typed::Decision),
        ButtonAction::Archive(status, before) => {
            format!(
                "archive --status {status} --older {} --yes",
                jiff::Timestamp::from_millisecond(before).ok()?
            )
        }
        ButtonAction::Withdraw(_) | ButtonAction::RetryAll(_) | ButtonAction::Take(..) => return Some(Typed::Label),
        ButtonAction::Diff(..)
        | ButtonAction::Show(..)
        | ButtonAction::Follow(_)
        | ButtonAction::Note(..)
        | ButtonAction::Capture(_)
        | ButtonAction::Allowances(_) => {
            return None;
        }
    };
    Some(Typed::Command(command))
}

/// `reply` with a line in place of each button.
pub(crate) fn spell_out(mut reply: Reply) -> Reply {
    let instead = |button: Button| {
        let label = Line::from(format!("{}: ", button.label));
        match typed_form(&button)? {
            Typed::Command(command) => Some(label.code(typed_command(&command))),
            Typed::Page(cursor) => Some(label.text("the same command with ").code(format!("--from {cursor}"))),
            Typed::Decision | Typed::Label => None,
        }
    };
    let lines: Vec<_> = std::mem::take(&mut reply.buttons)
        .into_iter()
        .filter_map(instead)
        .collect();
    if !lines.is_empty() {
        reply.gap();
    }
    lines.into_iter().for_each(|line| reply.line(line));
    reply
}
