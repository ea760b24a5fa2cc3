//! Where cards are worked on: a git worktree and branch each, a plain folder, or a scratch folder.
//!
//! Nothing is merged or pushed.

mod error;
mod folder;
mod freeze;
mod git;
mod git_view;
mod index;
mod locks;
mod names;
mod source;
mod staging;
mod workspaces;
mod worktree;

pub(crate) use error::ProjectError;
pub(crate) use folder::{Folder, scratch};
pub(crate) use freeze::{Committed, Signature};
pub(crate) use staging::LeftOut;
pub(crate) use workspaces::{Earlier, Place, Workspaces};
