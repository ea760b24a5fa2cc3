//! Makes on the host what needs no mount of its own, since bubblewrap reads the whole mount table again for each.
//!
//! A [`Mount::Empty`] becomes one real folder, with the files, links and folders that are directly in it.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::job::Mount;

/// What is left for bubblewrap to do at one place.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step<'a> {
    Read(PathBuf),
    Write(&'a Path),
    Link(&'a Path),
    Temporary,
}

/// The steps in their order, each with its place. `folder` is new and empty, and must outlast the sandbox.
pub(super) fn stage<'a>(mounts: &'a BTreeMap<PathBuf, Mount>, folder: &Path) -> io::Result<Vec<(&'a Path, Step<'a>)>> {
    let (mut steps, mut links) = (Vec::new(), Vec::new());
    // Where each `Empty` is on the host.
    let mut made = BTreeMap::<&Path, PathBuf>::new();
    for (number, (place, mount)) in mounts.iter().enumerate() {
        let above = place.ancestors().skip(1).find(|above| mounts.contains_key(*above));
        let within = above.and_then(|above| Some(made.get(above)?.join(place.strip_prefix(above).ok()?)));
        let is_within = within.is_some();
        let path = within.unwrap_or_else(|| folder.join(number.to_string()));
        if let Some(parent) = path.parent().filter(|parent| is_within && !parent.exists()) {
            fs::create_dir_all(parent)?;
        }
        // Bubblewrap cannot make a mount point in a folder that is read-only.
        let mount_point = |is_folder| match (is_within, is_folder) {
            (false, _) => Ok(()),
            (true, true) => fs::create_dir(&path),
            (true, false) => fs::write(&path, ""),
        };
        let step = match mount {
            Mount::Read(source) => mount_point(source.is_dir()).map(|()| Some(Step::Read(source.clone())))?,
            Mount::Write(source) => mount_point(source.is_dir()).map(|()| Some(Step::Write(source)))?,
            Mount::Temporary => mount_point(true).map(|()| Some(Step::Temporary))?,
            Mount::Link(target) if is_within => {
                links.push((target, path));
                None
            }
            Mount::Link(target) => Some(Step::Link(target)),
            Mount::File(contents) => {
                fs::write(&path, contents)?;
                (!is_within).then_some(Step::Read(path))
            }
            Mount::Empty => {
                fs::create_dir(&path)?;
                made.insert(place, path.clone());
                (!is_within).then_some(Step::Read(path))
            }
        };
        steps.extend(step.map(|step| (place.as_path(), step)));
    }
    // These come last, so that nothing is ever written through one.
    links.into_iter().try_for_each(|(target, path)| symlink(target, path))?;
    Ok(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mounts<const N: usize>(list: [(&str, Mount); N]) -> BTreeMap<PathBuf, Mount> {
        list.into_iter().map(|(place, mount)| (place.into(), mount)).collect()
    }

    #[test]
    fn a_made_folder_takes_one_mount_and_a_cover_inside_the_hosts_keeps_its_own() {
        let (folder, host) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mounts = mounts([
            ("/git", Mount::Empty),
            ("/git/info/exclude", Mount::File(b"target".into())),
            ("/git/link", Mount::Link("elsewhere".into())),
            ("/git/objects", Mount::Read(host.path().into())),
            ("/git/objects/secret", Mount::File(Vec::new())),
            ("/git/refs", Mount::Empty),
        ]);
        let git = folder.path().join("0");
        assert_eq!(
            stage(&mounts, folder.path()).unwrap(),
            [
                (Path::new("/git"), Step::Read(git.clone())),
                (Path::new("/git/objects"), Step::Read(host.path().into())),
                (Path::new("/git/objects/secret"), Step::Read(folder.path().join("4"))),
            ]
        );
        assert_eq!(fs::read(git.join("info/exclude")).unwrap(), b"target");
        assert_eq!(fs::read_link(git.join("link")).unwrap(), Path::new("elsewhere"));
        assert!(git.join("objects").is_dir() && git.join("refs").is_dir());
    }

    #[test]
    fn nothing_is_written_through_a_link() {
        let (folder, host) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mounts = mounts([
            ("/etc", Mount::Empty),
            ("/etc/link", Mount::Link(host.path().into())),
            ("/etc/link/file", Mount::File(b"text".into())),
        ]);
        stage(&mounts, folder.path()).unwrap();
        assert_eq!(fs::read_dir(host.path()).unwrap().count(), 0);
    }
}
