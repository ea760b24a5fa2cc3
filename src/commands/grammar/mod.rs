//! Turns typed text and native options into a verb with checked arguments. No I/O happens here.
//!
//! The grammar assumes a phone: dashes and quotes get replaced, letters get capitalised, and odd spaces get pasted.

mod arguments;
mod message;
mod misuse;
#[cfg(test)]
mod tests;
mod time;
mod tokens;

pub(super) use arguments::{Arguments, find_verb};
pub use message::addressed;
pub(super) use message::parse;
pub(super) use misuse::Misuse;
pub(super) use time::parse_time;
pub(super) use tokens::bare_word;
