//! What a person does to a card, each once for every surface: who may, when they may, and what they say they saw.
//!
//! What needs no rule beyond the board's own, such as a comment or a move, is one call to `board` from any surface.

mod allowing;
mod approving;
mod editing;
mod offers;
mod reading;
mod running;
mod service;

pub(crate) use editing::edit;
pub(crate) use offers::{Action, offered};
pub(crate) use reading::Transcript;
pub use service::Actions;
