//! Runs a local agent over the Agent Client Protocol: one process tree and one session per attempt.

mod command;
mod failure;
mod permission;
mod preset;
mod runtime;
mod session;
mod transport;
mod updates;

pub(crate) use runtime::{AcpRuntime, Host};
