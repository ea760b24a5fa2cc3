//! The board over HTTP: OpenClaw's WebSocket RPC, the MCP tools, the web page and monitoring, on one guarded port.
//!
//! `operations` binds each board operation to JSON once. `rpc` and `mcp` are tables of names for those bindings.

mod guards;
mod limits;
mod listener;
mod local;
mod mcp;
mod monitoring;
mod operations;
pub mod reference;
mod rpc;
mod seats;
mod server;
mod settings;
mod shared;
mod web;

pub use local::LocalServer;
pub use mcp::serve_stdio;
pub use server::{Server, StartError};
pub use settings::Settings;
pub use shared::Services;
pub use web::sign_in_link;
