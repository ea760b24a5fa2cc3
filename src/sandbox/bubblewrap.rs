//! The command line of bubblewrap, and what this release of it can do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tokio::process::Command;

use super::error::Error;
use super::job::Mount;
use super::policy::{Limits, bytes};
use super::programs::find_program;
use super::staging::{Step, stage};

type Version = (u32, u32);

/// The first release that can limit a temporary folder.
const SIZES: Version = (0, 7);
pub(super) const HOSTNAME: &str = "sandbox";

/// The user and group inside. Codex's own sandbox does not start under uid 0.
pub(super) fn identity() -> (u32, u32) {
    match (rustix::process::geteuid(), rustix::process::getegid()) {
        (user, _) if user.is_root() => (1000, 1000),
        (user, group) => (user.as_raw(), group.as_raw()),
    }
}

/// All but the program to run. What is made for the sandbox is written to `folder`.
pub(super) async fn command(
    mounts: &BTreeMap<PathBuf, Mount>,
    limits: Limits,
    cwd: &Path,
    folder: &Path,
) -> Result<Command, Error> {
    let program = find_program("bwrap").ok_or(Error::NoBubblewrap)?;
    let has_sizes = version(&program).await.is_none_or(|version| version >= SIZES);
    let (user, group) = identity();
    let mut command = Command::new(program);
    command
        .args(["--unshare-all", "--unshare-user", "--cap-drop", "ALL"])
        .args(["--new-session", "--die-with-parent", "--hostname", HOSTNAME])
        .args(["--uid", &user.to_string(), "--gid", &group.to_string()])
        .args(["--dev", "/dev", "--proc", "/proc"]);
    if rustix::process::geteuid().is_root() {
        // Root may write the kernel's settings without any capability, and bubblewrap leaves them writable.
        command.args(["--ro-bind", "/proc/sys", "/proc/sys"]);
    }
    for (place, step) in stage(mounts, folder).map_err(Error::Files)? {
        match step {
            Step::Read(source) => command.arg("--ro-bind").arg(source),
            Step::Write(source) => command.arg("--bind").arg(source),
            Step::Link(target) => command.arg("--symlink").arg(target),
            Step::Temporary if has_sizes => command.args(["--size", &bytes(limits.temp_mb).to_string(), "--tmpfs"]),
            Step::Temporary => command.arg("--tmpfs"),
        }
        .arg(place);
    }
    // These are in memory and have no limit, so they become read-only once all is mounted in them.
    command.args(["--remount-ro", "/", "--remount-ro", "/dev"]);
    command.arg("--chdir").arg(cwd).arg("--");
    Ok(command)
}

/// The limits that this machine cannot enforce, each with its fix.
pub(crate) async fn weaknesses() -> Vec<String> {
    let mut found = Vec::new();
    if let Some(program) = find_program("bwrap")
        && let Some((major, minor)) = version(&program).await.filter(|version| *version < SIZES)
    {
        found.push(format!(
            "bubblewrap {major}.{minor} is too old to limit temporary files. Install 0.12 or later"
        ));
    }
    if rustix::process::geteuid().is_root() {
        found.push("Linux does not limit root's number of processes. Run workboard as a user of its own".into());
    }
    found
}

async fn version(program: &Path) -> Option<Version> {
    static KNOWN: Mutex<Option<Version>> = Mutex::new(None);
    if let Some(known) = *KNOWN.lock() {
        return Some(known);
    }
    let printed = Command::new(program).arg("--version").output().await.ok()?.stdout;
    let mut numbers = str::from_utf8(&printed)
        .ok()?
        .trim()
        .strip_prefix("bubblewrap ")?
        .split('.');
    let version = (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
    Some(*KNOWN.lock().insert(version))
}
