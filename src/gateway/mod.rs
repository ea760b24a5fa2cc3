//! The board over HTTP: OpenClaw's WebSocket RPC, the MCP tools and monitoring, on one guarded port.
//!
//! `operations` binds each board operation to JSON once. `rpc` and `mcp` are tables of names for those bindings.

mod connections;
mod guards;
mod limits;
mod listener;
mod local;
mod mcp;
mod monitoring;
mod operations;
mod recent;
pub mod reference;
mod rpc;
mod server;
mod settings;
mod shared;

pub(crate) use connections::Peer;
pub(crate) use guards::Refusal;
pub(crate) use local::LocalServer;
pub(crate) use mcp::serve_stdio;
pub(crate) use operations::report_json;
pub use server::Server;
pub(crate) use settings::Settings;
pub use shared::Services;
pub(crate) use shared::Shared;

pub(crate) use recent::Recent;

pub(crate) use server::PAGE_PATH;
