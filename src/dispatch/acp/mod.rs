//! Runs a local agent over the Agent Client Protocol: one process tree and one session per attempt.

mod command;
mod failure;
mod permission;
mod preset;
mod process;
mod runtime;
mod sandbox;
mod session;
mod transport;
mod tree;
mod updates;

pub(super) use runtime::{AcpRuntime, Host};
pub(super) use sandbox::Private;
