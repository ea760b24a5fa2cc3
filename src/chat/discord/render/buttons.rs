//! Buttons, in rows.

use serenity::all::{ActionRowComponent, ButtonKind, CreateActionRow, CreateButton, Message};

use super::limits::{MAX_BUTTON_LABEL, MAX_BUTTONS_IN_ROW, MAX_ROWS};
use crate::chat::layout::clip;
use crate::present::{Button, ButtonStyle};

pub(super) fn rows(buttons: impl Iterator<Item = CreateButton>) -> Vec<CreateActionRow> {
    let buttons: Vec<_> = buttons.take(MAX_ROWS * MAX_BUTTONS_IN_ROW).collect();
    buttons
        .chunks(MAX_BUTTONS_IN_ROW)
        .map(|row| CreateActionRow::Buttons(row.to_vec()))
        .collect()
}

pub(super) fn button(button: &Button) -> CreateButton {
    let style = match button.style {
        ButtonStyle::Primary => serenity::all::ButtonStyle::Primary,
        ButtonStyle::Secondary => serenity::all::ButtonStyle::Secondary,
        ButtonStyle::Success => serenity::all::ButtonStyle::Success,
        ButtonStyle::Danger => serenity::all::ButtonStyle::Danger,
    };
    CreateButton::new(&button.id)
        .label(clip(&button.label, MAX_BUTTON_LABEL))
        .style(style)
}

/// The buttons that `message` shows, each with its id.
pub(crate) fn shown_buttons(message: &Message) -> impl Iterator<Item = (String, CreateButton)> {
    message
        .components
        .iter()
        .flat_map(|row| &row.components)
        .filter_map(|component| match component {
            ActionRowComponent::Button(button) => match &button.data {
                ButtonKind::NonLink { custom_id, .. } => Some((custom_id.clone(), button.clone().into())),
                _ => None,
            },
            _ => None,
        })
}
