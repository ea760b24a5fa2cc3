//! The folder beside the database that holds every card's workspace.
//!
//! `scratch/CARD` is a scratch folder. `PROJECT/CARD` is a worktree, and `PROJECT/.repository` links to its repository.

use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};
use tokio::sync::Mutex;
use uuid::Uuid;

use super::git::Git;
use super::source::{Checkout, Source};
use super::worktree::{Changes, Worktree};
use crate::dispatch::Outcome;
use crate::model::{Card, CardId};

const SCRATCH: &str = "scratch";
const REPOSITORY_LINK: &str = ".repository";

pub(crate) struct Workspaces {
    root: PathBuf,
    /// The folders of finished cards that could not be removed, so that none is examined twice. Whoever holds the
    /// lock may add or remove a folder.
    kept: Mutex<HashSet<PathBuf>>,
}

/// A workspace that is ready for a worker.
pub(crate) struct Place {
    pub folder: Folder,
    /// The worktree, and the commit that its changes are counted from.
    worktree: Option<(Worktree, String)>,
}

impl Place {
    pub fn branch(&self) -> Option<&str> {
        self.worktree.as_ref().map(|(worktree, _)| worktree.branch.as_str())
    }

    /// Commits what the worker left, if this is a worktree.
    pub async fn commit(&self, author: &str, message: &str) -> Result<Option<Changes>, String> {
        match &self.worktree {
            Some((worktree, start)) => worktree.commit(author, message, start).await.map(Some),
            None => Ok(None),
        }
    }
}

impl Workspaces {
    pub fn at(root: PathBuf) -> Self {
        Self {
            root,
            kept: Mutex::default(),
        }
    }

    /// Makes or reuses the card's workspace. A new branch starts from that of the first of `parents` that has one.
    pub async fn prepare(&self, card: &Card, parents: &[CardId], workspace: Option<&Path>) -> Result<Place, Outcome> {
        let source = Source::of(card, workspace).await?;
        let mut kept = self.kept.lock().await;
        let place = match source {
            Source::Scratch => scratch(&self.root.join(SCRATCH).join(folder_name(&card.id)))
                .map(|folder| Place { folder, worktree: None })
                .map_err(|error| error.to_string()),
            Source::Folder(path) => Ok(Place {
                folder: whole(path),
                worktree: None,
            }),
            Source::Checkout(checkout) => self.worktree(&card.id, parents, checkout).await,
        };
        let place = place.map_err(|cause| Outcome::Failed(format!("Its workspace could not be prepared: {cause}")))?;
        kept.remove(&place.folder.root);
        Ok(place)
    }

    async fn worktree(&self, card: &CardId, parents: &[CardId], checkout: Checkout) -> Result<Place, String> {
        let Checkout {
            repository,
            subfolder,
            mut start,
        } = checkout;
        let git = Git::around(&repository);
        for parent in parents {
            // A parent that was merged meanwhile has nothing that the checkout lacks.
            if let Some(tip) = git.commit(&format!("refs/heads/{}", branch_name(parent))).await
                && git.bytes(&["merge-base", "--is-ancestor", &tip, &start]).await.is_err()
            {
                start = tip;
                break;
            }
        }
        let project = self.project(&repository).map_err(|error| error.to_string())?;
        let worktree = Worktree {
            path: project.join(folder_name(card)),
            branch: branch_name(card),
            repository,
        };
        worktree.ensure(&start).await?;

        let root = worktree.path.clone();
        // An earlier attempt may have put a link where the subfolder was.
        let cwd = root
            .join(subfolder)
            .canonicalize()
            .ok()
            .filter(|cwd| cwd.starts_with(&root));
        let cwd = cwd.ok_or("the card's branch no longer has the folder to work in")?;
        let folder = Folder {
            cwd,
            git_paths: vec![worktree.repository.clone(), root.join(".git")],
            root,
        };
        Ok(Place {
            folder,
            worktree: Some((worktree, start)),
        })
    }

    fn project(&self, repository: &Path) -> io::Result<PathBuf> {
        let hash = digest(&SHA256, repository.as_os_str().as_bytes());
        let project = self.root.join(hex::encode(&hash.as_ref()[..6]));
        DirBuilder::new().recursive(true).mode(0o700).create(&project)?;
        if !project.join(REPOSITORY_LINK).is_symlink() {
            symlink(repository, project.join(REPOSITORY_LINK))?;
        }
        project.canonicalize()
    }

