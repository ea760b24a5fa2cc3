//! What a sandbox sees of git: history and the index, read-only, and no config, which may hold a remote's password.
//!
//! Covering `.git/config` would not do, since the cover falls off when git on the host replaces that file. So the
//! sandbox gets a git folder that is made for it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tokio::task::spawn_blocking;

use super::error::{Result, at};
use super::folder::Folder;
use super::git::Git;
use super::refs;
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
const IGNORE_FILE: &str = "core.excludesfile";
/// Without its filter, git would take every file in Git LFS for changed. The filter needs somewhere to write.
const LFS_SETTINGS: &str = "[filter \"lfs\"]\nclean = git-lfs clean -- %f\n[lfs]\nstorage = /tmp/lfs\n";
/// Shown as they are, from the folder that all worktrees share.
const SHARED: &[&str] = &["objects", "shallow", "info/exclude", "info/attributes"];
/// Shown as they are, from a work tree's own. These are the beginnings of names.
const OWN: &[&str] = &["index", "sharedindex.", "commondir", "MERGE_HEAD"];

type Mounts = Vec<(PathBuf, Mount)>;

/// What is shown of a repository, beside its objects and its index.
struct Facts {
    /// As a `packed-refs` file.
    refs: Vec<u8>,
    head: Mount,
    /// As lines of a config file.
    settings: String,
    /// The operator's `core.excludesFile`.
    ignore_file: Option<String>,
}

impl Folder {
    /// This folder as the place to run a command, with git as it is now.
    pub(crate) async fn site(&self, isolation: Isolation) -> Result<Site> {
        let mut site = Site {
            cwd: self.cwd.clone(),
            root: self.root.clone(),
            storage: self.storage.clone(),
            mounts: Mounts::new(),
            needs: Vec::new(),
        };
        if isolation == Isolation::Bubblewrap {
            for path in self.git_paths.iter().filter(|path| !path.is_symlink()) {
                self.show(path, &mut site).await?;
            }
        }
        Ok(site)
    }

    async fn show(&self, path: &Path, site: &mut Site) -> Result<()> {
        if path.is_file() {
            site.mounts.push((path.into(), Mount::Read(path.into())));
        } else if !path.join("config").exists() {
            // A `.git` that a worker left in a plain folder could lead the next card to any repository on the host.
            fs::create_dir_all(path).map_err(at(path))?;
            site.mounts.push((path.into(), Mount::Read(path.into())));
        } else if path.starts_with(&self.root) {
            site.mounts.push((path.into(), Mount::Empty));
            // A worker in a folder above may have made this one, and pointed it at another repository.
            if !path.join("commondir").exists() {
                self.show_repository(path, path, site).await?;
            }
        } else {
            let own = path.join("worktrees").join(self.root.file_name().unwrap_or_default());
            site.mounts.push((path.into(), Mount::Empty));
            self.show_repository(path, &own, site).await?;
            site.mounts.extend(borrowed_objects(path));
        }
        Ok(())
    }

    /// `own` is the work tree's folder in `shared`, or `shared` itself.
    async fn show_repository(&self, shared: &Path, own: &Path, site: &mut Site) -> Result<()> {
        let facts = match &self.trusted_settings {
            Some(settings) if !shared.join("reftable").exists() => Facts::read(shared, own, settings).await?,
            _ => Facts::ask_git(own).await?,
        };
        let mut config = facts.settings;
        config.extend(find_program("git-lfs").map(|_| LFS_SETTINGS));
        if let Some(file) = global_ignore_file(facts.ignore_file.as_deref()) {
            let quoted = file.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            config += &format!("[core]\nexcludesFile = \"{quoted}\"\n");
            site.needs.push(file.into());
        }
        site.mounts.extend([
            (shared.join("config"), Mount::File(config.into())),
            (shared.join("packed-refs"), Mount::File(facts.refs)),
            (shared.join("refs"), Mount::Empty),
            (own.join("HEAD"), facts.head),
        ]);
        let own_files = fs::read_dir(own).into_iter().flatten().flatten();
        let own_files = own_files.filter(|file| {
            OWN.iter()
                .any(|start| file.file_name().as_bytes().starts_with(start.as_bytes()))
        });
        let shown = SHARED
            .iter()
            .map(|name| shared.join(name))
            .chain(own_files.map(|file| file.path()));
        site.mounts.extend(shown.filter_map(as_it_is).map(|(path, mount)| {
            // Git compares the index's own time with those of the files in it, and a copy would be newer.
            let may_copy = self.trusted_settings.is_some() && !path.ends_with("index");
            (path.clone(), if may_copy { Mount::copy_of(path) } else { mount })
        }));
        Ok(())
    }
}

