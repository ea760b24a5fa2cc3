//! Notices: a message when a card finishes, needs review, blocks, fails or goes stale.
//!
//! `queue` follows the event log and records, with its cursor, which destination is owed which event. Then
//! `delivery` posts each destination's notices in order, so that trouble in one channel holds up no other.

mod announcements;
mod delivery;
mod files;
mod news;
mod plan;
mod queue;
mod wording;

pub(crate) use news::News;
