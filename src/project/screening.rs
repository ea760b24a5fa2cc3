//! Finding the changed files that must not be committed, before git reads any of them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use secrecy::{ExposeSecret, SecretString};

use super::error::{Result, at};
use super::git::Git;
use super::index::as_path;
use super::rules::Rules;
use super::worktree::Worktree;

const CHUNK_BYTES: u64 = 1 << 20;

/// Something in a worktree that is not in the commit.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum LeftOut {
    #[error("{} is in a submodule", .0.display())]
    InSubmodule(PathBuf),
    #[error("{} has a name that git refuses", .0.display())]
    Refused(PathBuf),
    /// In git's own words, which name the folder.
    #[error("{0}")]
    Unreadable(String),
    #[error("{} holds a secret that was passed in or copied", .0.display())]
    Secret(PathBuf),
    #[error("{} is a copied file that git no longer ignores", .0.display())]
    Copied(PathBuf),
    #[error("{} is {} MB, over the board's max_file_mb of {}", path.display(), bytes.div_ceil(1 << 20), limit >> 20)]
    TooLarge { path: PathBuf, bytes: u64, limit: u64 },
    #[error("{} needs a filter, and only those of a configured workspace are run", .0.display())]
    NeedsFilter(PathBuf),
}

/// What may not be committed.
pub(crate) struct Screen<'a> {
    pub rules: &'a Rules,
    pub secrets: Vec<SecretString>,
    /// A value that this commit holds already is no secret.
    pub base: &'a str,
}

/// What reading one file showed.
struct Reading {
    bytes: u64,
    /// By their places in the list of secrets.
    secrets: Vec<usize>,
}

impl Worktree {
    /// Returns why, for each of `names` that must stay out.
    pub(super) async fn screen<'n>(
        &self,
        git: &Git,
        screen: &Screen<'_>,
        names: &[&'n [u8]],
    ) -> Result<BTreeMap<&'n [u8], LeftOut>> {
        let (root, secrets) = (self.path.clone(), screen.secrets.clone());
        let paths: Vec<_> = names.iter().map(|name| as_path(name).to_owned()).collect();
        let sizes = paths
            .iter()
            .map(|path| root.join(path).symlink_metadata().map_or(0, |file| file.len()));
        let limit = screen.rules.largest_file;
        let is_trusted = self.repository.checkout.is_some();
        let to_ask = names
            .iter()
            .zip(sizes.collect::<Vec<_>>())
            .filter(|(_, bytes)| *bytes > limit || !is_trusted);
        let filters = filters_of(git, to_ask.map(|(name, _)| *name).collect()).await?;
        let is_in_lfs =
            |name: &[u8]| filters.get(name).is_some_and(|filter| filter == b"lfs") && self.repository.uses_lfs();
        let limits: Vec<_> = names
            .iter()
            .map(|name| if is_in_lfs(name) { u64::MAX } else { limit })
            .collect();
        let read_all = move || {
            let finders: Vec<_> = secrets
                .iter()
                .map(|secret| Finder::new(secret.expose_secret()))
                .collect();
            paths
                .iter()
                .zip(limits)
                .map(|(path, limit)| read(&root, path, &finders, limit))
                .collect::<Vec<_>>()
        };
        let readings = tokio::task::spawn_blocking(read_all)
            .await
            .map_err(io::Error::other)
            .map_err(at(&self.path))?;

