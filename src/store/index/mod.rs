//! Lists, searches and lookups, each at a cost that does not grow with the board.

mod arrivals;
mod filter;
mod findings;
mod lists;
mod lookups;
mod pages;
mod queue;
mod revisions;
mod search;

pub(crate) use arrivals::{ARRIVALS_COUNTED, Arrivals};
pub use filter::{Assignee, Filter, Tag};
pub(crate) use lists::EVERY_CARD;
pub(crate) use pages::Page;
pub use pages::{Cursor, Order, Total};
pub(crate) use queue::Line;
pub(crate) use revisions::Revision;
