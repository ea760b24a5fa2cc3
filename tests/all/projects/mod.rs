//! From a fresh base to checked and landed code, on real repositories with a bare remote.

mod base;
mod checks;
mod clearing;
mod landing;
mod pull_requests;
mod queue;
mod review;
mod sandboxed;
mod secrets;
mod spares;
mod trees;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::agent::{assert_holds, attempts, eventually, last_attempt};
use crate::support::git::{checkout, commit, git, publish, push};
use crate::support::install::Install;

/// An installation whose default board has the checkout `shop`, and one agent.
struct Shop {
    wb: Install,
    path: PathBuf,
}

impl Shop {
    /// `board` is more of `[boards.default]`.
    fn new(board: &str) -> Self {
        Self::in_install(Install::new(), board, "")
    }

    fn in_install(wb: Install, board: &str, agent: &str) -> Self {
        wb.configure(&format!(
            "[dispatch]\nstop_grace_seconds = 1\n[boards.default]\nworkspace = 'shop'\n{board}"
        ));
        wb.add_agent("builder", &format!("slots = 3\n{agent}"));
        let path = wb.root().join("shop");
        checkout(&path, &[("readme", "A shop\n"), (".gitignore", "*.log\n.env\ndeps\n")]);
        Self { wb, path }
    }

    /// Gives the checkout a remote, and returns a teammate's clone of that.
    fn publish(&self) -> PathBuf {
        publish(&self.path)
    }

    fn remote(&self) -> PathBuf {
        self.path.with_extension("git")
    }

    /// A card whose worker runs `script` and reports what it printed.
    fn card(&self, script: &str) -> String {
        self.wb.scripted(&[&format!("run {script}"), "complete [$out]"], &[])
    }

    /// Such a card, once nothing more happens to it.
    fn work(&self, script: &str) -> String {
        let card = self.card(script);
        self.say("start", &card);
        card
    }

    /// Returns the answer, and the notices that follow until nothing more happens.
    fn say(&self, verb: &str, card: &str) -> String {
        self.wb.chat(&[&format!("{verb} {card}")])
    }

    fn status(&self, card: &str) -> String {
        self.wb.card(card)["status"].as_str().unwrap().to_owned()
    }

    fn attempt(&self, card: &str) -> Value {
        last_attempt(&self.wb.card(card)).clone()
    }

    fn endings(&self, card: &str) -> Vec<String> {
        let ending = |attempt: &Value| attempt["ending"].as_str().unwrap().to_owned();
        attempts(&self.wb.card(card)).iter().map(ending).collect()
    }

    /// The words that its worker's script printed.
    #[track_caller]
    fn printed(&self, card: &str) -> String {
        let card = self.wb.card(card);
        let summary = card["metadata"]["automation"]["summary"].as_str();
        let words = summary
            .unwrap_or_else(|| panic!("{card:#}"))
            .trim_matches(['[', ']'])
            .split_whitespace();
        Vec::from_iter(words).join(" ")
    }

    fn branch(&self, card: &str) -> String {
        self.attempt(card)["branch"].as_str().unwrap().to_owned()
    }

    fn git(&self, arguments: &[&str]) -> String {
        git(&self.path, arguments)
    }

    fn last_prompt(&self) -> String {
        self.wb.records("prompt").last().unwrap()["prompt"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    fn worktree(&self, card: &str) -> PathBuf {
        let prompt = self
            .wb
            .records("prompt")
            .into_iter()
            .rfind(|prompt| prompt["card"] == card);
        prompt.unwrap()["cwd"].as_str().unwrap().into()
    }
}

fn approval(shop: &Shop, card: &str) -> Value {
    shop.wb.card(card)["metadata"]["approval"].take()
}

/// The files of a commit, without those that every shop has.
fn files(repository: &Path, commit: &str) -> String {
    let listed = git(repository, &["ls-tree", "-r", "--name-only", commit]);
    Vec::from_iter(listed.lines().filter(|name| !["readme", ".gitignore"].contains(name))).join(" ")
}

fn write_script(path: &Path, script: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// A shell command that says that it has begun, and then waits while `hold` exists.
fn held_by(hold: &Path) -> String {
    format!(
        "touch {0}.reached; while test -e {0}; do sleep 0.05; done",
        hold.display()
    )
}

async fn reached(hold: &Path) {
    eventually("the command begins", || {
        fs::remove_file(hold.with_added_extension("reached")).ok()
    })
    .await;
}
