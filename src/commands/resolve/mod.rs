//! Turns an admitted request into a [`Command`](super::command::Command): checks its values and finds what it names.

mod capturing;
mod grants;
mod names;
mod presses;
mod verbs;

pub(crate) use names::{Resolver, find_card};
pub(crate) use presses::Resolved;
