//! A worktree's submodules: checking out their files, and finding what a worker changed in them.
//!
//! They get files only, and no `.git`. Their commits are fetched once, into a store that all of a repository's
//! worktrees share. Their addresses come from the base, never from a card's tree.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};

use super::error::{GitError, ProjectError, Result, at};
use super::folder::without_links;
use super::git::{Git, entries};
use super::index::{Index, as_path, has_files};
use super::repository::Repository;
use super::worktree::Worktree;

const STORE: &str = ".submodules";

/// A repository that has submodules.
struct Parent {
    git: Git,
    /// Relative to the worktree.
    path: PathBuf,
    /// The commit whose `.gitmodules` counts.
    commit: String,
    /// What a relative address starts from.
    url: String,
    /// The operator's own git folder for it.
    git_folder: PathBuf,
}

impl Worktree {
    /// Brings each submodule's files to the commit that the index names.
    pub(super) async fn fill_submodules(&self, git: &Git, base: &str, remote: Option<&str>) -> Result<()> {
        let repository = &self.repository;
        let Some(checkout) = repository
            .checkout
            .as_ref()
            .filter(|_| self.path.join(".gitmodules").exists())
        else {
            return Ok(());
        };
        let url = remote.and_then(|remote| repository.setting(&format!("remote.{remote}.url")));
        let mut pending = vec![Parent {
            git: git.clone(),
            path: PathBuf::new(),
            commit: base.to_owned(),
            url: url.map_or_else(|| checkout.to_string_lossy().into_owned(), str::to_owned),
            git_folder: repository.git_folder.clone(),
        }];
        while let Some(parent) = pending.pop() {
            let blob = format!("{}:.gitmodules", parent.commit);
            // A commit with no such file names no submodule.
            let listed = parent
                .git
                .text(&["config", "--blob", &blob, "--list", "-z"])
                .await
                .unwrap_or_default();
            let settings: Vec<_> = listed.split('\0').filter_map(|entry| entry.split_once('\n')).collect();
            for (path, commit) in Index::read(&parent.git).await?.submodules() {
                let name = settings
                    .iter()
                    .find(|(key, value)| key.ends_with(".path") && Path::new(value) == path);
                if let Some(name) = name.and_then(|(key, _)| key.strip_prefix("submodule.")?.strip_suffix(".path")) {
                    pending.extend(self.fill_submodule(&parent, &settings, name, &path, commit).await?);
                }
            }
        }
        Ok(())
    }

    async fn fill_submodule(
        &self,
        parent: &Parent,
        settings: &[(&str, &str)],
        name: &str,
        path: &Path,
        commit: String,
    ) -> Result<Option<Parent>> {
        let (repository, path) = (&self.repository, parent.path.join(path));
        // The operator's settings are about the top repository's submodules only.
        let operators = |key: &str| {
            repository
                .setting(&format!("submodule.{name}.{key}"))
                .filter(|_| parent.path.as_os_str().is_empty())
        };
        let setting = |key: &str| {
            let listed = settings
                .iter()
                .rfind(|(listed, _)| *listed == format!("submodule.{name}.{key}"));
            operators(key).or(listed.map(|(_, value)| *value))
        };
        let (Some(folder), Some(url), Some(git_folder)) = (
            without_links(&self.path, &path),
            setting("url").filter(|_| setting("update") != Some("none")),
            without_links(&parent.git_folder.join("modules"), Path::new(name)),
        ) else {
            return Ok(None);
        };
        let index = self.submodule_index(&path);
        if !index.exists() && has_files(&folder) {
            return Ok(None);
        }
        let url = resolve(url, &parent.url);
        let fetched = repository.fetch_submodule(&commit, &git_folder, &url).await;
        let store = fetched.map_err(|cause| ProjectError::Submodule {
            path: path.clone(),
            cause,
        })?;
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let git = store
            .on(&repository.folder.join(STORE), &folder)
            .with_variable("GIT_INDEX_FILE", &index);
        let how = if index.exists() && has_files(&folder) {
            "-m"
        } else {
            "--reset"
        };
        git.bytes(&["read-tree", how, "-u", &commit]).await?;
        Ok(Some(Parent {
            git,
            path,
            commit,
            url,
            git_folder,
        }))
    }

    fn submodule_index(&self, path: &Path) -> PathBuf {
        let name = hex::encode(&digest(&SHA256, path.as_os_str().as_bytes()).as_ref()[..8]);
        self.git_folder().join(format!("submodule-{name}"))
    }

