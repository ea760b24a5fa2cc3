//! The `[boards.*]` sections of the config file.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Component, Path, PathBuf};

use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::model::{BoardId, Land};
use crate::project::Rules;
use crate::sandbox::HostRule;

/// The `[boards.*]` sections by board.
pub type Boards = BTreeMap<BoardId, BoardSettings>;

/// One `[boards.NAME]` section.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BoardSettings {
    /// Wins over an agent's.
    pub workspace: Option<PathBuf>,
    pub base: Option<String>,
    /// Ignored files and folders to copy into each worktree.
    pub copy: Vec<PathBuf>,
    /// A shell command for each new worktree.
    pub setup: Option<String>,
    /// Whether `serve` keeps a worktree ready for the next card.
    pub spare: bool,
    /// A shell command that must exit with 0.
    pub check: Option<String>,
    /// Times in a row that a failure goes back to the agent before the card blocks.
    pub check_retries: u32,
    /// For one run of `setup` or of `check`.
    pub timeout_seconds: NonZeroU32,
    pub land: Option<Land>,
    /// A larger file is left out of a card's commit.
    pub max_file_mb: NonZeroU32,
    /// Opened to every agent on this board, beside its own.
    pub(crate) network: Vec<HostRule>,
    /// For the times that are typed on this board, as in `Europe/Berlin`.
    pub timezone: Option<String>,
}

impl Default for BoardSettings {
    fn default() -> Self {
        Self {
            workspace: None,
            base: None,
            copy: Vec::new(),
            setup: None,
            spare: true,
            check: None,
            check_retries: 2,
            timeout_seconds: const { NonZeroU32::new(1800).expect("not zero") },
            land: None,
            // GitHub warns from here, and refuses twice this.
            max_file_mb: const { NonZeroU32::new(50).expect("not zero") },
            network: Vec::new(),
            timezone: None,
        }
    }
}

impl BoardSettings {
    /// The error begins with the key at fault.
    pub(super) fn validate(&self) -> Result<(), String> {
        let is_inside = |path: &&PathBuf| {
            let mut parts = path.components().filter(|part| *part != Component::CurDir).peekable();
            parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(name) if name != ".git"))
        };
        if let Some(path) = self.copy.iter().find(|path| !is_inside(path)) {
            return Err(format!(
                "copy takes paths inside the workspace, which \"{}\" is not",
                path.display()
            ));
        }
        for (key, command) in [("setup", &self.setup), ("check", &self.check)] {
            if command.as_ref().is_some_and(|command| command.trim().is_empty()) {
                return Err(format!("{key} is blank: give a command, or leave the key out"));
            }
        }
        if self.timezone.as_ref().is_some_and(|name| TimeZone::get(name).is_err()) {
            return Err("timezone takes the name of a zone, such as \"Europe/Berlin\"".into());
        }
        let is_no_branch = |name: &String| {
            name.is_empty()
                || name.starts_with('-')
                || name.contains(|it: char| it.is_whitespace() || "~^:?*[\\".contains(it))
        };
        if self.base.as_ref().is_some_and(is_no_branch) {
            return Err("base takes the name of a branch, such as \"main\"".into());
        }
        Ok(())
    }

    pub(super) fn rules(&self, agents_workspace: Option<&Path>) -> Rules {
        Rules {
            workspace: self.workspace.clone().or(agents_workspace.map(Path::to_owned)),
            base: self.base.clone(),
            copy: self.copy.clone(),
            land: self.land,
            largest_file: u64::from(self.max_file_mb.get()) << 20,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_refused_by_its_key() {
        for (line, key) in [
            ("copy = ['../.env']", "copy"),
            ("copy = ['/etc/passwd']", "copy"),
            ("copy = ['.']", "copy"),
            ("copy = ['.git/config']", "copy"),
            ("check = ' '", "check"),
            ("timezone = 'Berlin'", "timezone"),
            ("base = '--upload-pack=x'", "base"),
        ] {
            let board: BoardSettings = toml::from_str(line).unwrap();
            assert!(board.validate().unwrap_err().starts_with(key), "{line}");
        }
        let board: BoardSettings = toml::from_str("copy = ['./.env', 'certs/']\nbase = 'release/2'").unwrap();
        assert_eq!(board.validate(), Ok(()));
    }
}
