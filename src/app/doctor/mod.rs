//! `workboard doctor`: tries what `serve` depends on, posts nothing, starts no work, and says how to fix what it finds.

mod boards;
mod bots;
mod checks;
mod connections;
mod file;
mod findings;

pub(crate) use checks::run;
