//! A person's own use of git.

use std::path::{Path, PathBuf};
use std::process::Command;

pub fn git_command(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .current_dir(folder);
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(["-c", "gc.auto=0"])
        .args(arguments);
    git
}

#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let output = git_command(folder, arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Makes a checkout with these files in its first commit.
pub fn checkout(folder: &Path, files: &[(&str, &str)]) {
    std::fs::create_dir_all(folder).unwrap();
    for (name, content) in files {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), content).unwrap();
    }
    git(folder, &["init", "-q", "-b", "main"]);
    git(folder, &["add", "-A"]);
    git(folder, &["commit", "-q", "--allow-empty", "-m", "Start"]);
}

/// Writes files and commits them. Returns the commit.
pub fn commit(folder: &Path, files: &[(&str, &str)]) -> String {
    for (name, content) in files {
        std::fs::write(folder.join(name), content).unwrap();
    }
    git(folder, &["add", "-A"]);
    git(folder, &["commit", "-q", "-m", "Change"]);
    git(folder, &["rev-parse", "HEAD"])
}

/// Gives the checkout a bare remote at `FOLDER.git`, and returns a teammate's clone of that.
pub fn publish(folder: &Path) -> PathBuf {
    let (remote, teammate) = (folder.with_extension("git"), folder.with_extension("teammate"));
    let remote = remote.to_str().unwrap();
    git(folder, &["init", "-q", "--bare", "-b", "main", remote]);
    git(folder, &["remote", "add", "origin", remote]);
    git(folder, &["push", "-q", "-u", "origin", "main"]);
    git(folder, &["clone", "-q", remote, teammate.to_str().unwrap()]);
    teammate
}

/// A teammate commits these files and pushes. Returns the commit.
pub fn push(teammate: &Path, files: &[(&str, &str)]) -> String {
    git(teammate, &["pull", "-q", "--ff-only"]);
    let commit = commit(teammate, files);
    git(teammate, &["push", "-q"]);
    commit
}
