//! Putting all of a worktree's files in its index, and finding those that git cannot take.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::error::{Result, at};
use super::git::{Git, entries};
use super::index::{Index, as_path, has_files};

/// Any name will do. It is in the index only until the next step finds no such file.
const PLACEHOLDER: &[u8] = b".workboard-placeholder";

/// Something in a worktree that is not in the commit.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum LeftOut {
    #[error("{} is in a submodule", .0.display())]
    InSubmodule(PathBuf),
    #[error("{} has a name that git refuses", .0.display())]
    Refused(PathBuf),
    /// In git's own words, which name the folder.
    #[error("{0}")]
    Unreadable(String),
}

/// Stages every file under `root` that is not ignored.
pub(super) async fn stage_all(git: &Git, root: &Path) -> Result<Vec<LeftOut>> {
    let (new, mut left_out) = new_files(git).await?;
    // New files go first, since one may stand where a tracked file or folder was, and so settle that too.
    update(git, &["--add", "--remove", "--replace"], entries(&new)).await?;

    let index = Index::read(git).await?;
    let overlooked = || {
        index
            .files()
            .filter(|file| file.is_overlooked && root.join(as_path(file.name)).exists())
    };
    for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
        update(git, &[flag], overlooked().map(|file| file.name)).await?;
    }
    let submodules: Vec<_> = index
        .files()
        .filter_map(|file| Some((as_path(file.name), file.submodule?)))
        .collect();
    let changed = git.bytes(&["ls-files", "-z", "--modified"]).await?;
    // A submodule that has moved points to a commit that only this worktree may have.
    let is_filled_submodule = |name: &[u8]| {
        submodules
            .iter()
            .any(|(path, _)| *path == as_path(name) && has_files(&root.join(path)))
    };
    update(
        git,
        &["--add", "--remove", "--replace"],
        entries(&changed).filter(|name| !is_filled_submodule(name)),
    )
    .await?;

    let staged: HashSet<&[u8]> = index.files().map(|file| file.name).collect();
    let refused = entries(&new).filter(|name| !staged.contains(name));
    left_out.extend(refused.map(|name| LeftOut::Refused(as_path(name).into())));
    let submodules = submodules
        .into_iter()
        .map(|(path, commit)| (path.to_owned(), commit.to_owned()))
        .collect();
    left_out.extend(changes_in_submodules(git, root, submodules).await?);
    Ok(left_out)
}

/// The files that are neither tracked nor ignored, as a list with NULs between.
///
/// Git lists a folder with a `.git` of its own as one entry, and would commit only a pointer to it. It looks inside
/// once the index has any file there, so each such folder is given a placeholder.
async fn new_files(git: &Git) -> Result<(Vec<u8>, Vec<LeftOut>)> {
    let mut opened = HashSet::new();
    loop {
        let listed = git
            .run(&["ls-files", "-z", "--others", "--exclude-standard"], &[], u64::MAX)
            .await?;
        let nested = entries(&listed.bytes).filter(|name| name.ends_with(b"/") && opened.insert(name.to_vec()));
        let nested: Vec<_> = nested.collect();
        if nested.is_empty() {
            let unreadable = listed
                .warnings
                .lines()
                .filter(|line| line.contains("could not open directory"));
            let unreadable = unreadable.map(|line| LeftOut::Unreadable(line.trim_start_matches("warning: ").into()));
            return Ok((listed.bytes.clone(), unreadable.collect()));
        }
        let empty = git.text(&["hash-object", "--stdin"]).await?;
        let entry = |folder: &&[u8]| [format!("100644 {empty}\t").as_bytes(), folder, PLACEHOLDER, b"\0"].concat();
        let placeholders: Vec<u8> = nested.iter().flat_map(entry).collect();
        git.run(&["update-index", "-z", "--index-info"], &placeholders, 0)
            .await?;
    }
}

async fn update<'a>(git: &Git, options: &[&str], names: impl Iterator<Item = &'a [u8]>) -> Result<()> {
    let names: Vec<u8> = names.flat_map(|name| name.iter().copied().chain([0])).collect();
    if !names.is_empty() {
        git.run(&[&["update-index"], options, &["-z", "--stdin"]].concat(), &names, 0)
            .await?;
    }
    Ok(())
}

/// The files in which each submodule's folder differs from its commit. Our commit holds none of those.
///
/// A worker may have written the submodule's git config, so only its objects are borrowed.
async fn changes_in_submodules(git: &Git, root: &Path, mut pending: Vec<(PathBuf, String)>) -> Result<Vec<LeftOut>> {
    let mut changed = Vec::new();
    while let Some((path, commit)) = pending.pop() {
        let folder = root.join(&path);
        if folder.is_symlink() || !has_files(&folder) {
            continue;
        }
        let scratch = tempfile::tempdir().map_err(at(&folder))?;
        let link = std::fs::read_to_string(folder.join(".git")).unwrap_or_default();
        let own = folder.join(link.strip_prefix("gitdir: ").map_or(".git", str::trim_end));
        let git = git
            .clone()
            .in_tree(&folder)
            .with_variable("GIT_INDEX_FILE", scratch.path().join("index"));
        let git = git.with_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", own.join("objects"));
        // If it was never checked out the index stays empty, and every file there counts as new.
        if git.commit(&commit).await?.is_some() {
            git.bytes(&["read-tree", &commit]).await?;
        }
        let files = git
            .bytes(&["ls-files", "-z", "--others", "--modified", "--exclude-standard"])
            .await?;
        changed.extend(entries(&files).map(|name| LeftOut::InSubmodule(path.join(as_path(name)))));
        let index = Index::read(&git).await?;
        pending.extend(
            index
                .files()
                .filter_map(|file| Some((path.join(as_path(file.name)), file.submodule?.to_owned()))),
        );
    }
    Ok(changed)
}
