//! A card moves only once its work is committed, and `done` means that all of it is on the branch.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::*;

struct Shop {
    wb: Install,
    checkout: PathBuf,
}

impl Shop {
    fn new(dispatch: &str, agent: &str) -> Self {
        let wb = install(dispatch);
        let folder = wb.root().join("shop");
        checkout(&folder, &[("README.md", "A shop\n")]);
        wb.add_agent("builder", &format!("workspace = 'shop'\n{agent}"));
        Self { wb, checkout: folder }
    }

    /// The card, once a worker has run `command` and reported success.
    fn work(&self, command: &str) -> Value {
        run(
            &self.wb,
            &self
                .wb
                .scripted(&[&format!("run {command}"), "complete All done."], &[]),
        )
    }

    fn git(&self, arguments: &[&str]) -> String {
        git(&self.checkout, arguments)
    }

    fn files(&self, card: &Value) -> String {
        self.git(&["ls-tree", "-r", "--name-only", branch(card)])
            .replace('\n', " ")
    }

    fn add_submodule(&self) {
        checkout(&self.wb.root().join("library"), &[("lib.c", "int a;\n")]);
        self.git(&[
            "-c",
            "protocol.file.allow=always",
            "submodule",
            "add",
            "-q",
            "../library",
            "vendor",
        ]);
        self.git(&["commit", "-q", "-m", "Add the library"]);
    }
}

fn branch(card: &Value) -> &str {
    last_attempt(card)["branch"].as_str().unwrap()
}

fn id(card: &Value) -> &str {
    card["id"].as_str().unwrap()
}

#[tokio::test]
async fn a_report_moves_nothing_until_the_last_change_is_committed() {
    let Shop { wb, checkout } = Shop::new("auto = true", "slots = 2");
    let steps = [
        "run echo a > early.txt",
        "complete Done.",
        "note report",
        &wb.gate("go"),
        "run echo b > late.txt",
    ];
    let parent = wb.create("Parent", &["--notes", &steps.join("\n")]);
    let child = wb.create("Child", &["--notes", "run ls\nnote files\ncomplete Seen."]);
    wb.chat(&[&format!("edit {child} --after {parent}")]);
    let _server = wb.serve().await;
    wb.ok(&["move", &parent, "--status", "ready"]);

    assert_eq!(wb.recorded("report", &parent).await["out"], "ok");
    assert_eq!(
        (&wb.card(&parent)["status"], &wb.card(&child)["status"]),
        (&"running".into(), &"todo".into())
    );
    wb.open_gate("go");
    assert_holds(&wb.recorded("files", &child).await["out"], "late.txt");
    let card = wb.card(&parent);
    let attempt = last_attempt(&card);
    assert_eq!(
        [&card["status"], &attempt["phase"], &attempt["ending"]],
        ["done", "settled", "completed"]
    );
    assert_eq!(attempt["headCommit"], git(&checkout, &["rev-parse", branch(&card)]));
    assert_eq!(attempt["baseCommit"], git(&checkout, &["rev-parse", "HEAD"]));
}

#[tokio::test]
async fn a_parent_that_a_person_moves_to_done_holds_its_child_until_its_worker_has_gone() {
    let Shop { wb, .. } = Shop::new("", "slots = 2");
    let parent = wb.scripted(&["run echo a > schema.sql", "stubborn", &wb.gate("never")], &[]);
    let child = wb.create("Child", &["--notes", "run ls\nnote files\ncomplete Seen."]);
    let _server = wb.serve().await;
    wb.chat(&[&format!("edit {child} --after {parent}"), &format!("start {parent}")]);
    wb.recorded("stubborn", &parent).await;
    wb.chat(&[&format!("move {parent} done")]);
    eventually("the child starts", || {
        wb.chat(&[&format!("start {child}")])
            .contains("has started")
            .then_some(())
    })
    .await;
    assert_holds(&wb.recorded("files", &child).await["out"], "schema.sql");
}

