//! The SQLite file: all SQL, the migrations, one writer and pooled readers.
//!
//! Other processes may write to the same file, so nothing is cached here and every check that depends on stored state
//! belongs in the transaction that acts on it. A transaction shows only what its [`Grant`](crate::auth::Grant) reaches.

mod annexes;
mod attachments;
mod backup;
mod bindings;
mod boards;
mod cards;
mod claims;
mod columns;
mod connection;
mod dependencies;
mod entries;
mod events;
mod everything;
mod failures;
mod followers;
mod handle;
mod health;
mod intake;
mod live_boards;
mod lookups;
mod migrations;
mod notices;
mod notifications;
mod openclaw;
mod pages;
mod places;
mod relinking;
mod revisions;
mod runs;
mod saved_filters;
mod search;
mod shelves;
mod threads;
mod tx;
mod views;
mod writer;

pub use annexes::{BoundChannel, Follower, RunOutput, Usage};
pub use bindings::Binding;
pub use connection::OpenError;
pub use dependencies::Relative;
pub use followers::MOST_FOLLOWERS;
pub use handle::Store;
pub use intake::Intake;
pub use live_boards::LiveBoard;
pub use notices::{Backlog, DueNotice};
pub use notifications::NotificationFilter;
pub use openclaw::{Fields, KeyValue, Layout, OpenClawFile, TableItem};
pub use pages::{Cursor, Filter, Order, Page, Total};
pub use places::{Destination, Posted};
pub use relinking::Relinked;
pub use revisions::Revision;
pub use runs::{DayUse, OpenRun};
pub use shelves::{Assignee, Tag};
pub use tx::{Tx, WriteTx};
