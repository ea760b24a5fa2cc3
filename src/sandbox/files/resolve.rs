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
    let path = Some(path.as_ref()).filter(|path| path.is_absolute())?;
    let mut resolved = Resolved {
        real: PathBuf::new(),
        links: Vec::new(),
        is_folder: true,
    };
    resolved.walk(path)?;
    Some(resolved)
}

impl Resolved {
    /// Itself, or the folder that holds it.
    pub(super) fn folder(&self) -> &Path {
        self.real.parent().filter(|_| !self.is_folder).unwrap_or(&self.real)
    }

    /// A path that was found by way of this one, and so depends on the same links.
    pub(super) fn leading_to(&self, path: &Path) -> Option<Self> {
        let mut found = resolve(path)?;
        found.links.extend(self.links.iter().cloned());
        Some(found)
    }

    fn walk(&mut self, path: &Path) -> Option<()> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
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
