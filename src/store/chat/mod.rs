//! What chat keeps: bindings, access, followers, and the messages that it has posted or still owes.

mod access;
mod bindings;
mod followers;
mod live_boards;
mod memory;
mod notices;
mod places;
mod threads;

pub(crate) use access::{BoardGrant, PAIRING_MINUTES};
pub(crate) use followers::MOST_FOLLOWERS;
pub(crate) use live_boards::LiveBoard;
pub(crate) use memory::Remembered;
pub(crate) use notices::{Backlog, DueNotice, Lane};
pub(crate) use places::{Destination, Posted};
