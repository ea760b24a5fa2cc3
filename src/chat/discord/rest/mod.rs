//! The one path by which anything is sent to Discord's REST API, or to `api_base` in its place.
//!
//! serenity's own HTTP client is not used. With its limiter on, it ignores a base URL and keeps a bucket per
//! interaction for ever; with it off, a 429 loses its `retry_after`. Either way it has no time-out.

mod call;
mod client;
mod failure;
mod pacing;
mod route;

pub(crate) use call::Call;
pub(crate) use client::Rest;
pub(crate) use failure::{Failure, code};
pub(crate) use route::Route;
