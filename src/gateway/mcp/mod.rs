//! The agent tools, over HTTP and over standard input and output.

mod caller;
mod handler;
mod http;
mod stdio;
mod tool;
mod tools;

pub(super) use http::{PATH, router};
pub use stdio::serve_stdio;
pub(super) use tool::Key;
pub(super) use tools::TOOLS;
