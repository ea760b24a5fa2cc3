//! Where cards are worked on: a git worktree and branch each, a plain folder, or a scratch folder.
//!
//! Nothing is merged or pushed.

mod folders;
mod git;
mod source;
mod worktree;

pub(crate) use folders::{Folder, Place, Workspaces, scratch};
pub(crate) use worktree::Changes;
