//! What programs need beside their own files: the toolchains on `PATH`, and an agent's installation.
//!
//! A folder on `PATH` may belong to a project or to `~/.cargo`, so what lies around it is shown only if it looks
//! like a toolchain's own.

use std::env;
use std::path::{Path, PathBuf};

use super::resolve::{Resolved, resolve};

/// A `bin` with one of these in it and a `lib` beside it is part of a toolchain.
const TOOLCHAINS: &[&str] = &[
    "node", "python3", "rustc", "go", "java", "ruby", "perl", "php", "gcc", "clang",
];
/// Version managers whose `bin` starts programs from elsewhere in their folder.
const MANAGERS: &[&str] = &[".volta", ".pyenv", ".rbenv", ".asdf"];

/// A program, a script or a folder of programs, and what it needs.
pub(super) fn with_needs(path: &Path) -> Vec<Resolved> {
    let Some(start) = resolve(path) else { return Vec::new() };
    let folder = start.folder();
    let linked = TOOLCHAINS
        .iter()
        .map(|name| folder.join(name))
        .filter(|program| program.is_symlink());
    let mut shown = Vec::new();
    for program in linked
        .filter_map(|program| start.leading_to(&program))
        .chain([start.clone()])
    {
        shown.extend(
            installation(program.folder())
                .iter()
                .filter_map(|part| program.leading_to(part)),
        );
        shown.push(program);
    }
    shown
}

/// Where rustup keeps the toolchains that its programs on `PATH` stand for.
pub(super) fn rustup_home(search_path: &[PathBuf], home: &Path) -> Option<PathBuf> {
    search_path.iter().find(|folder| folder.join("rustup").exists())?;
    Some(env::var_os("RUSTUP_HOME").map_or_else(|| home.join(".rustup"), PathBuf::from))
}

pub(super) fn is_manager(folder: &Path) -> bool {
    MANAGERS.iter().any(|name| folder.ends_with(name))
}

fn installation(folder: &Path) -> Vec<PathBuf> {
    let mut shown = vec![folder.to_owned()];
    let packages = folder.ancestors().filter(|above| above.ends_with("node_modules"));
    shown.extend(packages.last().map(Into::into));
    let Some(prefix) = folder.parent() else { return shown };
    let is_bin = folder.ends_with("bin");
    let is_managed = folder.ends_with("shims") || (is_bin && is_manager(prefix));
    let is_toolchain = || prefix.join("lib").is_dir() && TOOLCHAINS.iter().any(|name| folder.join(name).exists());
    // These hold much else, even when a toolchain has been installed into them.
    let is_shared = || prefix.ends_with(".local") || prefix.join(".git").exists();
    if is_managed || (is_bin && is_toolchain() && !is_shared()) {
        shown.push(prefix.into());
    } else if is_bin {
        shown.push(prefix.join("lib/node_modules"));
    }
    shown
}
