//! The ways to run an agent: as a local process over ACP, or behind an OpenClaw Gateway.

mod acp;
mod openclaw;
mod reporter;
mod runtime;
mod transcript;

pub(crate) use acp::{AcpRuntime, Host, Hosts};
pub(crate) use openclaw::{Gateway, LinkedSession, OpenclawRuntime, SessionSummary, Sessions};
pub(crate) use reporter::{Accepted, Question, Reporter};
pub(crate) use runtime::{Image, Launch, Limit, Message, Outcome, Resume, RunName, Runtime};
