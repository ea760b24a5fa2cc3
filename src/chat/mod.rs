//! The places where people talk to the board, and what it says there unasked.
//!
//! Only `discord` and `terminal` know a platform. Another would be one more folder that hands what people do to
//! `commands` and implements `platform::Platform`.

pub(crate) mod discord;
mod outbox;
mod platform;
pub(crate) mod terminal;

pub(crate) use outbox::Outbox;
