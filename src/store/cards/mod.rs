//! Cards, boards and their history.

mod attachments;
mod boards;
mod claims;
mod dependencies;
mod entries;
mod events;
mod notifications;
mod rows;
mod streams;
mod views;

pub(crate) use dependencies::Relative;
pub(crate) use notifications::NotificationFilter;
pub(crate) use rows::{read_card, select_card};
