//! Loads the config, wires the parts together, owns every task, and shuts down.

mod authors;
mod chat;
mod config;
mod doctor;
mod entry;
mod logging;
mod pair;
mod parts;
mod serve;
mod tasks;
mod workers;

pub use config::Config;
pub use entry::main;
pub use parts::Parts;
