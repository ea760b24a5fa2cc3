//! One command to run, and what it is given beyond its policy.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs};

use super::network::Destination;

/// Those of [`BASE_VARIABLES`] and an agent's `env` that name certificates, which the sandbox then shows.
pub(super) const CERTIFICATE_VARIABLES: &[&str] = &["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"];

/// What every command gets of our environment.
const BASE_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// In bytes. Mounting a larger file takes less time than copying it.
const LARGEST_COPY: u64 = 128 * 1024;

/// Where a card's commands run.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub cwd: PathBuf,
    /// What they may change: `cwd`, or a folder that holds it.
    pub root: PathBuf,
    /// A folder for this card alone. It holds the home that its commands share, and the files made for each run.
    pub storage: PathBuf,
    /// What else is there, by its place. These win over the policy.
    pub mounts: Vec<(PathBuf, Mount)>,
    /// Files of the host that its tools read. Like a toolchain, one is left out if a worker could have redirected it.
    pub needs: Vec<PathBuf>,
}

pub(crate) struct Job {
    /// An absolute path. Its installation is shown.
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// Its whole environment, but for what the sandbox sets.
    pub variables: BTreeMap<String, OsString>,
    pub site: Site,
    /// Services that it cannot work without, such as its model. These are reached at whatever address they have.
    pub services: Vec<Destination>,
    /// Set in the environment of all its processes, so that they can be found even after a crash.
    pub mark: String,
}

impl Job {
    pub(crate) fn new(program: PathBuf, arguments: Vec<String>, site: Site, mark: String) -> Self {
        let ours = |name: &&str| Some(((*name).to_owned(), env::var_os(name)?));
        Self {
            program,
            arguments,
            variables: BASE_VARIABLES.iter().filter_map(ours).collect(),
            site,
            services: Vec::new(),
            mark,
        }
    }

    pub(crate) fn shell(script: &str, site: Site, mark: String) -> Self {
        Self::new("/bin/sh".into(), vec!["-c".into(), script.into()], site, mark)
    }
}

/// What stands at one place in the sandbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mount {
    /// This path of the host, read-only.
    Read(PathBuf),
    /// This path of the host.
    Write(PathBuf),
    /// A read-only file with these contents.
    File(Vec<u8>),
    /// A read-only folder with nothing but the mounts inside it.
    Empty,
    /// A folder in memory, of limited size.
    Temporary,
    /// A symbolic link to this target.
    Link(PathBuf),
}

impl Mount {
    /// A small file of the host is copied, which in a [`Mount::Empty`] saves a mount. No worker may be able to
    /// replace `path`.
    pub(crate) fn copy_of(path: PathBuf) -> Self {
        let is_small = path
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() <= LARGEST_COPY);
        let contents = is_small.then(|| fs::read(&path).ok()).flatten();
        contents.map_or(Self::Read(path), Self::File)
    }
}

/// What stays hidden even inside a folder that is shown.
#[derive(Clone, Debug, Default)]
pub(crate) struct Private {
    /// The folders and files of the database and the config. No setting shows these.
    pub ours: Vec<PathBuf>,
    /// Every workspace. Listing one by its own path shows it.
    pub workspaces: Vec<PathBuf>,
}
