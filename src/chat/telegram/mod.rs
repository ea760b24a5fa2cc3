//! The Telegram bot, on long polling. It translates between Telegram and the platform-neutral commands.
//!
//! The few objects that we read are declared in `wire`. The crates that have all of Telegram's types lag behind it, or
//! bring a second TLS library.

mod api;
mod bot;
mod checkup;
mod connection;
mod outbound;
mod polling;
mod presses;
mod reading;
mod render;
mod typed;
mod wire;

pub(crate) use api::Settings;
pub(crate) use checkup::check;
pub(crate) use connection::run;
