//! A Discord on loopback: REST v10 and the gateway, for one bot in one server.
//!
//! It follows Discord's documentation, refuses what Discord would refuse, and records each such refusal as a
//! broken rule, which fails the test when the fake is dropped. Users, roles and channels exist as soon as they are
//! named, and [`id_of`] gives their ids. `ada` owns the application.

mod faults;
mod gateway;
mod interactions;
mod messages;
mod person;
mod platform;
mod rest;
mod rules;
mod server;
mod wire;
mod world;

pub use super::chat::{Fault, id_of};
pub use faults::Operation;
pub use interactions::Answer;
pub use messages::Message;
pub use person::Person;
pub use server::Discord;
pub use world::{BOT, BOT_ROLE, TOKEN, dm_of, permission};
