//! The real binary under kills, full disks, wrong clocks and oversized input.
//!
//! These need Linux: user namespaces, `/proc` and util-linux.
#![cfg(target_os = "linux")]

pub(crate) mod audit;
mod clock;
mod disk;
mod file;
mod landing;
mod ledger;
mod limits;
mod other_chats;
mod site;
mod soak;
mod writers;
