//! What can go wrong with a card's folder or branch.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = ProjectError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum GitError {
    #[error("git did not start: {0}")]
    NotStarted(io::Error),
    #[error("git {command} took too long")]
    TimedOut { command: String },
    /// `code` is absent if a signal ended it.
    #[error("git {command} failed: {said}")]
    Failed {
        command: String,
        code: Option<i32>,
        said: String,
    },
    #[error("git's config names a filter that is not UTF-8")]
    OddFilter,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProjectError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// No card can use the configured workspace until the operator mends it.
    #[error("{0} Correct `workspace` in the config.")]
    Workspace(Box<ProjectError>),
    #[error("There is no folder at {}.", .0.display())]
    NoFolder(PathBuf),
    #[error("The card's path is not a folder inside the agent's workspace. Only an admin can name another.")]
    Outside,
    #[error("The card asks for a worktree, but the agent has no `workspace`.")]
    NoWorkspace,
    #[error("The card asks for a worktree, but its folder is not in a git checkout.")]
    NotACheckout,
    #[error("The checkout has no branch named {0}.")]
    NoSuchBranch(String),
    #[error("The checkout at {} has no commit yet. Make a first one.", .0.display())]
    NoCommit(PathBuf),
    #[error("The card's branch no longer has the folder to work in.")]
    NoSubfolder,
    #[error("Its worktree was deleted, with whatever the worker had written.")]
    WorktreeDeleted,
    #[error("The branch {branch} has new commits that clash with uncommitted changes in {}: {cause}", worktree.display())]
    Diverged {
        branch: String,
        worktree: PathBuf,
        cause: GitError,
    },
}

/// For `map_err`: names the file that an error is about.
pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> ProjectError {
    move |cause| ProjectError::File {
        path: path.into(),
        cause,
    }
}
