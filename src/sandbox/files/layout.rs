//! Turns what is to be shown and hidden into mounts. It looks at no file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::resolve::Resolved;
use super::system::TEMPORARY;
use crate::sandbox::error::Error;
use crate::sandbox::job::Mount;

/// The host's would show its processes, devices and services' sockets.
const OWN_FOLDERS: &[&str] = &["/proc", "/dev", "/run"];

/// From the weakest claim on a place to the strongest. Of nested places, the deepest decides.
#[derive(Default)]
pub(super) struct Wishes {
    /// Shown without being listed: the system, toolchains and the program.
    pub needed: Vec<Resolved>,
    pub hidden: Vec<Resolved>,
    pub readable: Vec<Resolved>,
    pub writable: Vec<Resolved>,
    /// The card's folder.
    pub root: PathBuf,
    pub given: Vec<(PathBuf, Mount)>,
    /// Hidden, whatever else is wished.
    pub ours: Vec<Resolved>,
}

/// Mounts by their place. The map's order puts a folder before all that is in it.
type Mounts = BTreeMap<PathBuf, Mount>;

impl Wishes {
    pub(super) fn mounts(self) -> Result<Mounts, Error> {
        let open: Vec<_> = self
            .writable
            .iter()
            .map(|path| &path.real)
            .chain([&self.root])
            .collect();
        let is_open = |path: &Path| open.iter().any(|folder| path.starts_with(folder));
        // A link that a worker could have planted would bring its target into the sandbox.
        let is_sound = |path: &&Resolved| !path.links.iter().any(|(link, _)| is_open(link));
        let needed = self.needed.iter().filter(|path| !is_open(&path.real)).filter(is_sound);
        let (readable, writable) = (
            self.readable.iter().filter(is_sound),
            self.writable.iter().filter(is_sound),
        );
        let read = |path: &Resolved| (path.real.clone(), Mount::Read(path.real.clone()));
        let write = |path: &PathBuf| (path.clone(), Mount::Write(path.clone()));

        let mut wished = Mounts::new();
        for path in needed.clone().chain(readable.clone()).chain(writable.clone()) {
            wished.extend(
                path.links
                    .iter()
                    .map(|(link, target)| (link.clone(), Mount::Link(target.clone()))),
            );
        }
        wished.extend(needed.map(read));
        wished.extend(self.hidden.iter().map(cover));
        wished.extend(TEMPORARY.iter().map(|place| (place.into(), Mount::Temporary)));
        let listed: Mounts = (readable.map(read))
            .chain(writable.map(|path| write(&path.real)))
            .chain([write(&self.root)])
            .collect();
        if let Some(path) = listed
            .keys()
            .find(|path| OWN_FOLDERS.iter().any(|own| Path::new(own).starts_with(path)))
        {
            return Err(Error::ShowsTooMuch(path.clone()));
        }
        for path in &self.ours {
            if path.real.parent().is_none() || listed.contains_key(&path.real) {
                return Err(Error::ShowsOurs(path.real.clone()));
            }
            if wished.get(&path.real) != Some(&Mount::Temporary) {
                wished.extend([cover(path)]);
            }
        }
        wished.extend(listed);

        let given: Mounts = self.given.into_iter().collect();
        wished.extend(given.clone());
        let mut mounts = Mounts::new();
        for (place, mount) in wished {
            if given.contains_key(&place) || has_effect(&mounts, &place, &mount) {
                pin_folders_above(&mut mounts, &place);
                mounts.insert(place, mount);
            }
        }
        Ok(mounts)
    }
}

fn cover(path: &Resolved) -> (PathBuf, Mount) {
    let cover = if path.is_folder {
        Mount::Empty
    } else {
        Mount::File(Vec::new())
    };
    (path.real.clone(), cover)
}

/// The nearest mount that holds `place`.
fn above<'a>(mounts: &'a Mounts, place: &Path) -> Option<(&'a PathBuf, &'a Mount)> {
    place
        .ancestors()
        .skip(1)
        .find_map(|folder| mounts.get_key_value(folder))
}

fn has_effect(mounts: &Mounts, place: &Path, mount: &Mount) -> bool {
    let above = above(mounts, place).map(|(_, mount)| mount);
    let is_in_sight = matches!(above, Some(Mount::Read(_) | Mount::Write(_)));
    match mount {
        Mount::Read(_) => !matches!(above, Some(Mount::Read(_))),
        Mount::Write(_) | Mount::Temporary => true,
        Mount::Link(_) => !is_in_sight,
        Mount::Empty | Mount::File(_) => is_in_sight,
    }
}

