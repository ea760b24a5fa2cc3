//! Lists, searches and lookups, each at a cost that does not grow with the board.

mod filter;
mod lists;
mod lookups;
mod pages;
mod revisions;
mod search;

pub use filter::{Assignee, Filter, Tag};
pub(crate) use lists::EVERY_CARD;
pub(crate) use pages::Page;
pub use pages::{Cursor, Order, Total};
pub(crate) use revisions::Revision;
