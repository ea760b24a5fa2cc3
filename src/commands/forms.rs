//! The forms, and what a filled one means.

use super::buttons::{ButtonAction, CardRef};
use super::fields::text_patch;
use super::grammar::parsed;
use super::verbs::CAPTURE_COMMAND;
use crate::actions::Action;
use crate::board::CardFields;
use crate::model::{Card, Result, shorten};
use crate::present::{Field, Form};

pub(super) const NOTE: &str = "text";
const TITLE_CHARS: u16 = 180;
const NOTES_CHARS: u16 = 4000;
const NOTE_CHARS: u16 = 2000;

/// Asks for the text that the card's next attempt starts with.
pub(super) fn note(action: Action, card: &Card, on_private_message: bool) -> Form {
    let (title, label) = match action {
        Action::Answer => ("Answer", "Your answer starts the next attempt"),
        _ => ("Request changes to", "What should the next attempt change?"),
    };
    Form {
        id: ButtonAction::Note(action, CardRef::to(card), action.seen(card), on_private_message).id(),
        title: format!("{title} {}", card.id.short()),
        fields: vec![Field {
            multiline: true,
            required: true,
            ..field(NOTE, label, NOTE_CHARS, "")
        }],
    }
}

/// A card drafted from a message. The notes hold the whole message unless the title already does.
pub(super) fn capture(text: &str, link: &str) -> Form {
    let text = text.trim();
    let title = Field {
        required: true,
        ..field("title", "Title", TITLE_CHARS, text.lines().next().unwrap_or_default())
    };
    let notes = field(
        "notes",
        "Notes",
        NOTES_CHARS,
        if title.value == text { "" } else { text },
    );
    // In a field, since an id is too short to carry every link.
    let source = field("source", "Link to the message", NOTES_CHARS, link);
    Form {
        id: ButtonAction::Capture.id(),
        title: CAPTURE_COMMAND.to_owned(),
        fields: vec![
            title,
            Field {
                multiline: true,
                ..notes
            },
            source,
        ],
    }
}

pub(super) fn captured(fields: &[(&str, &str)]) -> Result<CardFields> {
    Ok(CardFields {
        notes: text_patch("notes", Some(value(fields, "notes")))?,
        source_url: text_patch("link", Some(value(fields, "source")))?,
        ..CardFields::titled(parsed("title", value(fields, "title"))?)
    })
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
