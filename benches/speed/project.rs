//! Starting, committing and landing a card, each beside the plain git commands that do the same.

use std::fs;
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};

use crate::agent::RUN_SCRIPT;
use crate::report::Sheet;
use crate::support::agent::{last_attempt, no_workers};
use crate::support::gateway::Gateway;
use crate::support::git::{checkout, git, publish};
use crate::support::install::Install;

const FILES: [usize; 2] = [100, 10_000];
const ROUNDS: usize = 9;

pub async fn measure(sheet: &mut Sheet) {
    for files in FILES {
        let install = Install::new();
        let shop = install.root().join("shop");
        let contents: Vec<_> = (0..files)
            .map(|file| {
                (
                    format!("src/{}/{file}.txt", file % 100),
                    format!("Line of {file}\n").repeat(200),
                )
            })
            .collect();
        checkout(
            &shop,
            &Vec::from_iter(contents.iter().map(|(name, text)| (name.as_str(), text.as_str()))),
        );
        let teammate = publish(&shop);
        let command = json!([std::env::current_exe().unwrap(), "--agent"]);
        install.configure("[boards.default]\nworkspace = 'shop'\nland = 'push'");
        install.configure(&format!("[agents.builder]\ncommand = {command}\nisolation = 'none'"));
        let gateway = Gateway::on(install).await;
        for round in 0..ROUNDS {
            let times = [ours(&gateway, round).await, plain(&teammate, round)];
            for (step, name) in ["start", "commit", "land"].into_iter().enumerate() {
                sheet.record(&format!("{name}, {files} files"), times[0][step]);
                sheet.record(&format!("{name}, {files} files, plain git"), times[1][step]);
            }
        }
    }
}

/// Changes three files and adds one.
fn edit(name: &str) -> String {
    format!("for file in src/1/1.txt src/2/2.txt src/3/3.txt src/{name}.txt; do echo {name} >> $file; done")
}

/// In milliseconds: to the worker's first answer, from its last write to `review`, and from the approval to `done`.
async fn ours(gateway: &Gateway, round: usize) -> [f64; 3] {
    let (install, mut rpc) = (&gateway.install, gateway.rpc("admin").await);
    let (script, ended) = (install.root().join("script"), install.root().join("ended"));
    fs::write(
        &script,
        format!("{}; date +%s%3N > {}", edit(&format!("ours{round}")), ended.display()),
    )
    .unwrap();
    let card = rpc
        .create(json!({ "title": "Work", "notes": format!("{RUN_SCRIPT}{}", script.display()) }))
        .await;
    let began = Instant::now();
    assert!(
        rpc.say(&format!("/workboard start {card}"))
            .await
            .contains("has started")
    );
    let start = began.elapsed().as_secs_f64() * 1000.0;
    no_workers(install).await;
    rpc.ok("cards.approve", json!({ "id": card })).await;
    // Looking starts a process, which would take a core from the landing.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    let done = install.reaches(&card, "done").await;
    assert_eq!(done["metadata"]["approval"]["landing"]["state"], "landed");
    let time = |at: &Value| at.as_f64().unwrap();
    let written: f64 = fs::read_to_string(ended).unwrap().trim().parse().unwrap();
    [
        start,
        time(&last_attempt(&done)["endedAt"]) - written,
        time(&done["completedAt"]) - time(&done["metadata"]["approval"]["at"]),
    ]
}

fn plain(clone: &Path, round: usize) -> [f64; 3] {
    let (name, worktree) = (format!("plain{round}"), clone.with_extension(format!("plain{round}")));
    let timed = |folder: &Path, commands: &[&[&str]]| {
        let began = Instant::now();
        commands.iter().for_each(|command| drop(git(folder, command)));
        began.elapsed().as_secs_f64() * 1000.0
    };
    let start = timed(
        clone,
        &[
            &["fetch", "-q"],
            &[
                "worktree",
                "add",
                "-q",
                "-b",
                &name,
                worktree.to_str().unwrap(),
                "origin/main",
            ],
        ],
    );
    let edited = std::process::Command::new("sh")
        .args(["-c", &edit(&name)])
        .current_dir(&worktree)
        .status();
    assert!(edited.unwrap().success());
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
