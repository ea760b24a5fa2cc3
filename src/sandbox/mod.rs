//! Running a command where it can reach only what it should, and ending all that it started.
//!
//! A `Policy` says what the operator has opened, and a `Job` what to run and where. A `Launcher` takes both.

mod bubblewrap;
mod entry;
mod error;
mod files;
mod job;
mod launcher;
mod network;
mod policy;
mod process;
mod programs;
mod staging;
mod tree;

pub(crate) use bubblewrap::weaknesses;
pub(crate) use entry::enter_if_asked;
pub(crate) use files::HOME;
pub(crate) use job::{Job, Mount, Private, Site};
pub(crate) use launcher::Launcher;
pub(crate) use network::{Destination, HostRequests, HostRule, NobodyToAsk};
pub(crate) use policy::{Isolation, Limits, Policy};
pub(crate) use process::{Exit, Input, Process, end_leftovers};
pub(crate) use programs::{find_program, search_path};