    /// Removes the workspaces of finished cards, where nothing would be lost.
    pub async fn tidy(&self, is_finished: impl Fn(&CardId) -> bool) {
        let list = |folder: &Path| {
            fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
        };
        let folders: Vec<_> = list(&self.root).flat_map(|project| list(&project)).collect();
        let mut removed = 0;
        for path in folders {
            let mut kept = self.kept.lock().await;
            let Some(card) = card_of(&path).filter(|card| !kept.contains(&path) && is_finished(card)) else {
                continue;
            };
            match fs::read_link(path.with_file_name(REPOSITORY_LINK)) {
                Ok(repository) => {
                    let worktree = Worktree {
                        path: path.clone(),
                        branch: branch_name(&card),
                        repository,
                    };
                    if let Err(cause) = worktree.remove_if_saved().await {
                        tracing::warn!(worktree = %path.display(), "kept a finished card's worktree: {cause}");
                    }
                }
                // This fails, as it should, as soon as it meets something that `scratch` did not make.
                Err(_) => drop(remove_if_unused(&path)),
            }
            if path.exists() {
                kept.insert(path);
            } else {
                removed += 1;
            }
        }
        if removed > 0 {
            tracing::info!(removed, "tidied workspaces");
        }
    }
}

/// Makes `path` an empty git repository, unless it is one. Agents look upwards for a repository's top and take all
/// below it for their project.
pub(crate) fn scratch(path: &Path) -> io::Result<Folder> {
    let git = path.join(".git");
    if fs::symlink_metadata(&git).is_err() {
        for folder in ["objects", "refs"] {
            DirBuilder::new().recursive(true).mode(0o700).create(git.join(folder))?;
        }
        fs::write(git.join("HEAD"), "ref: refs/heads/main\n")?;
    }
    Ok(whole(path.canonicalize()?))
}

fn remove_if_unused(scratch: &Path) -> io::Result<()> {
    if fs::read_dir(scratch)?.count() == 1 {
        fs::remove_dir(scratch.join(".git/objects"))?;
        fs::remove_dir_all(scratch)?;
    }
    Ok(())
}

fn whole(path: PathBuf) -> Folder {
    // A link there is a worker's doing, and would bring its target into the sandbox.
    let git_paths = Some(path.join(".git"))
        .into_iter()
        .filter(|git| !git.is_symlink())
        .collect();
    Folder {
        cwd: path.clone(),
        root: path,
        git_paths,
    }
}

/// An imported card's id can be any text, so all but a UUID is spelled in hex.
fn folder_name(card: &CardId) -> String {
    if is_uuid(card.as_str()) {
        card.to_string()
    } else {
        format!("x{}", hex::encode(card.as_str()))
    }
}

fn card_of(folder: &Path) -> Option<CardId> {
    match folder.file_name()?.to_str()? {
        name if is_uuid(name) => name.parse().ok(),
        name => String::from_utf8(hex::decode(name.strip_prefix('x')?).ok()?)
            .ok()?
            .parse()
            .ok(),
    }
}

fn branch_name(card: &CardId) -> String {
    // Twelve hex digits are short enough to read, and do not collide among the cards of one repository.
    match card.as_str() {
        id if is_uuid(id) => format!("workboard/{}", &id[..13]),
        _ => format!("workboard/{}", folder_name(card)),
    }
}

fn is_uuid(text: &str) -> bool {
    text.len() == 36 && Uuid::try_parse(text).is_ok()
}

/// Where a worker works.
#[derive(Clone, Debug)]
pub struct Folder {
    /// Its working directory.
    pub cwd: PathBuf,
    /// What it may change: `cwd`, or the worktree that holds it.
    pub root: PathBuf,
    /// Git's own files, which it may read and must not change.
    pub git_paths: Vec<PathBuf>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_card_id_can_name_a_path() {
        for id in ["../../etc", "-rf", "請求書", CardId::random().as_str()] {
            let card: CardId = id.parse().unwrap();
            let name = folder_name(&card);
            assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') && !name.starts_with('-'));
            assert_eq!(card_of(Path::new(&name)), Some(card));
        }
    }
}
