//! Where cards are worked on: a git worktree and branch each, a plain folder, or a scratch folder.
//!
//! Names follow from the card's id, so nothing about a workspace has to be stored. Nothing is merged or pushed.

mod folders;
mod git;
mod source;
mod worktree;

pub(super) use folders::{Place, Workspaces, scratch};
pub(super) use worktree::Changes;
