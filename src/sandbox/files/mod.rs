//! The files that a sandbox holds: an empty root, and in it only what is listed.
//!
//! The host's files keep their paths. The home is elsewhere, so that nothing is mounted inside it.

mod layout;
mod resolve;
mod system;
mod toolchains;
mod view;

pub(crate) use system::HOME;
pub(super) use system::OUR_PROGRAM;
pub(super) use view::{View, view};
