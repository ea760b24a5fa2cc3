//! The outbox's timing, on a real file, a platform in memory and a clock that the test moves.

mod live_board;
mod notices;
mod platform;
mod rig;
