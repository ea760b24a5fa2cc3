//! What the operator has opened to a command. Everything else is closed.

use std::num::NonZeroU32;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::network::HostRule;

/// What keeps a command away from the rest of this machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    #[default]
    Bubblewrap,
    None,
}

/// Without isolation, none of the rest is enforced.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Policy {
    pub isolation: Isolation,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Exceptions to what is shown.
    pub hidden: Vec<PathBuf>,
    /// The hosts that it reaches unasked.
    pub network: Vec<HostRule>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Limits {
    /// For each process.
    pub memory_mb: NonZeroU32,
    /// Threads count too.
    pub processes: NonZeroU32,
    /// For each temporary folder.
    pub temp_mb: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory_mb: const { NonZeroU32::new(8192).expect("not zero") },
            processes: const { NonZeroU32::new(2048).expect("not zero") },
            temp_mb: const { NonZeroU32::new(2048).expect("not zero") },
        }
    }
}

pub(super) fn bytes(megabytes: NonZeroU32) -> u64 {
    u64::from(megabytes.get()) << 20
}

impl Policy {
    /// Whether all that this opens is open under `other` too. In doubt it is not.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        if other.isolation == Isolation::None || self.isolation == Isolation::None {
            return other.isolation == Isolation::None;
        }
        let (ours, theirs) = (self.limits, other.limits);
        // A path inside a listed folder may be a credential, which only its own listing shows. So paths must be equal.
        let is_readable = |path| other.readable.contains(path) || other.writable.contains(path);
        self.readable.iter().all(is_readable)
            && self.writable.iter().all(|path| other.writable.contains(path))
            && other.hidden.iter().all(|path| lies_in_any(path, &self.hidden))
            && (self.network.iter()).all(|rule| other.network.iter().any(|wider| wider.covers(rule)))
            && ours.memory_mb <= theirs.memory_mb
            && ours.processes <= theirs.processes
            && ours.temp_mb <= theirs.temp_mb
    }
}

fn lies_in_any(path: &Path, folders: &[PathBuf]) -> bool {
    let stays_inside = |rest: &Path| rest.components().all(|part| part != Component::ParentDir);
    folders
        .iter()
        .any(|folder| path.strip_prefix(folder).is_ok_and(stays_inside))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(change: impl FnOnce(&mut Policy)) -> Policy {
        let mut policy = Policy::default();
        change(&mut policy);
        policy
    }

    fn reaching(rule: &str) -> Policy {
        with(|policy| policy.network = vec![rule.parse().unwrap()])
    }

    #[track_caller]
    fn assert_narrower(narrow: &Policy, wide: &Policy) {
        assert!(narrow.is_within(wide) && !wide.is_within(narrow));
        assert!(narrow.is_within(narrow) && wide.is_within(wide));
    }

    #[test]
    fn each_thing_that_is_opened_makes_a_policy_wider() {
        let closed = Policy::default();
        let reads = with(|policy| policy.readable = vec!["/data".into()]);
        let writes = with(|policy| policy.writable = vec!["/data".into()]);
        assert_narrower(&closed, &reads);
        assert_narrower(&reads, &writes);
        assert_narrower(&closed, &reaching("example.org"));
        assert_narrower(&closed, &with(|policy| policy.limits.memory_mb = NonZeroU32::MAX));
        assert_narrower(&closed, &with(|policy| policy.limits.processes = NonZeroU32::MAX));
        assert_narrower(&closed, &with(|policy| policy.limits.temp_mb = NonZeroU32::MAX));
        assert_narrower(&writes, &with(|policy| policy.isolation = Isolation::None));
    }

    #[test]
    fn hiding_more_makes_a_policy_narrower() {
        let hiding = |path: &str| with(|policy| policy.hidden = vec![path.into()]);
        assert_narrower(&hiding("/opt/keys"), &Policy::default());
        assert_narrower(&hiding("/opt"), &hiding("/opt/keys"));
        assert!(!hiding("/opt").is_within(&hiding("/opt/../srv")));
    }

    #[test]
    fn a_readable_folder_does_not_cover_what_is_listed_inside_it() {
        let reading = |path: &str| with(|policy| policy.readable = vec![path.into()]);
        assert!(!reading("/home/ada/.ssh").is_within(&reading("/home/ada")));
    }

    #[test]
    fn a_wildcard_covers_public_hosts_only() {
        assert_narrower(&reaching("docs.example.org:443"), &reaching("docs.example.org"));
        assert_narrower(&reaching("docs.example.org"), &reaching("*.example.org"));
        assert_narrower(&reaching("*.eu.example.org"), &reaching("*.example.org"));
        assert_narrower(&reaching("*.example.org"), &reaching("*"));
        for private in ["127.0.0.1:5432", "localhost:5432", "10.0.0.5"] {
            assert!(!reaching(private).is_within(&reaching("*")));
        }
    }
}
