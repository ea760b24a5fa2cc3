//! What a command answers, in a form that belongs to no platform.
//!
//! Markup exists only as structure. Every string in a reply is literal text, whoever wrote it, and each
//! surface escapes all of it.

mod form;
mod line;
mod message;
mod plain;

pub use form::{Field, Form};
pub use line::{Line, Span};
pub use message::{Block, Button, ButtonStyle, File, Reply, Tone};
pub use plain::{printable, printable_line};
