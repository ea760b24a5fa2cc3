//! Making a spare worktree as good as new at another commit, without writing all its files again.

use std::fs;
use std::path::Path;

use super::error::{Result, at};
use super::git::entries;
use super::index::as_path;
use super::worktree::Worktree;

impl Worktree {
    /// It was checked out from the commit `from`, and its `HEAD` has since been set to `start`.
    /// All that `copy` and `setup` left is moved to `bin`, since deleting it could take longer than a checkout.
    pub(super) async fn reset(&self, from: &str, start: &str, bin: &Self) -> Result<()> {
        fs::write(bin.unfinished_mark(), "").map_err(at(&bin.path))?;
        fs::create_dir(&bin.path).map_err(at(&bin.path))?;
        if self.home().exists() {
            fs::rename(self.home(), bin.home()).map_err(at(&bin.path))?;
        }
        // `setup` may have left something that git cannot replace, such as a read-only folder.
        if !self.move_files(from, &bin.path).await.unwrap_or(false) {
            fs::rename(&self.path, bin.path.join("all")).map_err(at(&self.path))?;
            self.create(start).await?;
        }
        Ok(())
    }

    /// Returns false where writing only the changed files would not give what a new checkout does.
    async fn move_files(&self, from: &str, bin: &Path) -> Result<bool> {
        let git = self.git().await?;
        let attributes = ":(glob)**/.gitattributes";
        let compare = ["diff-tree", "-r", "--quiet", from, "HEAD", "--", attributes];
        let (same_attributes, others) = tokio::try_join!(
            git.ask(&compare),
            git.run(&["ls-files", "-z", "--others", "--directory"], &[])
        )?;
        // Attributes decide how every file is written, and git looks neither in submodules nor in unreadable folders.
        if same_attributes.is_none() || self.path.join(".gitmodules").exists() || !others.warnings.is_empty() {
            return Ok(false);
        }
        for (number, name) in entries(&others.bytes).enumerate() {
            let other = self.path.join(as_path(name));
            fs::rename(&other, bin.join(number.to_string())).map_err(at(&other))?;
        }
        let moved = git.run(&["read-tree", "--reset", "-u", "HEAD"], &[]).await?;
        Ok(moved.warnings.is_empty())
    }
}
