//! Where cards are worked on, and how their work reaches the base: worktrees, branches, commits, diffs and merges.

mod base;
mod branch;
mod checkup;
mod copying;
mod diff;
mod error;
mod folder;
mod freeze;
mod git;
mod git_view;
mod index;
mod landing;
mod locks;
mod merging;
mod names;
mod preparing;
mod pull_request;
mod repository;
mod rules;
mod screening;
mod source;
mod staging;
mod submodules;
mod tidying;
mod workspaces;
mod worktree;

pub(crate) use error::ProjectError;
pub(crate) use folder::{Folder, scratch};
pub(crate) use freeze::Committed;
pub(crate) use landing::{Candidate, Proposal, Route};
pub(crate) use merging::Signature;
pub(crate) use preparing::{Earlier, Place};
pub(crate) use rules::Rules;
pub(crate) use screening::{LeftOut, Screen};
pub(crate) use tidying::Cards;
pub(crate) use workspaces::Workspaces;
