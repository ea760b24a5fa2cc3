//! Turns typed text and native options into a verb with checked arguments. No I/O happens here.
//!
//! The grammar assumes a phone: dashes and quotes get replaced, letters get capitalised, and odd spaces get pasted.

mod arguments;
mod list;
mod meaning;
mod message;
mod misuse;
#[cfg(test)]
mod tests;
mod time;
mod tokens;

pub(crate) use arguments::{Arguments, find_verb, parsed};
pub(crate) use list::{LONGEST_LIST, items};
pub(crate) use meaning::{Meaning, meaning, untitled};
pub(crate) use message::{addressed, verb_in};
pub(crate) use misuse::Misuse;
pub(crate) use time::{parse_every, parse_past, parse_time};
pub(crate) use tokens::bare_word;
