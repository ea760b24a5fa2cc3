//! What a new worktree depends on besides its commit, so that a spare can be told to be stale.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::racy::{Stamp, stamp_of};
use super::repository::Repository;
use super::rules::Rules;
use super::source::Checkout;

/// The starts of the keys in git's config that decide what a checkout writes.
const CHECKOUT_SETTINGS: &[&str] = &[
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "core.symlinks",
    "filter.",
    "lfs.",
    "submodule.",
];

pub(super) struct Inputs {
    pub layout: Layout,
    /// Each with its inode.
    pub copied: HashSet<(PathBuf, u64, Stamp)>,
}

/// If any of this differs, no file of a spare can be kept.
#[derive(PartialEq)]
pub(super) struct Layout {
    git_folder: PathBuf,
    pub subfolder: PathBuf,
    settings: Vec<(String, String)>,
    /// What the files of attributes outside the commit hold.
    attributes: [Option<Vec<u8>>; 2],
}

impl Inputs {
    pub(super) fn now(repository: &Repository, checkout: &Checkout, rules: &Rules) -> Self {
        let is_about_checkouts = |key: &str| CHECKOUT_SETTINGS.iter().any(|start| key.starts_with(start));
        let settings = repository.trusted_settings().unwrap_or_default();
        let stamp = |file: PathBuf| {
            let found = rules.workspace.as_ref()?.join(&file).symlink_metadata().ok()?;
            Some((file, found.ino(), stamp_of(&found)))
        };
        let copied = rules.copy.iter().flat_map(|entry| rules.files_to_copy(entry));
        let attributes = [
            Some(checkout.git_folder.join("info/attributes")),
            repository.global_attributes(),
        ];
        Self {
            layout: Layout {
                git_folder: checkout.git_folder.clone(),
                subfolder: checkout.subfolder.clone(),
                settings: settings
                    .iter()
                    .filter(|(key, _)| is_about_checkouts(key))
                    .cloned()
                    .collect(),
                attributes: attributes.map(|file| fs::read(file?).ok()),
            },
            copied: copied.filter_map(stamp).collect(),
        }
    }
}