#[test]
fn whatever_a_worker_does_to_git_its_files_are_committed() {
    let shop = Shop::new("", "");
    for damage in [
        "touch $(git rev-parse --git-dir)/index.lock",
        "rm $(git rev-parse --git-dir)/index",
        "rm -r $(git rev-parse --git-dir)",
        "git update-ref -d $(git symbolic-ref HEAD)",
        "git update-index --assume-unchanged README.md",
        "git update-index --skip-worktree README.md",
        "git init -q app && git init -q app/inner",
    ] {
        let card = shop.work(&format!(
            "mkdir -p app/inner; echo x > app/inner/main.c; {damage}; echo new > README.md"
        ));
        assert_eq!(
            (&card["status"], shop.files(&card).as_str()),
            (&"done".into(), "README.md app/inner/main.c"),
            "{damage}"
        );
        assert_eq!(
            shop.git(&["show", &format!("{}:README.md", branch(&card))]),
            "new",
            "{damage}"
        );
    }
}

#[test]
fn a_card_goes_on_after_git_has_forgotten_its_worktree() {
    let shop = Shop::new("", "");
    let card = shop.work("echo x >> log.txt; rm -r $(git rev-parse --git-dir)");
    shop.wb.chat(&[&format!("retry {}", id(&card))]);
    assert_eq!(shop.git(&["show", &format!("{}:log.txt", branch(&card))]), "x\nx");
}

#[test]
fn what_cannot_be_committed_blocks_the_card_and_is_named() {
    let shop = Shop::new("", "");
    shop.add_submodule();
    let fill = "git -c protocol.file.allow=always submodule -q update --init";
    for (command, cause) in [
        ("echo x > vendor/patch.c", "vendor/patch.c is in a submodule"),
        (
            &format!("{fill}; echo x >> vendor/lib.c"),
            "vendor/lib.c is in a submodule",
        ),
        ("mkdir .GIT; echo x > .GIT/a", ".GIT/a has a name that git refuses"),
        (
            "echo x > a; touch $(git rev-parse --git-common-dir)/$(git symbolic-ref HEAD).lock",
            "update-ref failed",
        ),
        ("rm -r $PWD", "Its worktree was deleted"),
    ] {
        let card = shop.work(command);
        assert_eq!(
            [&card["status"], &last_attempt(&card)["ending"]],
            ["blocked", "unsaved"],
            "{command}"
        );
        let shown = shop.wb.chat(&[&format!("show {}", id(&card))]);
        assert_holds(&shown, cause);
        assert_holds(&shown, "All done.");
    }
    assert_eq!(shop.work(fill)["status"], "done");
    let partly = shop.work("echo x > kept.txt; echo x > vendor/patch.c");
    assert_eq!(shop.files(&partly), ".gitmodules README.md kept.txt vendor");
}

#[test]
fn a_commit_that_someone_adds_to_the_branch_is_kept() {
    let shop = Shop::new("", "require_review = true");
    let card = shop.work("echo x >> log.txt");
    shop.git(&["switch", "-q", "--detach", branch(&card)]);
    fs::write(shop.checkout.join("theirs.txt"), "mine").unwrap();
    shop.git(&["add", "theirs.txt"]);
    shop.git(&["commit", "-q", "-m", "By a person"]);
    shop.git(&["update-ref", &format!("refs/heads/{}", branch(&card)), "HEAD"]);
    shop.wb.chat(&[&format!("retry {}", id(&card))]);
    assert_eq!(shop.files(&card), "README.md log.txt theirs.txt");
    assert_holds(shop.wb.chat(&[&format!("approve {}", id(&card))]), "is done");
}

#[test]
fn a_bare_repository_gives_each_card_a_worktree() {
    let shop = Shop::new("", "");
    shop.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    shop.wb.add_agent("bare", "workspace = 'bare.git'");
    let card = run(
        &shop.wb,
        &shop
            .wb
            .scripted(&["run echo x > a.txt", "complete Done."], &["--agent", "bare"]),
    );
    assert_eq!(
        git(
            &shop.wb.root().join("bare.git"),
            &["show", &format!("{}:a.txt", branch(&card))]
        ),
        "x"
    );
}

