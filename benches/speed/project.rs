//! Starting, committing and landing a card, each beside the plain git commands that do the same.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::agent::RUN_SCRIPT;
use crate::report::Sheet;
use crate::support::agent::{eventually, last_attempt};
use crate::support::gateway::{Gateway, Rpc};
use crate::support::git::{checkout, git, publish};
use crate::support::install::Install;

const FILES: [usize; 2] = [100, 20_000];
const ROUNDS: usize = 5;
/// Unpacks dependencies, as a package manager with a full cache does.
const SETUP: &str = "tar -xf packages.tar";
const PACKAGE_FILES: usize = 3000;
const NOW: &str = "date +%s%3N";
const UNCHECKED: &str = "unchecked";
const NO_SPARE: &str = "no-spare";
const APPROVALS: usize = 20;

pub async fn measure(sheet: &mut Sheet) {
    for files in FILES {
        let shared = tempfile::tempdir().unwrap();
        let (mut gateway, teammate) = shop(files, shared.path()).await;
        next_spare(&gateway, 0).await;
        for round in 0..ROUNDS {
            for (way, times) in [
                // The last round's plain push has left the spare behind the base.
                (
                    "a stale spare",
                    ours(&gateway, shared.path(), UNCHECKED, round + ROUNDS).await,
                ),
                ("no spare", ours(&gateway, shared.path(), NO_SPARE, round).await),
                ("no check", ours(&gateway, shared.path(), UNCHECKED, round).await),
                (
                    "a check that does nothing",
                    ours(&gateway, shared.path(), "default", round).await,
                ),
                ("plain git", plain(&teammate, round)),
            ] {
                for (step, time) in ["start", "commit", "land"].into_iter().zip(times) {
                    sheet.record(&format!("{step}, {files} files, {way}"), time);
                }
            }
            sheet.record(
                &format!("a fetch, {files} files"),
                timed(&teammate, &[&["fetch", "-q"]]),
            );
        }
        if files == FILES[1] {
            approve_many(&mut gateway, shared.path(), files, sheet).await;
        }
    }
}

/// A sandboxed agent's boards, with and without a `check` and a spare, and a teammate's clone.
/// `shared` is open to the sandbox.
async fn shop(files: usize, shared: &Path) -> (Gateway, PathBuf) {
    let install = Install::new();
    let shop = install.root().join("shop");
    let write = |folder: &str, count| {
        for file in 0..count {
            let folder = shop.join(format!("{folder}/{}", file % 100));
            fs::create_dir_all(&folder).unwrap();
            fs::write(
                folder.join(format!("{file}.txt")),
                format!("Line of {file}\n").repeat(200),
            )
            .unwrap();
        }
    };
    write("src", files);
    write("packages", PACKAGE_FILES);
    shell(&shop, "tar -cf packages.tar packages");
    checkout(&shop, &[(".gitignore", "/packages\n")]);
    git(&shop, &["gc", "-q"]);
    let teammate = publish(&shop);
    // The times let the landing's own share be told from that of `setup`.
    let (times, command) = (
        shared.join("times"),
        json!([std::env::current_exe().unwrap(), "--agent"]),
    );
    let note_time = format!("{NOW} >> {}", times.display());
    let board = format!("workspace = 'shop'\nland = 'push'\nsetup = '{note_time}; {SETUP}; {note_time}'");
    install.configure("[dispatch]\ndaily_starts = 1000");
    install.configure(&format!(
        "[boards.default]\n{board}\ncheck = 'true'\n[boards.{UNCHECKED}]\n{board}\n\
         [boards.{NO_SPARE}]\n{board}\nspare = false"
    ));
    install.configure(&format!(
        "[agents.builder]\ncommand = {command}\nwritable = [{}]",
        json!(shared)
    ));
    (Gateway::on(install).await, teammate)
}

fn shell(folder: &Path, script: &str) {
    let status = Command::new("sh").args(["-c", script]).current_dir(folder).status();
    assert!(status.unwrap().success());
}

fn timed(folder: &Path, commands: &[&[&str]]) -> f64 {
    let began = Instant::now();
    commands.iter().for_each(|command| drop(git(folder, command)));
    began.elapsed().as_secs_f64() * 1000.0
}

/// The times that `setup` has noted since this was last called.
fn take_times(shared: &Path) -> Vec<f64> {
    let noted = fs::read_to_string(shared.join("times")).unwrap();
    fs::write(shared.join("times"), "").unwrap();
    noted.lines().map(|time| time.parse().unwrap()).collect()
}

/// Waits until a spare has been made after the log had this length, so that making it slows nothing that is timed.
async fn next_spare(gateway: &Gateway, log_length: usize) {
    let is_made = || gateway.server.output()[log_length..].contains("a spare worktree is ready");
    eventually("a spare is made", || is_made().then_some(())).await;
    shell(gateway.install.root(), "sync");
}

async fn card_that_runs(rpc: &mut Rpc, shared: &Path, board: &str, script: &str) -> String {
    fs::write(shared.join("script"), script).unwrap();
    let notes = format!("{RUN_SCRIPT}{}", shared.join("script").display());
    rpc.create(json!({ "title": "Work", "notes": notes, "boardId": board }))
        .await
}

