//! A kanban board of AI-agent work that lives in chat.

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
pub mod protocol;
pub mod store;
pub mod transfer;

#[cfg(test)]
#[path = "../tests/all/fuzz.rs"]
mod fuzz;
