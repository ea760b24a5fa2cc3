//! Runs a local agent over the Agent Client Protocol: one process tree and one session per attempt.

mod checkup;
mod failure;
mod hosts;
mod job;
mod permission;
mod preset;
mod runtime;
mod session;
mod sign_in;
mod state;
mod transport;
mod updates;

pub(crate) use hosts::Hosts;
pub(crate) use runtime::{AcpRuntime, Host};
