//! The Discord bot. It translates between Discord and the platform-neutral commands, and decides nothing.

mod addressed;
mod application;
mod bot;
mod channels;
mod checkup;
mod connection;
mod error;
mod exchange;
mod ids;
mod interactions;
mod lenient;
mod logins;
mod outbound;
mod permissions;
mod quoting;
mod registration;
mod render;
mod responder;
mod rest;
mod settings;
mod shard;
mod socket;
mod typed;

pub(crate) use checkup::check;
pub(crate) use connection::run;
pub(crate) use settings::Settings;
