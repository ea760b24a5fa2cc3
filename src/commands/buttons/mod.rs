//! Buttons. Each id holds all that its press needs, so that it works after a restart.
//!
//! An id proves nothing: every press passes the gate as the command that it stands for.

mod action;
mod offers;
mod subject;
mod typed;

pub(crate) use action::{ButtonAction, CardRef, ChangesPage, ChangesView};
pub use offers::permission_buttons;
pub(crate) use offers::{
    card_button, card_buttons, page_buttons, plain_button, primary_button, retry_all_button, start_buttons,
    whole_card_button, withdraw_button,
};
pub(crate) use typed::{Typed, spell_out, typed_form};
