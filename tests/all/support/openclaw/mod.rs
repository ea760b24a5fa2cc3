//! An OpenClaw Gateway on loopback, as version 2026.9.6 was seen to behave. Its runs do only what they are told to.

mod control;
mod handshake;
mod server;
mod state;

pub use control::{Ending, Openclaw, Run};
pub use state::State;
