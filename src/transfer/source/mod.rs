//! Finding what a path holds, and reading each kind of source.

mod files;
mod json;
mod key_values;
mod limited;
mod surrogates;
mod tables;

pub(crate) use files::{blame, find, read};