    /// The files in which each submodule's folder differs from its commit. Our commit holds none of those.
    ///
    /// A worker may have written a git config there, so only objects are borrowed from it.
    pub(super) async fn changes_in_submodules(
        &self,
        git: &Git,
        mut pending: Vec<(PathBuf, String)>,
    ) -> Result<Vec<PathBuf>> {
        let mut changed = Vec::new();
        while let Some((path, commit)) = pending.pop() {
            let Some(folder) = without_links(&self.path, &path).filter(|folder| has_files(folder)) else {
                continue;
            };
            let scratch = tempfile::tempdir().map_err(at(&folder))?;
            let index = scratch.path().join("index");
            // With the index that they were checked out with, unchanged files need not be read.
            let objects = if fs::copy(self.submodule_index(&path), &index).is_ok() {
                self.repository.folder.join(STORE).join("objects")
            } else {
                let link = fs::read_to_string(folder.join(".git")).unwrap_or_default();
                folder
                    .join(link.strip_prefix("gitdir: ").map_or(".git", str::trim_end))
                    .join("objects")
            };
            let git = git
                .clone()
                .on(&self.repository.git_folder, &folder)
                .with_variable("GIT_INDEX_FILE", index)
                .with_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects);
            // If it was never checked out the index stays empty, and every file there counts as new.
            if git.commit(&commit).await?.is_some() {
                git.bytes(&["read-tree", "--reset", &commit]).await?;
            }
            let files = git
                .bytes(&["ls-files", "-z", "--others", "--modified", "--exclude-standard"])
                .await?;
            changed.extend(entries(&files).map(|name| path.join(as_path(name))));
            let nested = Index::read(&git).await?.submodules();
            pending.extend(nested.into_iter().map(|(inner, commit)| (path.join(inner), commit)));
        }
        Ok(changed)
    }
}

impl Repository {
    /// Gets `commit` into the store, from the operator's own copy if that has it, and returns git for the store.
    async fn fetch_submodule(&self, commit: &str, operators: &Path, url: &str) -> Result<Git, GitError> {
        let store = self.folder.join(STORE);
        let git = self
            .git
            .clone()
            .in_folder(&self.folder)
            .with_variable("GIT_DIR", &store);
        let _store = self.locks.lock(&store).await;
        if !store.join("objects").exists() {
            let format = self.setting("extensions.objectformat").unwrap_or("sha1");
            git.bytes(&[
                "init",
                "--quiet",
                "--bare",
                "--template=",
                &format!("--object-format={format}"),
            ])
            .await?;
        }
        let kept = format!("refs/kept/{commit}");
        if git.commit(&kept).await?.is_some() {
            return Ok(git);
        }
        let fetch = async |git: &Git, from: &OsStr, refspec: &str| {
            let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--"].map(OsStr::new);
            git.run(&[&fetch[..], &[from, refspec.as_ref()]].concat(), &[]).await
        };
        // As in `git submodule`, an address from a file in the repository may not use every transport.
        let cautious = git.clone().with_variable("GIT_PROTOCOL_FROM_USER", "0");
        if fetch(&git, operators.as_os_str(), commit).await.is_err()
            && fetch(&cautious, url.as_ref(), commit).await.is_err()
        {
            // Some servers give out only branches.
            fetch(&cautious, url.as_ref(), "+refs/heads/*:refs/fetched/*").await?;
        }
        git.bytes(&["update-ref", &kept, commit]).await?;
        Ok(git)
    }
}

/// An address that begins with `./` or `../` is relative to the parent's own.
fn resolve(mut url: &str, parent: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.to_owned();
    }
    let mut resolved = format!("{}/", parent.trim_end_matches('/'));
    loop {
        if let Some(rest) = url.strip_prefix("../") {
            resolved.pop();
            resolved.truncate(resolved.rfind(['/', ':']).map_or(0, |at| at + 1));
            url = rest;
        } else if let Some(rest) = url.strip_prefix("./") {
            url = rest;
        } else {
            return resolved + url;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_address_starts_at_the_parents() {
        assert_eq!(
            resolve("../lib.git", "https://example.org/team/shop.git/"),
            "https://example.org/team/lib.git"
        );
        assert_eq!(
            resolve("../../other/lib", "git@example.org:team/shop"),
            "git@example.org:other/lib"
        );
        assert_eq!(resolve("./lib", "/srv/shop"), "/srv/shop/lib");
        assert_eq!(
            resolve("https://example.org/lib", "/srv/shop"),
            "https://example.org/lib"
        );
    }
}
