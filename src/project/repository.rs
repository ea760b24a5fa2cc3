//! A repository that cards are worked on in, and how far its config is trusted.
//!
//! The repository of a configured workspace is the operator's, since no sandbox lets a worker write its config. There
//! we fetch, push and run filters as the operator would. Any other may be a worker's own making, so nothing that it
//! names runs.

use std::env;
use std::fs::{self, DirBuilder};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ring::digest::{SHA256, digest};

use super::error::{GitError, ProjectError, Result, at};
use super::git::{Git, Settings, entries};
use super::locks::Locks;

const REPOSITORY_LINK: &str = ".repository";
const CHECKOUT_LINK: &str = ".checkout";
const EMPTY_FOLDER: &str = ".empty";

/// Git starts a filter in the worktree, where `./clean.sh` would be the worker's. So it is moved to the operator's
/// checkout.
const IN_CHECKOUT: &str = "cd \"$WORKBOARD_CHECKOUT\" || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE;";
/// Git LFS trusts the size of any file that has the name of the one it is given, so it gets a folder with none.
const IN_EMPTY_FOLDER: &str = "cd \"$WORKBOARD_EMPTY\" || exit; export GIT_DIR=\"$WORKBOARD_REPOSITORY\"; \
    unset GIT_WORK_TREE GIT_INDEX_FILE;";

#[derive(Clone)]
pub(super) struct Repository {
    /// Ours, for its worktrees.
    pub folder: PathBuf,
    /// The git folder that all its worktrees share.
    pub git_folder: PathBuf,
    /// The operator's work tree, or the bare repository. `None` if it is not trusted.
    pub checkout: Option<PathBuf>,
    /// For what touches no card's files.
    pub git: Git,
    pub locks: Arc<Locks>,
    settings: Settings,
}

impl Repository {
    /// Our own name for the repository with this git folder.
    pub(super) fn name_of(git_folder: &Path) -> String {
        hex::encode(&digest(&SHA256, git_folder.as_os_str().as_bytes()).as_ref()[..6])
    }

    /// Gives a repository its folder under `root`, and records there what [`Self::open`] needs.
    pub(super) fn register(root: &Path, git_folder: &Path, checkout: Option<&Path>) -> Result<PathBuf> {
        let folder = root.join(Self::name_of(git_folder));
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .map_err(at(&folder))?;
        for (name, target) in [(REPOSITORY_LINK, Some(git_folder)), (CHECKOUT_LINK, checkout)] {
            let link = folder.join(name);
            let is_right = || fs::read_link(&link).ok().as_deref() == target;
            if !is_right() {
                // Another start may be doing the same, so only the result counts.
                let removed = fs::remove_file(&link);
                let made = target.map_or(removed, |target| symlink(target, &link));
                made.or_else(|cause| if is_right() { Ok(()) } else { Err(at(&link)(cause)) })?;
            }
        }
        Ok(folder)
    }

    pub(super) fn is_registered(folder: &Path) -> bool {
        folder.join(REPOSITORY_LINK).exists()
    }

