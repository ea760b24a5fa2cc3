//! The places where people talk to the board.

pub mod terminal;
