//! What tests and benchmarks share: a scratch installation, and fakes for the far end of each wire.

pub mod agent;
pub mod browser;
pub mod chat;
pub mod discord;
pub mod docs;
pub mod driver;
pub mod elsewhere;
pub mod gateway;
pub mod git;
pub mod install;
pub mod model;
pub mod openclaw;
pub mod process;
pub mod registry;
pub mod scene;
pub mod slack;
pub mod team;
pub mod telegram;
