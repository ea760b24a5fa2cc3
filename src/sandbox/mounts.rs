//! The bubblewrap sandbox: a read-only view of the host without our files, our process or other teams' checkouts.
//!
//! The network stays shared, since a worker needs its model and our tools.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(crate) const FIX: &str = "Workers are isolated with bubblewrap, which needs Linux with user namespaces. \
    Install or enable it, or set isolation = \"none\" for this agent to let it reach all that this process can.";

/// Where a preset's agent keeps its state for one run, so that no run reads or changes another's.
pub(crate) const STATE_FOLDER: &str = "/run/agent";

/// These hold the sockets of services that would run a command outside the sandbox, such as Docker, D-Bus and tmux.
const SHARED_FOLDERS: &[&str] = &["/tmp", "/var/tmp", "/run"];

/// The usual places of credentials and of agents' transcripts, under the home folder.
const CREDENTIALS: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".cargo/credentials.toml",
    ".claude",
    ".claude.json",
    ".codex",
    ".config/gcloud",
    ".config/gh",
    ".config/systemd",
    ".docker",
    ".gemini",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".openclaw",
    ".pypirc",
    ".ssh",
    ".zsh_history",
];

/// What an isolated worker must not see.
#[derive(Clone, Debug, Default)]
pub(crate) struct Private {
    /// The folders and files of the database and the config. No setting shows these.
    pub ours: Vec<PathBuf>,
    /// Every agent's workspace.
    pub workspaces: Vec<PathBuf>,
}

/// Where an agent keeps its settings and sign-in.
pub(crate) struct State {
    /// The variable that names the folder.
    pub variable: &'static str,
    /// The folder when the variable is not set, under the home folder.
    pub folder: &'static str,
    /// The operator's own settings in it.
    pub settings: &'static [&'static str],
    /// The file that the agent rewrites when it renews a sign-in.
    pub sign_in: &'static str,
}

/// What one worker may reach.
pub(crate) struct Paths<'a> {
    pub root: &'a PathBuf,
    pub git_paths: &'a [PathBuf],
    pub readable: &'a [PathBuf],
    pub writable: &'a [PathBuf],
    pub hidden: &'a [PathBuf],
}

#[derive(Clone, Debug, PartialEq)]
enum Mount {
    Hide,
    Read(PathBuf),
    Write(PathBuf),
    /// A symbolic link to this target.
    Link(PathBuf),
}

/// Mounts by their place. The map's order puts a folder before all that is in it, so the deepest mount wins.
pub(crate) struct Sandbox(BTreeMap<PathBuf, Mount>);

impl Sandbox {
    pub fn new(private: &Private, paths: &Paths) -> Result<Self, String> {
        let home = std::env::home_dir().unwrap_or_default();
        let hidden = (SHARED_FOLDERS.iter().map(PathBuf::from))
            .chain(CREDENTIALS.iter().map(|name| home.join(name)))
            .chain(private.workspaces.iter().chain(paths.hidden).cloned());
        let mut mounts: BTreeMap<_, _> = real(hidden).map(|path| (path, Mount::Hide)).collect();
        let writable = real(paths.writable.iter().chain([paths.root]));
        let readable = real(paths.readable.iter().chain(paths.git_paths));
        mounts.extend(readable.map(|path| (path.clone(), Mount::Read(path))));
        mounts.extend(writable.map(|path| (path.clone(), Mount::Write(path))));

        // A `.git` that a worker left in a plain folder could lead the next card to any repository on the host.
        mounts.extend(
            paths
                .git_paths
                .iter()
                .filter(|path| !path.exists())
                .map(|path| (path.clone(), Mount::Hide)),
        );

        for path in real(&private.ours) {
            if path.parent().is_none() || mounts.get(&path).is_some_and(|mount| *mount != Mount::Hide) {
                let path = path.display();
                return Err(format!(
                    "{path} holds the database or the config, and a worker needs it too. \
                     Move them to a folder of their own, or set isolation = \"none\" for this agent."
                ));
            }
            mounts.insert(path, Mount::Hide);
        }
        Ok(Self(mounts))
    }

