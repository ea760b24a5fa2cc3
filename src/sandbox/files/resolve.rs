//! Following a path's links one by one, so that the sandbox can have the same links.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A path that exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Resolved {
    /// With no link in it.
    pub real: PathBuf,
    /// The links on the way there, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub is_folder: bool,
}

pub(super) fn resolve(path: impl AsRef<Path>) -> Option<Resolved> {
    resolve_from(Path::new("/"), path.as_ref())
}

/// `start` is a folder above `path` with no link in it, so only the rest need be looked at.
fn resolve_from(start: &Path, path: &Path) -> Option<Resolved> {
    let mut resolved = Resolved {
        real: start.into(),
        links: Vec::new(),
        is_folder: true,
    };
    resolved.walk(path.strip_prefix(start).ok()?)?;
    Some(resolved)
}

impl Resolved {
    /// Itself, or the folder that holds it.
    pub(super) fn folder(&self) -> &Path {
        self.real.parent().filter(|_| !self.is_folder).unwrap_or(&self.real)
    }

    /// A path that was found by way of this one, and so depends on the same links.
    pub(super) fn leading_to(&self, path: &Path) -> Option<Self> {
        let shared = self.folder().ancestors().find(|above| path.starts_with(above))?;
        let mut found = resolve_from(shared, path)?;
        found.links.extend(self.links.iter().cloned());
        Some(found)
    }

    fn walk(&mut self, path: &Path) -> Option<()> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::RootDir => (self.real, self.is_folder) = ("/".into(), true),
                Component::ParentDir => drop(self.real.pop()),
                part => {
                    self.real.push(part);
                    let kind = fs::symlink_metadata(&self.real).ok()?.file_type();
                    self.is_folder = kind.is_dir();
                    if kind.is_symlink() {
                        let target = fs::read_link(&self.real)
                            .ok()
                            .filter(|_| self.links.len() < MOST_LINKS)?;
                        self.links.push((self.real.clone(), target.clone()));
                        self.real.pop();
                        self.walk(&target)?;
                    }
                }
            }
        }
        Some(())
    }
}
