//! What to type instead, where there is nothing to press.

use super::{Action, CardAction};
use crate::commands::help::typed_command;
use crate::commands::{Button, Line, Reply};

/// The command that does what a button on a card does, without the `/workboard` prefix.
pub fn typed_form(button: &Button) -> Option<String> {
    Some(match Action::parse(&button.id)? {
        Action::Card(CardAction::Approve, card, _) => format!("move {} done", card.short()),
        Action::Card(CardAction::Answer | CardAction::RequestChanges, card, _) => {
            format!("retry {} <text>", card.short())
        }
        Action::Card(action, card, _) => format!("{} {}", action.verb(), card.short()),
        Action::All(card) => format!("show {} --all", card.short()),
        Action::List(..)
        | Action::Show(..)
        | Action::Follow(_)
        | Action::Note(..)
        | Action::Decide(..)
        | Action::Capture => {
            return None;
        }
    })
}

/// `reply` with a line in place of each button.
pub fn spell_out(mut reply: Reply) -> Reply {
    let instead = |button: Button| {
        let label = Line::from(format!("{}: ", button.label));
        match Action::parse(&button.id)? {
            Action::List(cursor, _) => Some(label.text("the same command with ").code(format!("--from {cursor}"))),
            _ => Some(label.code(typed_command(&typed_form(&button)?))),
        }
    };
    let lines: Vec<_> = std::mem::take(&mut reply.buttons).into_iter().filter_map(instead).collect();
    if !lines.is_empty() {
        reply.gap();
    }
    lines.into_iter().for_each(|line| reply.line(line));
    reply
}
