//! The ignored files that a board copies from the operator's checkout into each worktree.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::error::Result;
use super::folder::without_links;
use super::git::{Git, entries};
use super::index::as_path;
use super::rules::Rules;
use super::worktree::Worktree;

impl Rules {
    /// The files at or below one entry of `copy`, relative to the workspace. No link is followed: one inside a folder
    /// counts as a file if it is relative, as those in `node_modules/.bin` are.
    pub(crate) fn files_to_copy(&self, entry: &Path) -> Vec<PathBuf> {
        let Some(workspace) = &self.workspace else {
            return Vec::new();
        };
        let (mut files, mut pending) = (Vec::new(), Vec::from_iter(without_links(workspace, entry)));
        while let Some(path) = pending.pop() {
            match path.symlink_metadata() {
                Ok(found) if found.is_dir() => pending.extend(
                    path.read_dir()
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|entry| entry.path()),
                ),
                Ok(found) if found.is_file() || path.read_link().is_ok_and(|target| target.is_relative()) => {
                    files.extend(path.strip_prefix(workspace).map(Path::to_owned))
                }
                _ => {}
            }
        }
        files
    }
}

impl Worktree {
    /// The files that `copy` names, relative to the top of the work tree.
    pub(super) fn copied_paths(&self, rules: &Rules) -> HashSet<PathBuf> {
        rules
            .copy
            .iter()
            .flat_map(|entry| self.paths_of(rules, entry))
            .collect()
    }

    fn paths_of(&self, rules: &Rules, entry: &Path) -> Vec<PathBuf> {
        let subfolder = || {
            let workspace = rules.workspace.as_ref()?.canonicalize().ok()?;
            Some(
                workspace
                    .strip_prefix(self.repository.checkout.as_ref()?)
                    .ok()?
                    .to_owned(),
            )
        };
        subfolder().map_or_else(Vec::new, |subfolder| {
            rules
                .files_to_copy(entry)
                .iter()
                .map(|file| subfolder.join(file))
                .collect()
        })
    }

    /// Returns a sentence for each entry that was passed over.
    pub(super) async fn copy_files(&self, git: &Git, rules: &Rules) -> Result<Vec<String>> {
        let Some(checkout) = &self.repository.checkout else {
            return Ok(Vec::new());
        };
        let mut passed_over = Vec::new();
        for entry in &rules.copy {
            let files = self.paths_of(rules, entry);
            // A link in the card's tree could lead the copy anywhere on the host.
            let targets = files.iter().filter(|file| without_links(&self.path, file).is_some());
            let names: Vec<u8> = targets
                .flat_map(|file| [b"./", file.as_os_str().as_bytes(), b"\0"].concat())
                .collect();
            let ignored = git.run_or_one(&["check-ignore", "-z", "--stdin"], &names).await?;
            if ignored.is_empty() {
                let why = if files.is_empty() {
                    "it is missing, or a link"
                } else {
                    "git does not ignore it"
                };
                passed_over.push(format!("{} was not copied, since {why}.", entry.display()));
            }
            let (from, to) = (checkout.clone(), self.path.clone());
            let copy_all = move || {
                entries(&ignored)
                    .map(as_path)
                    .try_for_each(|file| copy(&from.join(file), &to.join(file)))
            };
            let copied = tokio::task::spawn_blocking(copy_all)
                .await
                .map_err(io::Error::other)
                .flatten();
            passed_over.extend(
                copied
                    .err()
                    .map(|cause| format!("{} could not be copied: {cause}.", entry.display())),
            );
        }
        Ok(passed_over)
    }
}

/// A copy that is newer than its source stays, since the agent may have changed it for its work.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if let Ok(target) = from.read_link() {
        return if to.exists() { Ok(()) } else { symlink(target, to) };
    }
    let mut source = File::open(from)?;
    if let Ok(existing) = to.symlink_metadata() {
        if !existing.is_file() || existing.modified()? >= source.metadata()?.modified()? {
            return Ok(());
        }
        fs::remove_file(to)?;
    }
    let mut target = File::create_new(to)?;
    target.set_permissions(source.metadata()?.permissions())?;
    io::copy(&mut source, &mut target).map(drop)
}
