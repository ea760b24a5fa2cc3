//! OpenClaw's Gateway protocol: the frames that our server and our clients share, and the one client.

mod address;
mod client;
mod frames;
mod handshake;

pub(crate) use address::check_url;
pub use client::{Client, ClientError, Events, Opening};
pub(crate) use frames::Event;
pub use frames::{Failure, Frame, Request, Response};
pub(crate) use handshake::{CHALLENGE, CONNECT, Challenge, Device, PROTOCOL};
pub use handshake::{Connect, Hello};
