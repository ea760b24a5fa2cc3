//! What the config says about the repository that a card is worked on in.

use std::path::PathBuf;

use crate::model::Land;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    pub workspace: Option<PathBuf>,
    /// The branch that cards start from and land on, if it is not the usual one.
    pub base: Option<String>,
    /// Ignored files and folders that each worktree gets, relative to `workspace`.
    pub copy: Vec<PathBuf>,
    pub land: Option<Land>,
    /// A larger file is not committed, unless Git LFS takes it.
    pub largest_file: u64,
}
