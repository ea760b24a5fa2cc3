//! What a sandbox sees of git: history and the index, read-only, and no config, which may hold a remote's password.
//!
//! Covering `.git/config` would not do, since the cover falls off when git on the host replaces that file. So the
//! sandbox gets a git folder that is made for it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::error::{Result, at};
use super::folder::Folder;
use super::git::Git;
use crate::sandbox::{Isolation, Mount, Site, find_program};

/// The settings without which git would misread the repository or see changes that are none.
const KEPT_SETTINGS: &[&str] = &[
    "core.repositoryformatversion",
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.symlinks",
    "extensions.objectformat",
];
/// Without its filter, git would take every file in Git LFS for changed. The filter needs somewhere to write.
const LFS_SETTINGS: &str = "[filter \"lfs\"]\nclean = git-lfs clean -- %f\n[lfs]\nstorage = /tmp/lfs\n";
/// Shown as they are, from the folder that all worktrees share.
const SHARED: &[&str] = &["objects", "shallow", "info/exclude", "info/attributes"];
/// Shown as they are, from a work tree's own. These are the beginnings of names.
const OWN: &[&str] = &["index", "sharedindex.", "commondir", "MERGE_HEAD"];

type Mounts = Vec<(PathBuf, Mount)>;

impl Folder {
    /// This folder as the place to run a command, with git as it is now.
    pub(crate) async fn site(&self, isolation: Isolation) -> Result<Site> {
        Ok(Site {
            cwd: self.cwd.clone(),
            root: self.root.clone(),
            storage: self.storage.clone(),
            mounts: match isolation {
                Isolation::Bubblewrap => mounts(self).await?,
                Isolation::None => Mounts::new(),
            },
        })
    }
}

async fn mounts(folder: &Folder) -> Result<Mounts> {
    let mut mounts = Mounts::new();
    for path in &folder.git_paths {
        if path.is_symlink() {
            continue;
        }
        if path.is_file() {
            mounts.push((path.clone(), Mount::Read(path.clone())));
        } else if !path.join("config").exists() {
            // A `.git` that a worker left in a plain folder could lead the next card to any repository on the host.
            fs::create_dir_all(path).map_err(at(path))?;
            mounts.push((path.clone(), Mount::Read(path.clone())));
        } else if path.starts_with(&folder.root) {
            // A worker in a folder above may have made this one, and pointed it at another repository.
            let is_plain = !path.join("commondir").exists();
            mounts.push((path.clone(), Mount::Empty));
            mounts.extend(if is_plain {
                repository(path, path).await?
            } else {
                Mounts::new()
            });
        } else {
            let own = path.join("worktrees").join(folder.root.file_name().unwrap_or_default());
            mounts.push((path.clone(), Mount::Empty));
            mounts.extend(repository(path, &own).await?);
            mounts.extend(borrowed_objects(path));
        }
    }
    Ok(mounts)
}

/// `own` is the work tree's folder in `shared`, or `shared` itself.
async fn repository(shared: &Path, own: &Path) -> Result<Mounts> {
    let git = Git::around(own);
    let format = "--format=%(HEAD)%(objectname) %(refname)";
    let list_refs = ["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes"];
    let (refs, settings) = tokio::try_join!(git.bytes(&list_refs), git.text(&["config", "--local", "--list", "-z"]))?;

    // Each line begins with `*` for the branch that is checked out, and otherwise with a space.
    let lines = || refs.split_inclusive(|byte| *byte == b'\n');
    let packed = lines().flat_map(|line| line.iter().skip(1)).copied().collect();
    let branch = lines().find_map(|line| line.strip_prefix(b"*")?.splitn(2, |byte| *byte == b' ').nth(1));
    let head = match branch {
        Some(branch) => Mount::File([b"ref: ", branch].concat()),
        None => as_it_is(own.join("HEAD")).map_or(Mount::File(Vec::new()), |(_, mount)| mount),
    };
    let mut mounts = vec![
        (shared.join("config"), Mount::File(config(&settings).into())),
        (shared.join("packed-refs"), Mount::File(packed)),
        (shared.join("refs"), Mount::Empty),
        (own.join("HEAD"), head),
    ];
    let own_files = fs::read_dir(own).into_iter().flatten().flatten();
    let own_files = own_files.filter(|file| {
        OWN.iter()
            .any(|start| file.file_name().as_bytes().starts_with(start.as_bytes()))
    });
    let shown = SHARED
        .iter()
        .map(|name| shared.join(name))
        .chain(own_files.map(|file| file.path()));
    mounts.extend(shown.filter_map(as_it_is));
    Ok(mounts)
}

/// Only if it exists and no link leads to it.
fn as_it_is(path: PathBuf) -> Option<(PathBuf, Mount)> {
    (path.canonicalize().ok()? == path).then(|| (path.clone(), Mount::Read(path)))
}

/// The objects that a clone made with `--reference` or `--shared` reads from another repository.
fn borrowed_objects(repository: &Path) -> Mounts {
    let objects = repository.join("objects");
    let listed = fs::read(objects.join("info/alternates")).unwrap_or_default();
    let lines = listed.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    lines
        .filter_map(|line| as_it_is(objects.join(OsStr::from_bytes(line)).canonicalize().ok()?))
        .collect()
}

/// `settings` is what `git config --list -z` printed.
fn config(settings: &str) -> String {
    let kept = |entry: &str| {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        let (section, name) = key.split_once('.')?;
        (KEPT_SETTINGS.contains(&key) && value.chars().all(char::is_alphanumeric))
            .then(|| format!("[{section}]\n{name} = {value}\n"))
    };
    let lfs = find_program("git-lfs").map(|_| LFS_SETTINGS.to_owned());
    settings.split('\0').filter_map(kept).chain(lfs).collect()
}
