//! A worktree and a branch for each card, and git calls that a worker cannot turn against us.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use workboard::auth::Scope;

use super::*;

fn shop(files: &[(&str, &str)]) -> (Install, PathBuf) {
    let wb = with_builder("workspace = 'shop'");
    let shop = wb.root().join("shop");
    checkout(&shop, files);
    (wb, shop)
}

fn branch(card: &Value) -> &str {
    last_attempt(card)["branch"].as_str().unwrap()
}

async fn folder_of(wb: &Install, card: &str) -> PathBuf {
    wb.recorded("prompt", card).await["cwd"].as_str().unwrap().into()
}

#[test]
fn work_is_committed_on_the_cards_branch_and_the_checkout_is_untouched() {
    let (wb, shop) = shop(&[
        ("old.txt", "old\n"),
        ("kept.txt", "a\n"),
        ("place", "file\n"),
        (".gitignore", "*.log\n"),
    ]);
    let edits = "run rm old.txt place; mkdir place; echo b >> kept.txt; echo new > 'place/請求 書'; echo x > build.log";
    let card = run(&wb, &wb.scripted(&[edits, "complete Fixed."], &[]));

    let changed = git(
        &shop,
        &[
            "-c",
            "core.quotePath=false",
            "diff",
            "--name-status",
            "main",
            branch(&card),
        ],
    );
    assert_eq!(changed, "M\tkept.txt\nD\told.txt\nD\tplace\nA\tplace/請求 書");
    assert_eq!(
        git(&shop, &["log", "-1", "--format=%an: %s", branch(&card)]),
        "builder: Scripted"
    );
    assert_eq!(
        last_attempt(&card)["changes"],
        "4 files changed, 2 insertions(+), 2 deletions(-)"
    );
    assert_eq!(git(&shop, &["status", "--short", "--branch"]), "## main");
    assert_eq!(git(&shop, &["rev-list", "--count", "main"]), "1");
}

#[tokio::test]
async fn a_retry_goes_on_from_the_last_attempt_even_if_its_worktree_was_deleted() {
    let (wb, shop) = shop(&[]);
    let id = wb.scripted(&["run echo line >> work.txt", "block More?"], &[]);
    run(&wb, &id);
    wb.chat(&[&format!("retry {id}")]);
    fs::remove_dir_all(folder_of(&wb, &id).await).unwrap();
    wb.chat(&[&format!("retry {id}")]);

    let card = wb.card(&id);
    assert_eq!(
        git(&shop, &["show", &format!("{}:work.txt", branch(&card))]),
        "line\nline\nline"
    );
    assert_eq!(last_attempt(&card)["changes"], "1 file changed, 3 insertions(+)");
}

#[test]
fn our_git_calls_run_no_hook_monitor_driver_or_signer() {
    let (wb, shop) = shop(&[("tracked.txt", "a\n")]);
    let (trap, sprung) = (wb.root().join("trap"), wb.root().join("sprung"));
    let (trap, hooks) = (trap.display(), shop.join(".git/hooks"));
    let settings = ["core.fsmonitor", "diff.external", "diff.d.textconv", "gpg.program"];
    let set_up = format!("for name in {}; do git config $name {trap}; done", settings.join(" "));
    let steps = [
        format!("run printf '#!/bin/sh\\ntouch {}\\ncat\\n' > {trap}; chmod +x {trap}", sprung.display()),
        format!("run git init -q nested; cd nested; echo a > a; git add a; git -c user.name=a -c user.email=a@b commit -qm a; cd ..; git add nested; cd nested; echo b > a; {set_up}"),
        "run echo b >> tracked.txt; echo c > new.md; printf '*.txt filter=f diff=d\\n*.md filter=g\\n' > .gitattributes".into(),
        format!("run {set_up}; git config commit.gpgSign true; git config --global core.fsmonitor {trap}"),
        format!("run mkdir -p {0}; for hook in pre-commit post-commit post-checkout post-index-change reference-transaction; do cp {trap} {0}/$hook; done", hooks.display()),
        "run echo 'gitdir: nested/.git' > .git".into(),
        "complete Set up.".into(),
    ];
    let parent = wb.scripted(&steps.each_ref().map(String::as_str), &[]);
    let card = run(&wb, &parent);
    assert_holds(&last_attempt(&card)["changes"], "4 files changed");
    assert_holds(&last_attempt(&card)["error"], "nested/a is in a submodule");
    wb.chat(&[
        &format!("move {parent} done"),
        &format!("create Child --after {parent} --run"),
    ]);
    assert!(wb.cards().iter().all(|card| card["status"] == "done"));
    assert!(!sprung.exists());

    settings
        .iter()
        .for_each(|name| assert_eq!(git(&shop, &["config", name]), trap.to_string()));
    git(&shop, &["status"]);
    assert!(sprung.exists(), "the trap was never armed");
}

