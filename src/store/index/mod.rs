//! Lists, searches and lookups, each at a cost that does not grow with the board.

mod lists;
mod lookups;
mod pages;
mod revisions;
mod search;

pub(crate) use lists::EVERY_CARD;
pub use lists::{Assignee, Tag};
pub(crate) use pages::Page;
pub use pages::{Cursor, Filter, Order, Total};
pub(crate) use revisions::Revision;
