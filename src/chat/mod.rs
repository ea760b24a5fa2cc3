//! The places where people talk to the board, and what it says there unasked.
//!
//! Only `discord` and `terminal` know a platform. Another would be one more folder that hands what people do to
//! `commands` and implements `platform::Platform`.

mod audience;
pub mod discord;
mod herald;
mod jobs;
mod live_board;
mod notices;
mod platform;
mod progress;
mod requests;
pub mod terminal;

pub use herald::Herald;
