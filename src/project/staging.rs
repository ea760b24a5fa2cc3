//! Putting all of a worktree's files in its index, and finding those that git cannot take.

use std::collections::HashSet;
use std::path::Path;

use super::error::{GitError, Result};
use super::folder::without_links;
use super::git::{Git, Output, entries};
use super::index::{Index, Tracked, as_path, has_files, list_others};
use super::screening::{LeftOut, Screen};
use super::worktree::Worktree;

/// Any name will do. It is in the index only until the next step finds no such file.
const PLACEHOLDER: &[u8] = b".workboard-placeholder";

const STAGE: &[&str] = &["--add", "--remove", "--replace"];

impl Worktree {
    /// Stages every file that is neither ignored nor screened out. `parent` is the commit that this will follow.
    pub(super) async fn stage_all(&self, git: &Git, parent: &str, screen: &Screen<'_>) -> Result<Vec<LeftOut>> {
        // Each of these reads the whole index or tree, so they run side by side.
        let (mut index, others, (mut changed, mut staged)) =
            tokio::try_join!(Index::read(git), list_others(git), list_changes(git, parent))?;
        let is_there = |file: &Tracked| self.path.join(as_path(file.name)).exists();
        let overlooked: Vec<_> = index
            .files()
            .filter(|file| file.is_overlooked && is_there(file))
            .map(|file| file.name)
            .collect();
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            update(git, &[flag], &overlooked).await?;
        }
        let (new, mut left_out, has_placeholders) = new_files(git, others).await?;
        if has_placeholders || !overlooked.is_empty() {
            (changed, staged) = list_changes(git, parent).await?;
        }

        // A submodule that has moved points to a commit that only this worktree may have.
        let mut filled = index.submodules();
        filled.retain(|(path, _)| has_files(&self.path.join(path)));
        let is_file = |name: &&[u8]| filled.iter().all(|(path, _)| path != as_path(name));
        let mut names: Vec<_> = entries(&changed)
            .chain(entries(&staged))
            .chain(entries(&new))
            .filter(is_file)
            .collect();
        let screened = self.screen(git, screen, &names).await?;
        let kept_out: HashSet<_> = screened.keys().copied().collect();
        left_out.extend(screened.into_values());
        if entries(&staged).any(|name| kept_out.contains(name)) {
            git.bytes(&["read-tree", "--reset", parent]).await?;
        }
        names.retain(|name| !kept_out.contains(name));
        // What has gone goes first, since a new file may stand where a tracked file or folder was.
        let (present, gone): (Vec<_>, Vec<_>) = names.iter().partition(|name| self.has_file(as_path(name)));
        let warnings = update(git, &["--force-remove"], &gone).await? + &update(git, STAGE, &present).await?;
        // Git warns of each name that it refuses.
        if warnings.is_empty() && index.submodules().is_empty() {
            return Ok(left_out);
        }

        index = Index::read(git).await?;
        let tracked: HashSet<&[u8]> = index.files().map(|file| file.name).collect();
        let refused = entries(&new).filter(|name| is_file(name) && !tracked.contains(name) && !kept_out.contains(name));
        left_out.extend(refused.map(|name| LeftOut::Refused(as_path(name).into())));
        let in_submodules = self.changes_in_submodules(git, index.submodules()).await?;
        left_out.extend(in_submodules.into_iter().map(LeftOut::InSubmodule));
        Ok(left_out)
    }

    /// Whether git would find a file or a link at `path`.
    fn has_file(&self, path: &Path) -> bool {
        let folder = without_links(&self.path, path.parent().unwrap_or(path));
        let found = folder.and_then(|_| self.path.join(path).symlink_metadata().ok());
        found.is_some_and(|found| found.is_file() || found.is_symlink())
    }
}

/// The files that differ from the index, and those that a worker with no sandbox has staged itself.
async fn list_changes(git: &Git, parent: &str) -> Result<(Vec<u8>, Vec<u8>), GitError> {
    let staged = ["diff-index", "-z", "--cached", "--name-only", "--no-renames", parent];
    tokio::try_join!(git.bytes(&["ls-files", "-z", "--modified"]), git.bytes(&staged))
}

/// The files that are neither tracked nor ignored, as a list with NULs between, and whether a placeholder was needed.
///
/// Git lists a folder with a `.git` of its own as one entry, and would commit only a pointer to it. It looks inside
/// once the index has any file there, so each such folder is given a placeholder.
async fn new_files(git: &Git, mut listed: Output) -> Result<(Vec<u8>, Vec<LeftOut>, bool)> {
    let mut opened = HashSet::new();
    loop {
        let nested = entries(&listed.bytes).filter(|name| name.ends_with(b"/") && opened.insert(name.to_vec()));
        let nested: Vec<_> = nested.collect();
        if nested.is_empty() {
            let unreadable = listed
                .warnings
                .lines()
                .filter(|line| line.contains("could not open directory"));
            let unreadable = unreadable.map(|line| LeftOut::Unreadable(line.trim_start_matches("warning: ").into()));
            return Ok((listed.bytes.clone(), unreadable.collect(), !opened.is_empty()));
        }
        let empty = git.text(&["hash-object", "--stdin"]).await?;
        let entry = |folder: &&[u8]| [format!("100644 {empty}\t").as_bytes(), folder, PLACEHOLDER, b"\0"].concat();
        let placeholders: Vec<u8> = nested.iter().flat_map(entry).collect();
        git.run(&["update-index", "-z", "--index-info"], &placeholders).await?;
        listed = list_others(git).await?;
    }
}

/// Returns git's warnings.
async fn update(git: &Git, options: &[&str], names: &[&[u8]]) -> Result<String> {
    if names.is_empty() {
        return Ok(String::new());
    }
    let arguments = [&["update-index"], options, &["-z", "--stdin"]].concat();
    Ok(git.run(&arguments, &names.join(&0)).await?.warnings)
}