    /// Keeps the agent's own installation in sight, wherever it is.
    pub fn show_program(&mut self, program: &Path, arguments: &[String]) {
        let scripts = arguments
            .iter()
            .map(Path::new)
            .filter(|path| path.is_absolute() && path.is_file());
        for file in scripts.chain([program]) {
            let (Some(folder), Some(name), Ok(target)) = (file.parent(), file.file_name(), file.canonicalize()) else {
                continue;
            };
            let Ok(named) = folder.canonicalize().map(|folder| folder.join(name)) else {
                continue;
            };
            for file in [&named, &target] {
                if let Some(shown) = installation(file).find(|path| !self.holds_a_mount(path)) {
                    let mount = if shown.is_symlink() {
                        Mount::Link(target.clone())
                    } else {
                        Mount::Read(shown.into())
                    };
                    self.show(shown, mount);
                }
            }
        }
        // The resolver's config is often a link into /run.
        for path in real(search_path().into_iter().chain(["/etc/resolv.conf".into()])) {
            self.show(&path, Mount::Read(path.clone()));
        }
    }

    /// Lends the operator's settings and sign-in to an otherwise empty state folder.
    pub fn lend_state(&mut self, own: &Path, state: &State) {
        let lent = Path::new(STATE_FOLDER);
        for path in real([own]) {
            self.0.entry(path).or_insert(Mount::Hide);
        }
        for name in state.settings {
            self.0
                .extend(real([own.join(name)]).map(|path| (lent.join(name), Mount::Read(path))));
        }
        self.0
            .extend(real([own.join(state.sign_in)]).map(|path| (lent.join(state.sign_in), Mount::Write(path))));
        self.0.insert(lent.into(), Mount::Hide);
    }

    fn holds_a_mount(&self, folder: &Path) -> bool {
        self.0.keys().any(|place| place.starts_with(folder))
    }

    /// Adds `mount` if `path` lies inside a hidden folder.
    fn show(&mut self, path: &Path, mount: Mount) {
        if path.ancestors().find_map(|folder| self.0.get(folder)) == Some(&Mount::Hide) {
            self.0.entry(path.into()).or_insert(mount);
        }
    }

    pub fn arguments(self, cwd: &Path) -> Vec<OsString> {
        let fixed = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --new-session --die-with-parent \
                     --ro-bind / / --dev /dev --proc /proc";
        let mut arguments: Vec<OsString> = fixed.split_whitespace().map(Into::into).collect();
        if rustix::process::geteuid().is_root() {
            // Codex's own sandbox does not start under uid 0.
            arguments.extend(["--uid", "1000", "--gid", "1000"].map(Into::into));
        }
        for (place, mount) in self.0 {
            match mount {
                Mount::Hide if place.is_file() => arguments.extend(["--dev-bind".into(), "/dev/null".into()]),
                Mount::Hide => arguments.push("--tmpfs".into()),
                Mount::Read(source) => arguments.extend(["--ro-bind".into(), source.into()]),
                Mount::Write(source) => arguments.extend(["--bind".into(), source.into()]),
                Mount::Link(target) => arguments.extend(["--symlink".into(), target.into()]),
            }
            arguments.push(place.into());
        }
        arguments.extend(["--chdir".into(), cwd.into()]);
        arguments
    }
}

/// Those of `paths` that exist, with links resolved.
fn real<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> impl Iterator<Item = PathBuf> {
    paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok())
}

/// What a program may need beside its own file, widest first: npm's tree, the prefix above `bin`, its folder, itself.
fn installation(file: &Path) -> impl Iterator<Item = &Path> {
    let packages = file
        .ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last();
    let prefix = file
        .parent()
        .filter(|folder| folder.ends_with("bin"))
        .and_then(Path::parent);
    [packages, prefix, file.parent(), Some(file)].into_iter().flatten()
}

/// The folders on `PATH`. Relative ones are left out: they would name files in the worker's own folder.
pub(crate) fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect()
}
