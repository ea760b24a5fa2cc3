//! What a command answers, in a form that belongs to no platform.
//!
//! Markup exists only as structure. Every string in a reply is literal text, whoever wrote it, and each
//! surface escapes all of it.

mod file;
mod form;
mod line;
mod markdown;
mod message;
mod plain;

pub(crate) use file::File;
pub(crate) use form::Field;
pub use form::Form;
pub(crate) use line::Line;
pub use line::Span;
pub(crate) use markdown::markdown;
pub use message::{About, Block, Reply, Tone};
pub(crate) use message::{Button, ButtonStyle};
pub(crate) use plain::{printable, printable_line, with_hidden_shown};
