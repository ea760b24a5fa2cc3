//! Running a command where it can reach only what it should, and ending all that it started.

mod mounts;
mod process;
mod tree;

pub(crate) use mounts::{FIX, Paths, Private, STATE_FOLDER, Sandbox, State, search_path};
pub(crate) use process::{Exit, Isolation, Process, end_leftovers};