#[test]
fn review_sticks_to_the_card_whichever_agent_finishes_it() {
    let Shop { wb, .. } = Shop::new("", "require_review = true");
    wb.add_agent("other", "");
    for first in ["complete Done.", "block Which one?"] {
        let card = wb.scripted(
            &["if again complete Done again.", "if again end", first],
            &["--agent", "builder"],
        );
        run(&wb, &card);
        wb.chat(&[&format!("edit {card} --agent other"), &format!("retry {card} again")]);
        let card = wb.card(&card);
        assert_eq!(
            [&card["status"], &last_attempt(&card)["agentId"]],
            ["review", "other"],
            "{first}"
        );
    }
}

#[test]
fn the_result_shown_is_that_of_the_latest_attempt() {
    let Shop { wb, .. } = Shop::new("", "require_review = true");
    let card = wb.create("Work", &["--notes", "complete Everything passes."]);
    run(&wb, &card);
    wb.chat(&[
        &format!("edit {card} --notes block Tests fail now."),
        &format!("retry {card}"),
    ]);
    let shown = wb.chat(&[&format!("move {card} review"), &format!("show {card}")]);
    assert_holds(shown, "Result\n> Tests fail now.");
}

#[test]
fn every_comment_by_a_person_reaches_the_worker_whole() {
    let wb = with_builder("");
    let card = wb.scripted(&["complete Done."], &[]);
    let comments: Vec<_> = (0..20)
        .map(|number| format!("{}Rule {number}.", "Background. ".repeat(60)))
        .collect();
    let typed: Vec<_> = comments.iter().map(|text| format!("comment {card} {text}")).collect();
    wb.chat(&typed.iter().map(String::as_str).collect::<Vec<_>>());
    run(&wb, &card);
    let prompt = wb.records("prompt")[0].to_string();
    comments.iter().for_each(|comment| assert_holds(&prompt, comment));
}

#[tokio::test]
async fn a_checkout_that_hangs_holds_up_neither_other_cards_nor_shutdown() {
    let mut shop = Shop::new("", "slots = 3");
    let (folder, path) = (shop.wb.root().join("bin"), std::env::var("PATH").unwrap());
    let (slow, hanging) = (
        shop.wb.scripted(&["complete Done."], &[]),
        shop.wb.root().join("hanging"),
    );
    let hang = format!(
        "case \"$PWD $*\" in *{slow}*read-tree*) touch {}; exec sleep 600;; esac",
        hanging.display()
    );
    fs::create_dir(&folder).unwrap();
    fs::write(
        folder.join("git"),
        format!("#!/bin/sh\n{hang}\nPATH={path} exec git \"$@\"\n"),
    )
    .unwrap();
    fs::set_permissions(folder.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    shop.wb.set_env("PATH", &format!("{}:{path}", folder.display()));
    let first = shop.work("true");
    let mut server = shop.wb.serve().await;
    shop.wb.chat(&[&format!("retry {}", id(&first))]);
    let mut starting = shop.wb.spawn(&["chat"]);
    starting.type_line(&format!("start {slow}")).await;
    eventually("the checkout begins", || hanging.exists().then_some(())).await;

    let quick = shop.wb.scripted(&["complete Done."], &[]);
    shop.wb.chat(&[&format!("start {quick}")]);
    shop.wb.reaches(&quick, "done").await;
    assert_eq!(server.terminate().await, Some(0));
    assert_eq!(last_attempt(&shop.wb.card(&slow))["ending"], "interrupted");

    shop.wb.set_env("PATH", &path);
    shop.wb.chat(&[&format!("retry {slow}")]);
    let card = shop.wb.card(&slow);
    assert_eq!(
        (&card["status"], shop.files(&card).as_str()),
        (&"done".into(), "README.md")
    );
}
