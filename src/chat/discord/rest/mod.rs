//! The one path by which anything is sent to Discord's REST API, or to `api_base` in its place.
//!
//! serenity names the routes and their rate-limit buckets, but its own HTTP client is never used. With its
//! limiter on, that client ignores a base URL and keeps a bucket per interaction for ever; with it off, a 429
//! loses its `retry_after`. Either way it has no time-out.

mod call;
mod client;
mod failure;
mod pacing;

pub(crate) use call::Call;
pub(crate) use client::Rest;
pub(crate) use failure::{Failure, code};
