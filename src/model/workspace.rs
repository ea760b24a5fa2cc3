//! Where a card's work is done, and on whose authority.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::error::{Error, Result};
use super::input;
use super::names::names;
use super::text::Text;

names! {
    pub enum WorkspaceKind("workspace kind") {
        Scratch = "scratch",
        Dir = "dir",
        Worktree = "worktree",
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub kind: WorkspaceKind,
    /// An absolute path. Required for `dir`.
    #[serde(default, deserialize_with = "input::text")]
    pub path: Option<Text<2000>>,
    #[serde(default, deserialize_with = "input::text")]
    pub branch: Option<Text<160>>,
    #[serde(default, deserialize_with = "input::text")]
    #[schemars(skip)]
    pub source_path: Option<Text<2000>>,
    #[serde(default, deserialize_with = "input::text")]
    #[schemars(skip)]
    pub source_branch: Option<Text<160>>,
}

impl Workspace {
    pub fn check(&self) -> Result<()> {
        if self.kind == WorkspaceKind::Dir && !self.path.as_deref().is_some_and(|path| Path::new(path).is_absolute()) {
            return Err(Error::invalid("workspace.path: a dir workspace needs an absolute path"));
        }
        Ok(())
    }
}

/// Stamped by us whenever a workspace is set; a caller cannot supply it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkspaceAccess {
    /// An admin named the path, so it may lie outside the agent's own `workspace`.
    pub unrestricted: bool,
}
