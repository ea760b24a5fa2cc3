//! What a command answers, in a form that belongs to no platform.
//!
//! Markup exists only as structure. Every string in a reply is literal text, whoever wrote it, and each
//! surface escapes all of it.

mod form;
mod line;
mod message;
mod plain;

pub(crate) use form::Field;
pub use form::Form;
pub(crate) use line::Line;
pub use line::Span;
pub use message::{Block, Reply, Tone};
pub(crate) use message::{Button, ButtonStyle, File};
pub(crate) use plain::{printable, printable_line, with_hidden_shown};
