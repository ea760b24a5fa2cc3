//! Buttons. Each id holds all that its press needs, so that it works after a restart.
//!
//! An id proves nothing: every press passes the gate as the command that it stands for.

mod action;
mod offers;
mod typed;

pub(super) use action::{Action, CardAction, CardRef, FiltersRef, Shown};
pub use offers::{card_buttons, permission_buttons};
pub(super) use offers::{page_buttons, start_buttons, whole_card_button};
pub(super) use typed::spell_out;
pub use typed::{Typed, typed_form};
