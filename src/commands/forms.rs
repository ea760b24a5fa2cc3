//! The forms, and what a filled one means.

use super::buttons::{ButtonAction, CardRef};
use super::context::Quoted;
use super::offer::{beyond, title_for};
use super::verbs::CAPTURE_COMMAND;
use crate::actions::Action;
use crate::model::{Card, shorten};
use crate::present::{Field, Form};

pub(super) const NOTE: &str = "text";
const TITLE_CHARS: u16 = 180;
/// The most that a field of Slack's holds.
const NOTES_CHARS: u16 = 3000;

/// Asks for the text that the card's next attempt starts with.
pub(super) fn note(action: Action, card: &Card, on_private_message: bool) -> Form {
    let (title, label) = match action {
        Action::Answer => ("Answer", "Your answer starts the next attempt"),
        _ => ("Request changes", "What should the next attempt change?"),
    };
    Form {
        id: ButtonAction::Note(action, CardRef::to(card), action.seen(card), on_private_message).id(),
        title: format!("{title}: {}", card.title),
        fields: vec![Field {
            multiline: true,
            required: true,
            ..field(NOTE, label, NOTES_CHARS, "")
        }],
    }
}

/// A card drafted from a message. Its text can be edited if it fits the form, and otherwise is kept as it is.
pub(super) fn capture(mut quoted: Quoted) -> Form {
    let title = title_for(&quoted.text, quoted.files.iter());
    let notes = match beyond(&title, &quoted.text).to_owned() {
        long if long.encode_utf16().count() > NOTES_CHARS.into() => {
            field("notes", "Notes, to go above the message's text", NOTES_CHARS, "")
        }
        short => {
            quoted.text.clear();
            field("notes", "Notes", NOTES_CHARS, &short)
        }
    };
    Form {
        id: ButtonAction::Capture(Box::new(quoted)).id(),
        title: CAPTURE_COMMAND.to_owned(),
        fields: vec![
            Field {
                required: true,
                ..field("title", "Title", TITLE_CHARS, &title)
            },
            Field {
                multiline: true,
                ..notes
            },
        ],
    }
}

pub(super) fn value<'a>(fields: &[(&str, &'a str)], name: &str) -> &'a str {
    fields
        .iter()
        .find(|(known, _)| *known == name)
        .map_or("", |(_, value)| value)
}

fn field(name: &'static str, label: &'static str, max_chars: u16, value: &str) -> Field {
    let value = shorten(value, max_chars.into()).into_owned();
    Field {
        name,
        label,
        multiline: false,
        required: false,
        max_chars,
        value,
    }
}