#[test]
fn a_worker_that_switches_branch_still_commits_only_on_its_own() {
    let (wb, shop) = shop(&[]);
    git(&shop, &["branch", "release"]);
    let card = run(
        &wb,
        &wb.scripted(&["run git switch -q release; echo a > work.txt", "complete Done."], &[]),
    );
    assert_eq!(git(&shop, &["ls-tree", "--name-only", "release"]), "");
    assert_eq!(git(&shop, &["ls-tree", "--name-only", branch(&card)]), "work.txt");
}

#[tokio::test]
async fn a_cards_path_must_lie_in_the_agents_workspace_unless_an_admin_set_it() {
    let (wb, shop) = shop(&[("api/README", "api")]);
    let payroll = wb.root().join("payroll");
    checkout(&payroll, &[]);
    std::os::unix::fs::symlink(&payroll, shop.join("link")).unwrap();
    fs::create_dir(shop.join("decoy")).unwrap();
    fs::write(shop.join("decoy/.git"), format!("gitdir: {}/.git", payroll.display())).unwrap();
    let run_in = async |scope, kind: &str, path: PathBuf| {
        let id = wb.scripted(&["run cat README", "complete Read: $out"], &[]);
        update(&wb, &id, scope, json!({ "workspace": { "kind": kind, "path": path } })).await;
        run(&wb, &id)
    };

    for (kind, path) in [
        ("dir", "../payroll"),
        ("dir", "link"),
        ("dir", ".git"),
        ("worktree", "decoy"),
    ] {
        let card = run_in(Scope::Write, kind, shop.join(path)).await;
        assert_holds(
            &last_attempt(&card)["error"],
            "not a folder inside the configured workspace",
        );
    }
    assert!(wb.records("prompt").is_empty());
    assert_eq!(
        run_in(Scope::Write, "worktree", shop.join("api")).await["metadata"]["automation"]["summary"],
        "Read: api"
    );
    assert_eq!(run_in(Scope::Admin, "dir", payroll).await["status"], "done");
}

#[test]
fn a_checkout_without_a_commit_holds_the_agent_and_says_what_to_do() {
    let wb = with_builder("workspace = 'shop'");
    git(wb.root(), &["init", "-q", "shop"]);
    assert_holds(wb.chat(&["create Anything --run"]), "has no commit yet");
}

#[test]
fn a_folder_that_became_a_link_and_a_tracked_file_that_is_now_ignored_are_committed() {
    let (wb, shop) = shop(&[("lib/a", "a\n"), ("settings", "old\n")]);
    let edits = "run mv lib src; ln -s src lib; echo new > settings; echo settings > .gitignore";
    let card = run(&wb, &wb.scripted(&[edits, "complete Moved."], &[]));
    assert_eq!(
        git(&shop, &["ls-tree", "-r", "--name-only", branch(&card)]),
        ".gitignore\nlib\nsettings\nsrc/a"
    );
    assert_eq!(git(&shop, &["show", &format!("{}:settings", branch(&card))]), "new");
}

#[tokio::test]
async fn nothing_runs_that_is_named_by_a_repository_which_a_worker_could_have_made() {
    let wb = with_builder("workspace = 'folder'");
    let (made, sprung) = (wb.root().join("folder/made"), wb.root().join("sprung"));
    checkout(
        &made,
        &[(".gitattributes", "*.secret filter=crypt\n"), ("old.secret", "")],
    );
    let trap = format!("touch {}; cat", sprung.display());
    for name in ["filter.crypt.clean", "filter.crypt.smudge", "remote.origin.uploadpack"] {
        git(&made, &["config", name, &trap]);
    }
    git(&made, &["config", "remote.origin.url", "."]);
    let id = wb.scripted(&["run echo plain | tee new.secret > new", "complete Done."], &[]);
    update(
        &wb,
        &id,
        Scope::Write,
        json!({ "workspace": { "kind": "worktree", "path": made } }),
    )
    .await;

    let card = run(&wb, &id);
    assert_holds(&last_attempt(&card)["error"], "new.secret needs a filter");
    assert_eq!(git(&made, &["diff-tree", "--name-only", "main", branch(&card)]), "new");
    assert!(!sprung.exists());
    git(&made, &["hash-object", "old.secret"]);
    assert!(sprung.exists(), "the trap was never armed");
}
