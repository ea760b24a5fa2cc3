//! What chat keeps: bindings, followers, and the messages that it has posted or still owes.

mod bindings;
mod followers;
mod live_boards;
mod notices;
mod places;
mod saved_filters;
mod threads;

pub(crate) use followers::MOST_FOLLOWERS;
pub(crate) use live_boards::LiveBoard;
pub(crate) use notices::{Backlog, DueNotice};
pub(crate) use places::{Destination, Posted};