        let copied = self.copied_paths(screen.rules);
        let (mut kept_out, mut is_public) = (BTreeMap::new(), HashMap::new());
        for (&name, reading) in names.iter().zip(readings) {
            let path = as_path(name).to_owned();
            let Reading { bytes, secrets } = match reading {
                Ok(reading) => reading,
                Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                    continue;
                }
                Err(cause) => {
                    kept_out.insert(
                        name,
                        LeftOut::Unreadable(format!("{} cannot be read: {cause}", path.display())),
                    );
                    continue;
                }
            };
            for &secret in &secrets {
                if let Entry::Vacant(unknown) = is_public.entry(secret) {
                    unknown.insert(self.is_in_commit(screen.base, &screen.secrets[secret]).await?);
                }
            }
            let why = if copied.contains(&path)
                && git
                    .bytes(&["cat-file", "-e", &format!("{}:{}", screen.base, path.display())])
                    .await
                    .is_err()
            {
                LeftOut::Copied(path)
            } else if secrets.iter().any(|secret| !is_public[secret]) {
                LeftOut::Secret(path)
            } else if !is_trusted && filters.contains_key(name) {
                LeftOut::NeedsFilter(path)
            } else if bytes > limit && !is_in_lfs(name) && !self.is_only_moved(git, screen.base, &path).await? {
                LeftOut::TooLarge { path, bytes, limit }
            } else {
                continue;
            };
            kept_out.insert(name, why);
        }
        Ok(kept_out)
    }

    /// Whether `commit` has the same contents under some name, so that the file adds nothing to the repository.
    async fn is_only_moved(&self, git: &Git, commit: &str, path: &Path) -> Result<bool> {
        let object = git
            .run(&["hash-object".as_ref(), "--".as_ref(), path.as_os_str()], &[])
            .await?
            .text();
        Ok(git
            .text(&["ls-tree", "-r", "--object-only", commit])
            .await?
            .lines()
            .any(|listed| listed == object))
    }

    async fn is_in_commit(&self, commit: &str, secret: &SecretString) -> Result<bool> {
        // Git takes each line for a pattern of its own, so the longest stands for all.
        let line = secret
            .expose_secret()
            .lines()
            .max_by_key(|line| line.len())
            .unwrap_or_default();
        let search = ["grep", "--files-with-matches", "--fixed-strings", "-f", "-", commit];
        Ok(!self
            .repository
            .git_without_files()
            .run_or_one(&search, line.as_bytes())
            .await?
            .is_empty())
    }
}

/// The filter that each of `names` has, if any.
async fn filters_of(git: &Git, names: Vec<&[u8]>) -> Result<HashMap<Vec<u8>, Vec<u8>>> {
    if names.is_empty() {
        return Ok(HashMap::new());
    }
    let listed = git
        .run(&["check-attr", "-z", "--stdin", "filter"], &names.join(&0))
        .await?
        .bytes;
    let fields: Vec<_> = listed.split(|byte| *byte == 0).collect();
    let is_named = |entry: &&[&[u8]]| !matches!(entry[2], b"unspecified" | b"unset" | b"set");
    Ok(fields
        .chunks_exact(3)
        .filter(is_named)
        .map(|entry| (entry[0].to_vec(), entry[2].to_vec()))
        .collect())
}

/// Looks in the file's name, and in its contents or the target of its link. A file over `limit` is not opened.
fn read(root: &Path, path: &Path, secrets: &[Finder], limit: u64) -> io::Result<Reading> {
    let (file, mut found) = (root.join(path), vec![false; secrets.len()]);
    let kind = file.symlink_metadata()?;
    let mut search = |bytes: &[u8]| {
        found
            .iter_mut()
            .zip(secrets)
            .for_each(|(found, secret)| *found = *found || secret.find(bytes).is_some());
    };
    search(path.as_os_str().as_bytes());
    if kind.is_symlink() {
        search(fs::read_link(&file)?.as_os_str().as_bytes());
    } else if kind.is_file() && kind.len() <= limit {
        let (mut file, mut window) = (File::open(file)?, Vec::new());
        // Chunks overlap, since a secret may lie across two.
        let overlap = secrets.iter().map(|secret| secret.needle().len()).max();
        while let Some(overlap) = overlap
            && file.by_ref().take(CHUNK_BYTES).read_to_end(&mut window)? > 0
        {
            search(&window);
            window.drain(..window.len().saturating_sub(overlap));
        }
    }
    Ok(Reading {
        bytes: if kind.is_file() { kind.len() } else { 0 },
        secrets: (0..secrets.len()).filter(|secret| found[*secret]).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_across_two_chunks() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(
            folder.path().join("dump"),
            "x".repeat(CHUNK_BYTES as usize - 3) + "hunter2",
        )
        .unwrap();
        let secrets = [Finder::new("absent"), Finder::new("hunter2")];
        assert_eq!(
            read(folder.path(), Path::new("dump"), &secrets, u64::MAX)
                .unwrap()
                .secrets,
            [1]
        );
    }
}
