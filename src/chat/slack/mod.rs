//! The Slack bot, on Socket Mode. It translates between Slack and the platform-neutral commands.
//!
//! It uses no Slack crate. The one that speaks Socket Mode logs the socket's ticket, has no time-out on its handshake,
//! and lacks the fields that tell another organisation's people from ours.

mod api;
mod bot;
mod checkup;
mod connection;
mod directory;
mod interactions;
mod messages;
mod outbound;
mod reading;
mod render;
mod socket;
mod unfinished;
mod wire;

pub(crate) use api::Settings;
pub(crate) use checkup::check;
pub(crate) use connection::run;
