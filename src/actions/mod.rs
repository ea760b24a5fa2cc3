//! What a person does to a card, each once for every surface: who may, when they may, and what they say they saw.
//!
//! What needs no rule beyond the board's own, such as a move, is one call to `board` from any surface.

mod allowing;
mod approving;
mod editing;
mod files;
mod naming;
mod offers;
mod reading;
mod running;
mod service;
mod talking;

pub use approving::Approved;
pub(crate) use editing::{ParentChange, edit};
pub use files::NewFile;
pub(crate) use files::fit;
pub(crate) use offers::{Action, offered};
pub(crate) use reading::Transcript;
pub use service::Actions;
pub use talking::{Effect, Said};
