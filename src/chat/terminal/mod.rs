//! A chat channel in the terminal, through the same grammar and gate as any other.

mod announcer;
mod conversation;
mod keyboard;
mod screen;

pub(crate) use announcer::Announcer;
pub(crate) use conversation::Terminal;
