//! Finding programs on our own `PATH`.

use std::env;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

/// The folders on `PATH`. Relative ones are left out: they would name files in the worker's own folder.
pub(crate) fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect()
}

pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
    if Path::new(name).is_absolute() {
        return Some(PathBuf::from(name)).filter(runs);
    }
    search_path().into_iter().map(|folder| folder.join(name)).find(runs)
}
