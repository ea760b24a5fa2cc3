//! A kanban board of AI-agent work that lives in chat.

pub mod actions;
pub mod app;
pub mod auth;
pub mod board;
pub mod chat;
pub mod cli;
pub mod commands;
pub mod dispatch;
pub mod gateway;
pub mod metrics;
pub mod model;
pub mod present;
pub mod project;
pub mod protocol;
mod retry;
pub mod sandbox;
pub mod store;
pub mod transfer;
pub mod web;
pub mod wire;

#[cfg(test)]
#[path = "../tests/all/fuzz.rs"]
mod fuzz;
#[cfg(test)]
mod test_clock;