    pub(super) async fn open(folder: &Path, locks: &Arc<Locks>) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|_| ProjectError::WorktreeDeleted)?;
        let git_folder = fs::read_link(folder.join(REPOSITORY_LINK)).map_err(at(&folder))?;
        let checkout = fs::read_link(folder.join(CHECKOUT_LINK))
            .ok()
            .filter(|checkout| checkout.is_dir());
        let empty = folder.join(EMPTY_FOLDER);
        fs::create_dir_all(&empty).map_err(at(&empty))?;
        if !git_folder.is_dir() {
            return Err(ProjectError::NoFolder(git_folder));
        }
        let git = match &checkout {
            Some(checkout) => Git::around(checkout)
                .for_operator()
                .with_variable("WORKBOARD_CHECKOUT", checkout)
                .with_variable("WORKBOARD_EMPTY", &empty)
                .with_variable("WORKBOARD_REPOSITORY", &git_folder),
            None => Git::around(&git_folder).with_variable("GIT_DIR", &git_folder),
        };
        let settings = read_settings(&git).await?;
        let is_set = |key: &str| settings.iter().any(|(name, _)| name == key);
        // Commits are made in the operator's name if git knows it, since a remote may refuse any other committer.
        let git = if checkout.is_some() && is_set("user.name") && is_set("user.email") {
            git
        } else {
            git.with("user.name", "workboard")
                .with("user.email", "workboard@localhost")
        };
        Ok(Self {
            git: guard_programs(git, &settings, checkout.is_some()).with_umask(looser_umask(&git_folder)),
            folder,
            git_folder,
            checkout,
            locks: Arc::clone(locks),
            settings: settings.into(),
        })
    }

    pub(super) fn name(&self) -> String {
        Self::name_of(&self.git_folder)
    }

    pub(super) fn setting(&self, key: &str) -> Option<&str> {
        self.settings
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    pub(super) fn trusted_settings(&self) -> Option<Settings> {
        self.checkout.as_ref().map(|_| Arc::clone(&self.settings))
    }

    /// The file of attributes that git applies to all of the operator's repositories.
    pub(super) fn global_attributes(&self) -> Option<PathBuf> {
        let named = self.setting("core.attributesfile").map(Path::new);
        match named.map(|path| (path, path.strip_prefix("~"))) {
            Some((_, Ok(in_home))) => Some(env::home_dir()?.join(in_home)),
            Some((path, Err(_))) => Some(path.to_owned()),
            None => {
                let config = env::var_os("XDG_CONFIG_HOME")
                    .filter(|it| !it.is_empty())
                    .map(PathBuf::from);
                Some(
                    config
                        .or_else(|| Some(env::home_dir()?.join(".config")))?
                        .join("git/attributes"),
                )
            }
        }
    }

    pub(super) fn uses_lfs(&self) -> bool {
        self.checkout.is_some() && self.setting("filter.lfs.clean").is_some()
    }

    pub(super) fn remotes(&self) -> Vec<&str> {
        let named = self
            .settings
            .iter()
            .filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"));
        let mut remotes: Vec<_> = named.collect();
        remotes.sort_unstable();
        remotes.dedup();
        remotes
    }

    /// Ours have every file even if the operator's checkout is sparse, since a check of part of a tree proves nothing.
    pub(super) fn git_for_worktrees(&self) -> Git {
        self.git.clone().with("core.sparseCheckout", "false")
    }

    /// For work on the files in `work_tree`, with the index and `HEAD` in `git_folder`.
    pub(super) async fn git_on(&self, git_folder: &Path, work_tree: &Path) -> Result<Git> {
        let git = self.git_for_worktrees().on(git_folder, work_tree);
        if self.checkout.is_some() {
            return Ok(git);
        }
        // A worktree can have settings of its own.
        let settings = read_settings(&git).await?;
        Ok(guard_programs(git, &settings, false))
    }

    /// With no files at all. So no `.gitattributes` can hide a diff, and no `.lfsconfig` but the operator's is read.
    pub(super) fn git_without_files(&self) -> Git {
        self.git
            .clone()
            .on(&self.git_folder, &self.folder.join(EMPTY_FOLDER))
            .with("core.attributesFile", "/dev/null")
    }
}

async fn read_settings(git: &Git) -> Result<Vec<(String, String)>> {
    let listed = git.bytes(&["config", "--list", "-z"]).await?;
    let setting = |entry: &[u8]| {
        // A name that we cannot spell is one that we cannot override.
        if (entry.starts_with(b"filter.") || entry.starts_with(b"merge.")) && str::from_utf8(entry).is_err() {
            return Err(GitError::OddSetting.into());
        }
        let entry = String::from_utf8_lossy(entry);
        let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
        Ok((key.to_owned(), value.to_owned()))
    };
    entries(&listed).map(setting).collect()
}

/// Filters and merge drivers have no common switch, so each one that is configured is overridden by name.
fn guard_programs(git: Git, settings: &[(String, String)], is_trusted: bool) -> Git {
    settings.iter().fold(git, |git, (key, value)| {
        let (section, name) = (key.split('.').next(), key.rsplit('.').next());
        match (section.unwrap_or_default(), name.unwrap_or_default(), is_trusted) {
            ("filter", "clean" | "smudge" | "process", true) if !value.is_empty() => {
                let moved = if key.starts_with("filter.lfs.") {
                    IN_EMPTY_FOLDER
                } else {
                    IN_CHECKOUT
                };
                git.with(key, &format!("{moved} {value}"))
            }
            ("filter", "clean" | "smudge" | "process", _) | ("filter", _, false) => git.with(key, ""),
            ("merge", "driver", false) => git.with(key, "false"),
            _ => git,
        }
    })
}

/// The umask that the repository was made with, if ours would keep its other users from reading what we add.
fn looser_umask(git_folder: &Path) -> Option<u32> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let ours = status.lines().find_map(|line| line.strip_prefix("Umask:"))?;
    let ours = u32::from_str_radix(ours.trim(), 8).ok()?;
    let theirs = !git_folder.join("objects").metadata().ok()?.permissions().mode() & 0o777;
    // Only reading is opened up, never writing.
    let looser = ours & (theirs | 0o022);
    (looser != ours).then_some(looser)
}
