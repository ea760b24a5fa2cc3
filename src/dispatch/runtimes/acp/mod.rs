//! Runs a local agent over the Agent Client Protocol: one process tree for each attempt, and one session for a card.

mod checkup;
mod earlier_cost;
mod end;
mod failure;
mod hosts;
mod job;
mod opening;
mod permission;
mod preset;
mod runtime;
mod session;
mod sign_in;
mod state;
mod steering;
mod transport;
mod updates;

pub(crate) use hosts::Hosts;
pub(crate) use runtime::{AcpRuntime, Host};
