//! What a card's work starts from, given the agent's `workspace` and whatever the card asks for.

use std::path::{Path, PathBuf};

use super::error::{ProjectError, Result};
use super::git::Git;
use crate::model::{Card, WorkspaceKind};

pub(super) enum Source {
    Scratch,
    /// A folder to work in directly.
    Folder(PathBuf),
    Checkout(Checkout),
}

pub(super) struct Checkout {
    /// The repository's shared git folder.
    pub repository: PathBuf,
    /// The folder's place in the work tree; empty at its top.
    pub subfolder: PathBuf,
    /// The commit that a card's branch starts from, unless a parent's branch says otherwise.
    pub start: String,
}

impl Source {
    pub async fn of(card: &Card, workspace: Option<&Path>) -> Result<Self> {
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

        let base = asked.and_then(|asked| asked.source_branch.as_deref().or(asked.branch.as_deref()));
        let checkout = match checkout(&folder, base).await {
            Ok(Some(checkout)) => checkout,
            Ok(None) if kind.is_none() => return Ok(Self::Folder(folder)),
            Ok(None) => return Err(ProjectError::NotACheckout),
            Err(error) if named.is_none() && base.is_none() => return Err(of_workspace(error)),
            Err(error) => return Err(error),
        };
        // A `.git` file that a worker left in the workspace could name any repository on the host.
        if let (true, Some(_), Some(own)) = (confined, named, &own)
            && !checkout.repository.starts_with(own)
            && Git::around(own).path("--git-common-dir").await.ok().as_ref() != Some(&checkout.repository)
        {
            return Err(ProjectError::Outside);
        }
        Ok(Self::Checkout(checkout))
    }
}

fn of_workspace(error: ProjectError) -> ProjectError {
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

async fn checkout(folder: &Path, base: Option<&str>) -> Result<Option<Checkout>> {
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
    let repository = git.path("--git-common-dir").await?;
    let start = git.commit(base.unwrap_or("HEAD")).await?.ok_or_else(|| match base {
        Some(base) => ProjectError::NoSuchBranch(base.into()),
        None => ProjectError::NoCommit(top.into()),
    })?;
    Ok(Some(Checkout {
        repository,
        subfolder: folder.strip_prefix(top).unwrap_or(folder).into(),
        start,
    }))
}