impl Facts {
    /// For the usual case, where starting git would be much of what the sandbox adds to a start.
    async fn read(shared: &Path, own: &Path, settings: &[(String, String)]) -> Result<Self> {
        let folder = shared.to_owned();
        let refs = spawn_blocking(move || refs::read(&folder)).await;
        let ignore_file = settings.iter().rfind(|(key, _)| key == IGNORE_FILE);
        Ok(Self {
            refs: refs.map_err(io::Error::other).flatten().map_err(at(shared))?,
            head: Mount::copy_of(own.join("HEAD")),
            settings: kept(settings.iter().map(|(key, value)| (&**key, &**value))),
            ignore_file: ignore_file.map(|(_, file)| file.clone()),
        })
    }

    async fn ask_git(own: &Path) -> Result<Self> {
        let (git, operators) = (Git::around(own), Git::around(Path::new("/")).for_operator());
        let list_refs = [
            &["for-each-ref", "--format=%(HEAD)%(objectname) %(refname)"],
            &refs::SHOWN[..],
        ]
        .concat();
        // A worker may have written this repository's own config, so that is not asked which file to show.
        let (refs, settings, ignore_file) = tokio::join!(
            git.bytes(&list_refs),
            git.text(&["config", "--local", "--list", "-z"]),
            operators.text(&["config", "--global", "--includes", IGNORE_FILE]),
        );
        let (refs, settings) = (refs?, settings?);

        // Each line begins with `*` for the branch that is checked out, and otherwise with a space.
        let lines = || refs.split_inclusive(|byte| *byte == b'\n');
        let branch = lines().find_map(|line| line.strip_prefix(b"*")?.splitn(2, |byte| *byte == b' ').nth(1));
        Ok(Self {
            refs: lines().flat_map(|line| line.iter().skip(1)).copied().collect(),
            head: match branch {
                Some(branch) => Mount::File([b"ref: ", branch].concat()),
                None => as_it_is(own.join("HEAD")).map_or(Mount::File(Vec::new()), |(_, mount)| mount),
            },
            settings: kept(
                settings
                    .split('\0')
                    .map(|entry| entry.split_once('\n').unwrap_or((entry, "true"))),
            ),
            // It fails if nothing is set.
            ignore_file: ignore_file.ok(),
        })
    }
}

/// The file that is `named` in the config, or else the one that git reads by default, if it exists.
fn global_ignore_file(named: Option<&str>) -> Option<String> {
    let file = match named.map(|named| (named, named.strip_prefix("~/"))) {
        Some((_, Some(in_home))) => env::home_dir()?.join(in_home),
        Some((named, None)) => named.into(),
        None => match env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()) {
            Some(folder) => Path::new(&folder).join("git/ignore"),
            None => env::home_dir()?.join(".config/git/ignore"),
        },
    };
    (file.is_absolute() && file.is_file()).then(|| file.into_os_string().into_string().ok())?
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

fn kept<'a>(settings: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let line = |(key, value): (&str, &str)| {
        let (section, name) = key.split_once('.')?;
        (KEPT_SETTINGS.contains(&key) && value.chars().all(char::is_alphanumeric))
            .then(|| format!("[{section}]\n{name} = {value}\n"))
    };
    settings.filter_map(line).collect()
}
