//! All that the board says in chat without being asked: notices, workers' requests, progress and the live board.

mod audience;
mod jobs;
mod live_board;
mod notices;
mod progress;
mod requests;
mod service;
#[cfg(test)]
mod tests;

pub(crate) use notices::News;
pub(crate) use requests::request_notice;
pub(crate) use service::Outbox;
