//! The SQLite file: all SQL, the migrations, one writer and pooled readers.
//!
//! Other processes may write to the same file, so nothing is cached here and every check that depends on stored state
//! belongs in the transaction that acts on it. A transaction shows only what its [`Grant`](crate::auth::Grant) reaches.

mod attempts;
mod cards;
mod chat;
mod engine;
mod index;
mod transfer;

pub(crate) use attempts::DayUse;
pub use attempts::OpenAttempt;
pub(crate) use cards::{NotificationFilter, Relative};
pub(crate) use chat::{
    Backlog, BoardGrant, Destination, DueNotice, Lane, LiveBoard, MOST_FOLLOWERS, PAIRING_MINUTES, Posted, Remembered,
};
pub use engine::{Store, Tx, WriteTx};
pub(crate) use index::{ARRIVALS_COUNTED, Arrivals, Line, Page, Revision};
pub use index::{Assignee, Cursor, Filter, Order, Tag, Total};
pub(crate) use transfer::{
    AttemptOutput, BoundChannel, Fields, Follower, KeyValue, Layout, OpenClawFile, RecordSize, Relinked, TableItem,
    Usage,
};
pub use transfer::{BulkWriter, RecordLimit};
