//! OpenClaw's Gateway protocol: the frames that our server and our clients share, and the one client.

mod address;
mod client;
mod frames;
mod handshake;

pub use address::check_url;
pub use client::{Client, ClientError, Events, Opening, Responses};
pub use frames::{Event, Failure, Frame, Request, Response};
pub use handshake::{CHALLENGE, CONNECT, Challenge, ClientInfo, Connect, Credentials, Device, Hello, PROTOCOL};
