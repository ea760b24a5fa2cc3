//! What is particular to Discord. The conversations that every platform must hold are in `chat`.
//!
//! Tests use a threaded runtime so that the fake goes on answering while they wait for a CLI command.

mod access;
mod autocomplete;
mod channels;
mod commands;
mod connection;
mod messages;
mod notices;
mod odd_fields;
mod sending;
