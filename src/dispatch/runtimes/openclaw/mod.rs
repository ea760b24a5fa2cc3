//! Agents behind an OpenClaw Gateway: running cards on them, and following the sessions that cards are linked to.
//!
//! The Gateway may be on another machine, and either side may restart at any time. So events only make things prompt:
//! whatever matters is also asked for, after each wait and each reconnect.

mod advice;
mod device;
mod follow;
mod gateway;
mod records;
mod runtime;
mod sessions;
mod watch;

pub(crate) use gateway::Gateway;
pub(crate) use runtime::OpenclawRuntime;
pub(crate) use sessions::{LinkedSession, SessionSummary, Sessions};