/// A mount point cannot be renamed. So a worker can neither move a hidden path out from under its cover for the next
/// run, nor put a link on the way to a mount.
fn pin_folders_above(mounts: &mut Mounts, place: &Path) {
    let Some((top, Mount::Write(source))) = above(mounts, place) else {
        return;
    };
    if top == source {
        let between = place.ancestors().skip(1).take_while(|folder| folder != top);
        let pins: Vec<_> = between
            .map(|folder| (folder.to_owned(), Mount::Write(folder.into())))
            .collect();
        mounts.extend(pins);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folders(paths: &[&str]) -> Vec<Resolved> {
        let folder = |path: &&str| Resolved {
            real: path.into(),
            links: Vec::new(),
            is_folder: true,
        };
        paths.iter().map(folder).collect()
    }

    fn through(link: &str, real: &str) -> Resolved {
        Resolved {
            real: real.into(),
            links: vec![(link.into(), real.into())],
            is_folder: true,
        }
    }

    /// Each mount as its kind and place, without the temporary folders and the card's own.
    fn planned(wishes: Wishes) -> Vec<String> {
        let mounts = Wishes {
            root: "/card".into(),
            ..wishes
        }
        .mounts()
        .unwrap();
        let describe = |(place, mount): (PathBuf, Mount)| {
            let kind = format!("{mount:?}");
            format!("{} {}", kind.split('(').next().unwrap(), place.display())
        };
        let lines = mounts.into_iter().map(describe);
        lines
            .filter(|line| !line.starts_with("Temporary") && line != "Write /card")
            .collect()
    }

    #[test]
    fn nothing_is_mounted_that_was_not_asked_for_or_is_there_already() {
        let wishes = Wishes {
            needed: [folders(&["/usr", "/usr/bin"]), vec![through("/bin", "/usr/bin")]].concat(),
            hidden: folders(&["/home/ada/.ssh"]),
            ours: folders(&["/var/lib/workboard"]),
            ..Wishes::default()
        };
        assert_eq!(planned(wishes), ["Link /bin", "Read /usr"]);
    }

    #[test]
    fn a_listed_folder_keeps_its_secrets_unless_they_are_listed_too() {
        let wishes = Wishes {
            readable: folders(&["/home", "/home/.aws"]),
            hidden: folders(&["/home/.aws", "/home/.ssh"]),
            ours: folders(&["/home/data"]),
            ..Wishes::default()
        };
        assert_eq!(planned(wishes), ["Read /home", "Empty /home/.ssh", "Empty /home/data"]);
    }

    #[test]
    fn our_own_folder_cannot_be_listed_and_is_not_shown_by_being_on_the_path() {
        let ours = || Wishes {
            ours: folders(&["/data"]),
            root: "/card".into(),
            ..Wishes::default()
        };
        let listed = Wishes {
            readable: folders(&["/data"]),
            ..ours()
        };
        assert!(matches!(listed.mounts(), Err(Error::ShowsOurs(path)) if path == Path::new("/data")));
        assert_eq!(
            planned(Wishes {
                needed: folders(&["/data"]),
                ..ours()
            }),
            [""; 0]
        );
    }

    #[test]
    fn the_whole_host_cannot_be_listed() {
        for path in ["/", "/run", "/proc"] {
            let wishes = Wishes {
                readable: folders(&[path]),
                root: "/card".into(),
                ..Wishes::default()
            };
            assert!(matches!(wishes.mounts(), Err(Error::ShowsTooMuch(_))), "{path}");
        }
    }

    #[test]
    fn a_link_that_a_worker_could_have_planted_is_not_followed() {
        let wishes = Wishes {
            needed: vec![through("/card/bin", "/secret")],
            readable: vec![through("/cache/docs", "/secret")],
            writable: [folders(&["/cache"]), vec![through("/cache/more", "/secret")]].concat(),
            ..Wishes::default()
        };
        assert_eq!(planned(wishes), ["Write /cache"]);
    }

    #[test]
    fn the_folders_above_a_hidden_path_cannot_be_renamed() {
        let wishes = Wishes {
            hidden: folders(&["/card/a/b/keys"]),
            ..Wishes::default()
        };
        assert_eq!(
            planned(wishes),
            ["Write /card/a", "Write /card/a/b", "Empty /card/a/b/keys"]
        );
    }
}
