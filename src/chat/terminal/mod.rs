//! A chat channel in the terminal, through the same grammar and gate as any other.

mod announcer;
mod conversation;
mod keyboard;
mod screen;

pub use announcer::Announcer;
pub use conversation::Terminal;
pub use screen::Screen;
