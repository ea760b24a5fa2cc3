//! Making a spare worktree as good as new at another commit, without writing all its files again.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::error::{Result, at};
use super::git::entries;
use super::index::as_path;
use super::racy::{Stamp, stamp_of};
use super::worktree::Worktree;

/// What a worktree was checked out from, and when that ended.
pub(super) struct Origin {
    pub commit: String,
    /// `None` if `setup` has used git there. It may have left settings, or flags in the index.
    pub at: Option<Stamp>,
}

impl Worktree {
    /// Makes `bin`, for what is taken out of this worktree, and moves the home there.
    /// Deleting all that `setup` left could take longer than a checkout.
    pub(super) fn open_bin(&self, bin: &Self) -> Result<()> {
        fs::write(bin.unfinished_mark(), "").map_err(at(&bin.path))?;
        fs::create_dir(&bin.path).map_err(at(&bin.path))?;
        self.move_home(&bin.home())
    }

    /// Its `HEAD` must already be `start`.
    pub(super) async fn reset(&self, origin: &Origin, start: &str, bin: &Self) -> Result<()> {
        // `setup` may have left something that cannot be moved by itself, such as a read-only folder.
        if !self.move_files(origin, &bin.path).await.unwrap_or(false) {
            fs::set_permissions(&self.path, Permissions::from_mode(0o700))
                .and_then(|()| fs::rename(&self.path, bin.path.join("all")))
                .map_err(at(&self.path))?;
            self.create(start).await?;
        }
        Ok(())
    }

    /// Returns false where writing only the changed files would not give what a new checkout does.
    async fn move_files(&self, Origin { commit, at: since }: &Origin, bin: &Path) -> Result<bool> {
        let git = self.git().await?;
        let attributes = ":(glob)**/.gitattributes";
        let compare = ["diff-tree", "-r", "--quiet", commit, "HEAD", "--", attributes];
        let list = ["ls-tree", "-r", "-z", "--name-only", commit];
        let (same_attributes, names) = tokio::try_join!(git.ask(&compare), git.bytes(&list))?;
        // Attributes decide how every file is written, and submodules have checkouts of their own.
        let can_keep_files = same_attributes.is_some() && entries(&names).all(|name| name != b".gitmodules");
        let Some(since) = since.filter(|_| can_keep_files) else {
            return Ok(false);
        };
        let (root, folder_mode) = (self.path.clone(), bin.metadata().map_err(at(bin))?.mode());
        let found = tokio::task::spawn_blocking(move || strays(&root, &names, since, folder_mode)).await;
        let strays = found.map_err(io::Error::from).flatten().map_err(at(&self.path))?;
        if strays
            .iter()
            .any(|it| *it == self.path || *it == self.path.join(".git"))
        {
            return Ok(false);
        }
        for (number, stray) in strays.iter().enumerate() {
            fs::rename(stray, bin.join(number.to_string())).map_err(at(stray))?;
        }
        let moved = git.run(&["read-tree", "--reset", "-u", "HEAD"], &[]).await?;
        Ok(moved.warnings.is_empty())
    }
}

/// All under `root` that is not as the checkout of `names` left it.
/// Git cannot say: it overlooks sockets, most changes of mode, and a `.git` in a tracked folder.
fn strays(root: &Path, names: &[u8], since: Stamp, folder_mode: u32) -> io::Result<Vec<PathBuf>> {
    let files: HashSet<&Path> = entries(names).map(as_path).chain([Path::new(".git")]).collect();
    let folders: HashSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let (mut strays, mut unvisited) = (Vec::new(), vec![(PathBuf::new(), root.metadata()?)]);
    while let Some((name, found)) = unvisited.pop() {
        if found.mode() == folder_mode && folders.contains(&*name) {
            for entry in root.join(&name).read_dir()? {
                let entry = entry?;
                unvisited.push((name.join(entry.file_name()), entry.metadata()?));
            }
        } else if found.is_dir() || !files.contains(&*name) || stamp_of(&found) >= since {
            strays.push(root.join(name));
        }
    }
    Ok(strays)
}
