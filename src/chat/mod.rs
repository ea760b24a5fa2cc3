//! The places where people talk to the board, and what it says there unasked.
//!
//! A platform is one folder. It hands what people do to [`Chat`], and implements `platform::Platform` for the outbox.
//! Only `bots` names them all.

mod backlog;
mod bots;
mod budget;
mod checkup;
mod conversation;
pub(crate) mod discord;
mod http;
mod layout;
mod lookups;
mod memory;
mod outage;
mod outbox;
mod pairing;
mod platform;
mod private;
mod recent;
pub(crate) mod slack;
pub(crate) mod telegram;
pub(crate) mod terminal;
mod unfinished;

pub(crate) use bots::Bots;
pub(crate) use checkup::Checkup;
pub(crate) use conversation::Chat;
pub(crate) use outbox::Outbox;