/// Over RPC, since starting a process to look would take a core from what is timed.
async fn reaches(rpc: &mut Rpc, card: &str, status: &str) -> Value {
    loop {
        let card = rpc.ok("cards.runs", json!({ "id": card })).await["card"].take();
        if card["status"] == status {
            return card;
        }
        assert_ne!(card["status"], "blocked", "{card:#}");
        rpc.event("plugin.workboard.changed").await;
    }
}

async fn approve_many(gateway: &mut Gateway, shared: &Path, files: usize, sheet: &mut Sheet) {
    let (mut rpc, mut cards) = (gateway.rpc("admin").await, Vec::new());
    for number in 0..APPROVALS * 2 {
        let card = card_that_runs(&mut rpc, shared, "default", &format!("touch many{number}")).await;
        rpc.say(&format!("/workboard start {card}")).await;
        reaches(&mut rpc, &card, "review").await;
        cards.push(card);
    }
    for (way, at_once) in [("in a row", 1), ("at once", APPROVALS)] {
        // A start clears finished cards' worktrees away, and then leaves a minute in which that slows neither way.
        gateway.server.terminate().await;
        gateway.restart().await;
        next_spare(gateway, 0).await;
        let worktrees = gateway.install.root().join("shop/.git/worktrees");
        let is_tidy = || worktrees.read_dir().unwrap().count() == cards.len() + 1;
        eventually("the worktrees are cleared away", || is_tidy().then_some(())).await;
        shell(shared, "sync");
        let (mut rpc, cards) = (gateway.rpc("admin").await, cards.split_off(cards.len() - APPROVALS));
        let began = Instant::now();
        for cards in cards.chunks(at_once) {
            for card in cards {
                rpc.ok("cards.approve", json!({ "id": card })).await;
            }
            for card in cards {
                reaches(&mut rpc, card, "done").await;
            }
        }
        sheet.record_time(&format!("{APPROVALS} approvals {way}, {files} files"), began.elapsed());
    }
}

/// Changes three files and adds one.
fn edit(name: &str) -> String {
    format!("for file in src/1/1.txt src/2/2.txt src/3/3.txt src/{name}.txt; do echo {name} >> $file; done")
}

/// In milliseconds: from `start` to the worker's first step, from its last write to `review`, and from the approval to
/// `done` less the `setup`.
async fn ours(gateway: &Gateway, shared: &Path, board: &str, round: usize) -> [f64; 3] {
    let mut rpc = gateway.rpc("admin").await;
    let (steps, log_length) = (shared.join("steps"), gateway.server.output().len());
    let (steps_file, edit) = (steps.display(), edit(&format!("{board}{round}")));
    // The pause keeps the making of the next spare out of the commit's time, as a real worker's minutes do.
    let wait = format!("until test -e {steps_file}.go; do sleep 0.05; done; rm {steps_file}.go");
    let script = format!("{NOW} > {steps_file}; {wait}; {edit}; {NOW} >> {steps_file}");
    let card = card_that_runs(&mut rpc, shared, board, &script).await;
    let began = jiff::Timestamp::now().as_millisecond() as f64;
    rpc.say(&format!("/workboard start {card}")).await;
    if board == NO_SPARE {
        eventually("the worker starts", || steps.exists().then_some(())).await;
        shell(shared, "sleep 2; sync");
    } else {
        next_spare(gateway, log_length).await;
    }
    take_times(shared);
    fs::write(steps.with_extension("go"), "").unwrap();
    let in_review = reaches(&mut rpc, &card, "review").await;
    let noted = fs::read_to_string(&steps).unwrap();
    fs::remove_file(steps).unwrap();
    let steps: Vec<f64> = noted.lines().map(|time| time.parse().unwrap()).collect();

    let log_length = gateway.server.output().len();
    rpc.ok("cards.approve", json!({ "id": card })).await;
    let done = reaches(&mut rpc, &card, "done").await;
    assert_eq!(done["metadata"]["approval"]["landing"]["state"], "landed");
    let (setup, time) = (take_times(shared), |at: &Value| at.as_f64().unwrap());
    next_spare(gateway, log_length).await;
    [
        steps[0] - began,
        time(&last_attempt(&in_review)["endedAt"]) - steps[1],
        time(&done["completedAt"])
            - time(&done["metadata"]["approval"]["at"])
            - setup.get(1).map_or(0.0, |end| end - setup[0]),
    ]
}

fn plain(clone: &Path, round: usize) -> [f64; 3] {
    let (name, worktree) = (format!("plain{round}"), clone.with_extension(format!("plain{round}")));
    git(clone, &["pull", "-q", "--ff-only"]);
    let began = Instant::now();
    git(
        clone,
        &[
            "worktree",
            "add",
            "-q",
            "-b",
            &name,
            worktree.to_str().unwrap(),
            "origin/main",
        ],
    );
    shell(&worktree, SETUP);
    let start = began.elapsed().as_secs_f64() * 1000.0;
    // As a worker would have by then. Git is slow on files that are as new as its index.
    shell(&worktree, "sync; sleep 1");
    git(&worktree, &["status"]);
    shell(&worktree, &edit(&name));
    let commit = timed(
        &worktree,
        &[&["add", "-A"], &["commit", "-qm", "Work"], &["diff", "origin/main"]],
    );
    let land = timed(
        clone,
        &[
            &["pull", "-q", "--ff-only"],
            &["merge", "-q", "--no-ff", "-m", "Work", &name],
            &["push", "-q"],
        ],
    );
    [start, commit, land]
}
