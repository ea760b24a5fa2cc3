//! Looks at the host to find all that one job should see.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::layout::Wishes;
use super::resolve::{Resolved, resolve};
use super::system::{self, HOME};
use super::toolchains;
use crate::sandbox::error::Error;
use crate::sandbox::job::{CERTIFICATE_VARIABLES, Job, Mount, Private};
use crate::sandbox::policy::Policy;
use crate::sandbox::programs::search_path;

/// Folders that a script may lie in, but that are nobody's installation. The home folder is another.
const SHARED_FOLDERS: &[&str] = &["/etc", "/opt", "/run", "/srv", "/tmp", "/var/tmp"];

pub(crate) struct View {
    pub mounts: BTreeMap<PathBuf, Mount>,
    /// Links from the home inside to what is listed in the operator's, so that programs find it under `~`.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub variables: Vec<(&'static str, OsString)>,
}

/// `own_home` is the card's home on the host.
pub(crate) fn view(
    policy: &Policy,
    job: &Job,
    private: &Private,
    own_home: PathBuf,
    our_program: &Path,
) -> Result<View, Error> {
    let home = env::home_dir().unwrap_or_default();
    let search_path = search_path();
    let rustup = toolchains::rustup_home(&search_path, &home);

    let certificates = CERTIFICATE_VARIABLES
        .iter()
        .filter_map(|name| Some(job.variables.get(*name)?.into()));
    let mut needed = resolved(
        system::shown()
            .chain(rustup.clone())
            .chain(certificates)
            .chain(job.site.needs.clone()),
    );
    let mut files = job
        .arguments
        .iter()
        .map(Path::new)
        .filter(|path| path.is_absolute() && path.is_file());
    // The first is the script that an interpreter runs.
    let programs = search_path
        .iter()
        .chain([&job.program])
        .map(PathBuf::as_path)
        .chain(files.next());
    needed.extend(
        BTreeSet::from_iter(programs)
            .into_iter()
            .flat_map(toolchains::with_needs),
    );
    needed.extend(resolved(files));
    let real_home = home.canonicalize().unwrap_or_default();
    let holds_much_else = |path: &Path| {
        real_home.starts_with(path) || SHARED_FOLDERS.iter().any(|shared| Path::new(shared).starts_with(path))
    };
    needed.retain(|path| !holds_much_else(&path.real));

    // Npm keeps tokens in the `etc` of Node's own folder.
    let tokens = needed
        .iter()
        .filter(|path| path.is_folder)
        .map(|path| path.real.join("etc/npmrc"));
    let tokens = BTreeSet::from_iter(tokens);
    let hidden = (system::HIDDEN.iter().map(PathBuf::from))
        .chain(system::CREDENTIALS.iter().map(|name| home.join(name)))
        .chain(tokens)
        .chain(private.workspaces.iter().chain(&policy.hidden).cloned());
    let wishes = Wishes {
        hidden: resolved(hidden),
        needed,
        readable: resolved(&policy.readable),
        writable: resolved(&policy.writable),
        root: job.site.root.clone(),
        given: [system::made(own_home, our_program), job.site.mounts.clone()].concat(),
        ours: resolved(&private.ours),
    };

    let link = |path: &PathBuf| {
        let rest = path
            .strip_prefix(&home)
            .ok()
            .filter(|rest| rest.file_name().is_some())?;
        (path.to_str().is_some() && path.exists()).then(|| (Path::new(HOME).join(rest), path.clone()))
    };
    // Version managers look for their folder under `~` too.
    let managers = wishes
        .needed
        .iter()
        .map(|path| &path.real)
        .filter(|path| toolchains::is_manager(path));
    let managers = BTreeSet::from_iter(managers);
    let links = policy
        .readable
        .iter()
        .chain(&policy.writable)
        .chain(managers)
        .filter_map(link)
        .collect();
    let mut variables = vec![
        ("HOME", HOME.into()),
        ("USER", system::USER.into()),
        ("LOGNAME", system::USER.into()),
    ];
    variables.extend(rustup.map(|folder| ("RUSTUP_HOME", folder.into())));
    let mut mounts = wishes.mounts()?;
    system::gather_settings(&mut mounts);
    Ok(View {
        mounts,
        links,
        variables,
    })
}

/// Those of `paths` that exist.
fn resolved(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Resolved> {
    paths.into_iter().filter_map(resolve).collect()
}
