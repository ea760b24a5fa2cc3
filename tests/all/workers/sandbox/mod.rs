//! What a worker can and cannot reach. Every decoy is a file or a loopback port that the test makes.

mod checkup;
mod files;
mod limits;
mod network;
mod secrets;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::support::agent::scripted_agent;

fn isolated(settings: &str) -> Install {
    let wb = install("");
    wb.configure(&format!(
        "[agents.builder]\ncommand = [{}]\n{settings}",
        json!(scripted_agent())
    ));
    wb
}

/// A card whose worker runs a shell command and reports what it printed.
fn running(wb: &Install, command: &str) -> String {
    wb.scripted(&[&format!("run {command}"), "complete [$out]"], &[])
}

#[track_caller]
fn printed(card: &Value) -> String {
    let summary = card["metadata"]["automation"]["summary"].as_str();
    summary
        .unwrap_or_else(|| panic!("{card:#}"))
        .trim_matches(['[', ']'])
        .to_owned()
}

/// What a shell command prints inside the sandbox.
#[track_caller]
fn output_of(wb: &Install, command: &str) -> String {
    printed(&run(wb, &running(wb, command)))
}

/// A folder with one `file`, outside the temporary folder, which the sandbox replaces anyway.
fn decoy_folder() -> TempDir {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(folder.path().join("file"), "content").unwrap();
    folder
}

/// Writes a file that can be run, and the folders above it.
fn put(path: &Path, contents: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn put_first_on_path(wb: &mut Install, folders: &[&Path]) {
    let rest = std::env::var_os("PATH").unwrap();
    let all = folders
        .iter()
        .map(|folder| folder.to_path_buf())
        .chain(std::env::split_paths(&rest));
    wb.set_env("PATH", std::env::join_paths(all).unwrap().to_str().unwrap());
}
