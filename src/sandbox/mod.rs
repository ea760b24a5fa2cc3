//! Running a command where it can reach only what it should, and ending all that it started.

mod mounts;
mod process;
mod tree;

pub(crate) use mounts::{FIX, Private, STATE_FOLDER, Sandbox};
pub(crate) use process::{Exit, Process, end_leftovers};
