//! A Telegram on loopback: the Bot API with long polling, for one bot.
//!
//! It follows Telegram's documentation. Privacy mode is on, so in a group the bot gets only its commands and replies to
//! it, unless it may pin messages: that makes it an administrator.

mod api;
mod people;
mod rules;
mod world;

pub use world::{BOT_NAME, TOKEN, World, number_of};

pub type Telegram = super::chat::Fake<World>;
