//! A form as a modal.
//!
//! Fields go in action rows, which Discord has deprecated but still takes: serenity drops the values of a modal
//! that uses labels.

use serenity::all::{CreateActionRow, CreateInputText, CreateModal, InputTextStyle};

use super::limits::MAX_MODAL_TITLE;
use crate::chat::layout::clip;
use crate::present::{Field, Form};

pub(crate) fn modal(form: Form) -> CreateModal {
    let rows = form
        .fields
        .into_iter()
        .map(input)
        .map(CreateActionRow::InputText)
        .collect();
    CreateModal::new(form.id, clip(&form.title, MAX_MODAL_TITLE)).components(rows)
}

fn input(field: Field) -> CreateInputText {
    let style = if field.multiline {
        InputTextStyle::Paragraph
    } else {
        InputTextStyle::Short
    };
    let input = CreateInputText::new(style, field.label, field.name)
        .required(field.required)
        .max_length(field.max_chars);
    if field.value.is_empty() {
        input
    } else {
        input.value(field.value)
    }
}
