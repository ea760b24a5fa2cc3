//! OpenClaw's Gateway protocol over a WebSocket. A client is judged by its token and scopes alone.

pub(super) mod chat;
mod events;
mod failures;
mod handshake;
mod methods;
mod session;
mod socket;

pub(crate) use methods::METHODS;
pub(crate) use session::upgrade;
