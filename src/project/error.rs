//! What can go wrong with a card's folder or branch.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = ProjectError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum GitError {
    #[error("{program} did not start: {cause}")]
    NotStarted { program: &'static str, cause: io::Error },
    #[error("{command} took too long")]
    TimedOut { command: String },
    /// `code` is absent if a signal ended it.
    #[error("{command} failed: {said}")]
    Failed {
        command: String,
        code: Option<i32>,
        said: String,
    },
    #[error("git's config names a program in a setting that is not UTF-8")]
    OddSetting,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProjectError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// No card can use the configured workspace or base until the operator mends it.
    #[error("{0} Correct that, or the config.")]
    Workspace(Box<ProjectError>),
    #[error("There is no folder at {}.", .0.display())]
    NoFolder(PathBuf),
    #[error("The card's path is not a folder inside the configured workspace. Only an admin can name another.")]
    Outside,
    #[error("The card asks for a worktree, but neither its board nor its agent has a `workspace`.")]
    NoWorkspace,
    #[error("The card asks for a worktree, but its folder is not in a git checkout.")]
    NotACheckout,
    #[error("The checkout has no branch named {0}.")]
    NoSuchBranch(String),
    #[error("The checkout at {} has no commit yet. Make a first one.", .0.display())]
    NoCommit(PathBuf),
    #[error("The checkout has no branch to land on. Set the board's `base`.")]
    NoBase,
    #[error("{0} has no branch on a remote, which `land` needs.")]
    NoUpstream(String),
    #[error("{upstream} could not be fetched. {cause}")]
    NotFetched { upstream: String, cause: String },
    #[error(
        "The card was worked on in another repository than its board's, or that has moved. Request changes to run it there."
    )]
    OtherRepository,
    #[error(
        "{0} lacks the commit that the card's changes were counted from, so landing would add more than was approved. \
         Request changes, and the card's own changes are moved onto it."
    )]
    BaseLacksStart(String),
    #[error("The checkout at {} is in the way. {cause}", checkout.display())]
    CheckoutInTheWay { checkout: PathBuf, cause: GitError },
    #[error("Merging needs git 2.38 or later, and this is {0}.")]
    OldGit(String),
    #[error("The card's branch is checked out in {}. Switch that to another branch.", .0.display())]
    CheckedOutElsewhere(PathBuf),
    #[error(
        "{local} and {upstream} have diverged, so cards start from {upstream} and cannot land. Run git pull on {local}."
    )]
    BaseDiverged { local: String, upstream: String },
    #[error("The GitHub CLI, gh, is not installed on this host.")]
    NoGh,
    #[error("gh gave no address for the pull request: {0}")]
    NoAddress(String),
    #[error("The submodule {} could not be fetched: {cause}", path.display())]
    Submodule { path: PathBuf, cause: GitError },
    #[error("The card's branch no longer has the folder to work in.")]
    NoSubfolder,
    #[error("Its worktree was deleted, with whatever the worker had written.")]
    WorktreeDeleted,
    #[error("The card's branch has new commits that clash with uncommitted changes in {}: {cause}", worktree.display())]
    Diverged { worktree: PathBuf, cause: GitError },
}

/// For `map_err`: names the file that an error is about.
pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> ProjectError {
    move |cause| ProjectError::File {
        path: path.into(),
        cause,
    }
}
