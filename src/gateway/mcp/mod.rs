//! The agent tools, over HTTP and over standard input and output.

mod caller;
mod handler;
mod http;
mod stdio;
mod tool;
mod tools;

pub(crate) use http::{PATH, router};
pub(crate) use stdio::serve_stdio;
pub(crate) use tool::KeySource;
pub(crate) use tools::TOOLS;
