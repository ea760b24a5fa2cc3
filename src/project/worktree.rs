//! One card's worktree and branch: made or reused, committed after each attempt, removed when that loses nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::Git;

/// The most of a diff that is kept. The branch has the rest.
const DIFF_BYTES: u64 = 512 * 1024;
/// Ignored folders that tools rebuild. A folder with a `CACHEDIR.TAG`, such as Cargo's `target`, is another.
const CACHES: &[&str] = &["node_modules", "__pycache__"];

pub(super) struct Worktree {
    pub path: PathBuf,
    pub branch: String,
    /// The repository's shared git folder.
    pub repository: PathBuf,
}

/// All that a card's branch changes, over all its attempts.
#[derive(Debug)]
pub(crate) struct Changes {
    pub branch: String,
    /// As in "2 files changed, 5 insertions(+)".
    pub summary: String,
    pub diff: String,
}

impl Worktree {
    /// Git's own folder for this worktree, which it names after the worktree's.
    fn git_folder(&self) -> PathBuf {
        self.repository
            .join("worktrees")
            .join(self.path.file_name().unwrap_or_default())
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// Makes the worktree unless it is there. The branch starts at `start` unless it is there.
    pub async fn ensure(&self, start: &str) -> Result<(), String> {
        let git_folder = self.git_folder();
        if !self.path.exists() {
            // Left behind when the worktree was deleted by hand; git would otherwise refuse the path.
            remove(&git_folder).await?;
            let git = Git::around(&self.repository);
            let target = match git.commit(&self.reference()).await {
                Some(_) => vec![self.branch.as_str()],
                None => vec!["-b", &self.branch, start],
            };
            let add = ["worktree", "add", "--quiet", "--no-checkout"]
                .map(OsStr::new)
                .into_iter();
            let arguments: Vec<_> = add
                .chain([self.path.as_os_str()])
                .chain(target.iter().map(OsStr::new))
                .collect();
            git.run(&arguments, &[], 0).await?;
        }
        // The index is written last, so this also finishes a checkout that a crash cut short.
        if !git_folder.join("index").exists() {
            self.git()
                .await?
                .bytes(&["read-tree", "--reset", "-u", &self.reference()])
                .await?;
        }
        Ok(())
    }

    /// Commits the files as they are on the card's branch, whatever a worker may have checked out meanwhile.
    pub async fn commit(&self, author: &str, message: &str, start: &str) -> Result<Changes, String> {
        let git = self
            .git()
            .await?
            .with("user.name", author)
            .with("user.email", "workboard@localhost");
        // New files go first, since one may stand where a tracked file or folder was, and so settle that too.
        for kind in ["--others", "--modified"] {
            let files = git.bytes(&["ls-files", "-z", kind, "--exclude-standard"]).await?;
            git.run(
                &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
                &files,
                0,
            )
            .await?;
        }
        let tree = git.text(&["write-tree"]).await?;
        let reference = self.reference();
        let tip = git.commit(&reference).await.ok_or("the card's branch was deleted")?;
        if tree != git.text(&["rev-parse", &format!("{tip}^{{tree}}")]).await? {
            let arguments = ["commit-tree", "--no-gpg-sign", "-p", &tip, &tree];
            let commit = git
                .run(&arguments, message.replace('\0', "").as_bytes(), u64::MAX)
                .await?;
            git.bytes(&[
                "update-ref",
                "--no-deref",
                &reference,
                String::from_utf8_lossy(&commit).trim(),
                &tip,
            ])
            .await?;
        }
        git.bytes(&["symbolic-ref", "HEAD", &reference]).await?;

        let base = git.text(&["merge-base", start, &reference]).await?;
        let compare = |form| {
            [
                "diff-tree",
                "-r",
                "-M",
                "--no-ext-diff",
                "--no-textconv",
                form,
                &base,
                &tree,
            ]
        };
        let summary = Some(git.text(&compare("--shortstat")).await?).filter(|summary| !summary.is_empty());
        let mut diff = git.run(&compare("--patch"), &[], DIFF_BYTES).await?;
        if diff.len() as u64 == DIFF_BYTES {
            diff.truncate(diff.iter().rposition(|byte| *byte == b'\n').unwrap_or(0));
            diff.extend(b"\n[The rest of this diff is on the branch.]\n");
        }
        Ok(Changes {
            branch: self.branch.clone(),
            summary: summary.unwrap_or_else(|| "no files changed".into()),
            diff: String::from_utf8_lossy(&diff).into_owned(),
        })
    }

    /// Removes the worktree if the branch holds all of it but caches. The branch stays.
    pub async fn remove_if_saved(&self) -> Result<(), String> {
        let git = self.git().await?;
        let staged = git
            .bytes(&["diff-index", "--cached", "--name-only", &self.reference()])
            .await?;
        let changed = git.bytes(&["ls-files", "--modified"]).await?;
        let others = git
            .bytes(&["ls-files", "-z", "--others", "--directory", "--no-empty-directory"])
            .await?;
        let tracked = git.bytes(&["ls-files", "-z", "--stage"]).await?;
        let in_tree = |name: &[u8]| self.path.join(OsStr::from_bytes(name));
        let is_cache =
            |path: PathBuf| CACHES.iter().any(|name| path.ends_with(name)) || path.join("CACHEDIR.TAG").exists();
        let submodules = entries(&tracked).filter(|entry| entry.starts_with(b"160000 "));
        let mut submodules = submodules.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1));
        let saved = staged.is_empty()
            && changed.is_empty()
            && entries(&others).all(|name| is_cache(in_tree(name)))
            && submodules.all(|name| !in_tree(name).read_dir().is_ok_and(|mut files| files.next().is_some()));
        if saved {
            // Half a worktree would read as work that deleted the other half, so it is moved away whole first.
            let trash = self.path.with_file_name(".trash");
            remove(&trash).await?;
            tokio::fs::rename(&self.path, &trash)
                .await
                .map_err(|error| error.to_string())?;
            remove(&trash).await?;
            remove(&self.git_folder()).await?;
        }
        Ok(())
    }

    async fn git(&self) -> Result<Git, String> {
        Git::open(&self.git_folder(), &self.path).await
    }
}

fn entries(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}

async fn remove(folder: &Path) -> Result<(), String> {
    match tokio::fs::remove_dir_all(folder).await {
        Err(error) if folder.exists() => Err(format!("{} could not be removed: {error}", folder.display())),
        _ => Ok(()),
    }
}
