//! Turns an admitted request into a [`Command`](super::command::Command): checks its values and finds what it names.

mod names;
mod presses;
mod verbs;

pub use names::find_card;
pub(super) use names::{Resolver, parsed};
pub(super) use presses::Resolved;
