//! The real binary, on real serenity, in conversation with a fake Discord.
//!
//! Tests use a threaded runtime so that the fake goes on answering while they wait for a CLI command.

mod access;
mod buttons;
mod commands;
mod connection;
mod elsewhere;
mod live_board;
mod matrix;
mod notices;
mod odd_fields;
mod requests;
mod sending;
mod workers;
