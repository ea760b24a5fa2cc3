//! A kanban board of AI-agent work that lives in chat.

#![warn(unreachable_pub)]

pub mod actions;
pub mod app;
pub mod auth;
pub mod board;
mod chat;
mod cli;
pub mod commands;
pub mod dispatch;
pub mod gateway;
mod health;
mod metrics;
pub mod model;
pub mod present;
mod project;
pub mod protocol;
mod retry;
mod sandbox;
pub mod store;
pub mod transfer;
mod web;
mod wire;

#[cfg(test)]
#[path = "../tests/all/fuzz.rs"]
mod fuzz;
#[cfg(test)]
mod test_clock;
