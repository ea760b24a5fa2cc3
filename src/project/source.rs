//! What a card's work starts from, given the configured `workspace` and whatever the card asks for.

use std::path::{Path, PathBuf};

use super::error::{ProjectError, Result};
use super::git::Git;
use super::rules::Rules;
use crate::model::{Card, WorkspaceKind};

pub(super) enum Source {
    Scratch,
    /// A folder to work in directly.
    Folder(PathBuf),
    Checkout(Checkout),
}

pub(super) struct Checkout {
    /// The repository's shared git folder.
    pub git_folder: PathBuf,
    /// The folder's place in the work tree; empty at its top.
    pub subfolder: PathBuf,
    /// The top of the configured workspace's work tree, if that is in the same repository.
    pub operators: Option<PathBuf>,
    /// The branch or commit that the card asks to start from.
    pub start: Option<String>,
}

impl Source {
    pub(super) async fn of(card: &Card, workspace: Option<&Path>) -> Result<Self> {
        let asked = card.metadata.automation.workspace.as_ref();
        let kind = asked.map(|asked| asked.kind);
        if kind == Some(WorkspaceKind::Scratch) {
            return Ok(Self::Scratch);
        }
        let own = workspace.map(existing).transpose().map_err(of_workspace)?;
        let confined = !card
            .metadata
            .automation
            .workspace_access
            .is_some_and(|access| access.unrestricted);
        let named = asked
            .and_then(|asked| asked.source_path.as_deref().or(asked.path.as_deref()))
            .map(Path::new);
        let folder = match (named, &own) {
            (Some(named), _) if confined => inside(named, own.as_deref()).ok_or(ProjectError::Outside)?,
            (Some(named), own) => existing(&own.clone().unwrap_or_default().join(named))?,
            (None, Some(own)) => own.clone(),
            (None, None) if kind.is_none() => return Ok(Self::Scratch),
            (None, None) => return Err(ProjectError::NoWorkspace),
        };
        if kind == Some(WorkspaceKind::Dir) {
            return Ok(Self::Folder(folder));
        }

        let mut checkout = match Checkout::around(&folder).await {
            Ok(Some(checkout)) => checkout,
            Ok(None) if kind.is_none() => return Ok(Self::Folder(folder)),
            Ok(None) => return Err(ProjectError::NotACheckout),
            Err(error) if named.is_none() => return Err(of_workspace(error)),
            Err(error) => return Err(error),
        };
        if named.is_some() {
            let configured = match &own {
                Some(own) => Checkout::around(own).await.ok().flatten(),
                None => None,
            };
            checkout.operators = configured
                .filter(|own| own.git_folder == checkout.git_folder)
                .and_then(|own| own.operators);
            // A `.git` file that a worker left in the workspace could name any repository on the host.
            let is_inside = own.is_some_and(|own| checkout.git_folder.starts_with(own));
            if confined && checkout.operators.is_none() && !is_inside {
                return Err(ProjectError::Outside);
            }
        }
        checkout.start = asked
            .and_then(|asked| asked.source_branch.as_deref().or(asked.branch.as_deref()))
            .map(str::to_owned);
        Ok(Self::Checkout(checkout))
    }
}

pub(super) fn of_workspace(error: ProjectError) -> ProjectError {
    ProjectError::Workspace(Box::new(error))
}

fn existing(path: &Path) -> Result<PathBuf> {
    let real = path
        .canonicalize()
        .ok()
        .filter(|real| path.is_absolute() && real.is_dir());
    real.ok_or_else(|| ProjectError::NoFolder(path.into()))
}

/// `named` with links resolved, if it lies in `own`. A refusal must not tell whether a path outside exists.
fn inside(named: &Path, own: Option<&Path>) -> Option<PathBuf> {
    let own = own?;
    let is_allowed = |rest: &Path| rest.iter().all(|part| part != ".git");
    existing(&own.join(named))
        .ok()
        .filter(|real| real.strip_prefix(own).is_ok_and(is_allowed))
}

impl Checkout {
    /// `None` if there is no `workspace`, or it is a plain folder.
    pub(super) async fn configured(rules: &Rules) -> Result<Option<Self>> {
        match &rules.workspace {
            Some(workspace) => Self::around(&existing(workspace)?).await,
            None => Ok(None),
        }
    }

    /// Takes `folder` for the configured workspace. `None` if it is a plain folder.
    async fn around(folder: &Path) -> Result<Option<Self>> {
        let is_bare = folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir();
        // Sandboxes, ours and Codex's, leave an empty `.git` in a plain folder.
        let is_top = |folder: &&Path| folder.join(".git").is_file() || folder.join(".git/HEAD").exists();
        let Some(top) = is_bare.then_some(folder).or_else(|| folder.ancestors().find(is_top)) else {
            return Ok(None);
        };
        let git = Git::around(folder);
        // A folder that some repository merely surrounds, as one of dotfiles surrounds a home folder, is a plain one.
        if top != folder && git.bytes(&["cat-file", "-e", "HEAD:./"]).await.is_err() {
            return Ok(None);
        }
        Ok(Some(Self {
            git_folder: git.path("--git-common-dir").await?,
            subfolder: folder.strip_prefix(top).unwrap_or(folder).into(),
            operators: Some(top.into()),
            start: None,
        }))
    }
}
