//! What programs need beside their own files: the toolchains on `PATH`, and an agent's installation.
//!
//! A folder on `PATH` may belong to a project or to `~/.cargo`, so what lies around it is shown only if it looks
//! like a toolchain's own.

use std::env;
use std::path::{Path, PathBuf};

/// A `bin` with one of these in it and a `lib` beside it is part of a toolchain.
const TOOLCHAINS: &[&str] = &[
    "node", "python3", "rustc", "go", "java", "ruby", "perl", "php", "gcc", "clang",
];
/// Version managers whose `bin` starts programs from elsewhere in their folder.
const MANAGERS: &[&str] = &[".volta", ".pyenv", ".rbenv", ".asdf"];

/// `folder`, which holds programs, and what they need.
pub(super) fn around(folder: &Path) -> Vec<PathBuf> {
    let mut shown = installation(folder);
    for name in TOOLCHAINS {
        let program = folder.join(name);
        if program.is_symlink()
            && let Ok(real) = program.canonicalize()
        {
            shown.extend(real.parent().into_iter().flat_map(installation));
            shown.push(program);
        }
    }
    shown
}

/// `file`, which is a program or a script, and what it needs.
pub(super) fn with_program(file: &Path) -> Vec<PathBuf> {
    let real = file.canonicalize().ok();
    let mut shown = real.as_deref().and_then(Path::parent).map(around).unwrap_or_default();
    shown.push(file.into());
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
    let Ok(real) = folder.canonicalize() else {
        return Vec::new();
    };
    let mut shown = vec![folder.to_owned()];
    let packages = real.ancestors().filter(|above| above.ends_with("node_modules"));
    shown.extend(packages.last().map(Into::into));
    let Some(prefix) = real.parent() else { return shown };
    let is_bin = real.ends_with("bin");
    let is_managed = real.ends_with("shims") || (is_bin && is_manager(prefix));
    let is_toolchain = || prefix.join("lib").is_dir() && TOOLCHAINS.iter().any(|name| real.join(name).exists());
    // These hold much else, even when a toolchain has been installed into them.
    let is_shared = || prefix.ends_with(".local") || prefix.join(".git").exists();
    if is_managed || (is_bin && is_toolchain() && !is_shared()) {
        shown.push(prefix.into());
    } else if is_bin {
        shown.push(prefix.join("lib/node_modules"));
    }
    shown
}
