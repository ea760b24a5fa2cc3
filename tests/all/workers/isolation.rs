//! What a worker can and cannot reach.

use std::fs;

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

/// What a shell command prints inside the sandbox.
#[track_caller]
fn output_of(wb: &Install, command: &str) -> String {
    let card = run(wb, &wb.scripted(&[&format!("run {command}"), "complete [$out]"], &[]));
    let summary = card["metadata"]["automation"]["summary"]
        .as_str()
        .unwrap_or_else(|| panic!("{card:#}"));
    summary.trim_matches(['[', ']']).to_owned()
}

/// A folder that the sandbox shows read-only, unlike the system's temporary one.
fn visible_folder() -> TempDir {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(folder.path().join("file"), "content").unwrap();
    folder
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_sees_neither_our_files_nor_our_process() {
    // Everything here is inside a folder that the worker may read, so only being ours hides it.
    let (around, mut wb) = (visible_folder(), isolated(""));
    let [data, config] = ["data", "config"].map(|name| around.path().join(name));
    wb.configure(&format!("readable = [{}]", json!(around.path())));
    [&data, &config]
        .iter()
        .for_each(|folder| fs::create_dir(folder).unwrap());
    fs::copy(wb.config(), config.join("config.toml")).unwrap();
    fs::write(config.join("secrets.env"), "DISCORD_TOKEN=in-a-file").unwrap();
    wb.set_env("WORKBOARD_CONFIG", config.join("config.toml").to_str().unwrap());
    wb.set_env("WORKBOARD_DB", data.join("board.db").to_str().unwrap());
    wb.set_env("ANOTHER_SECRET", "in-our-environment");
    output_of(&wb, "echo an earlier card > its-file");

    assert_eq!(
        output_of(
            &wb,
            &format!(
                "cd {} && find . -type f -size +0 ! -path '*/.git/*'",
                around.path().display()
            )
        ),
        "./file"
    );
    assert_eq!(output_of(&wb, "cat /proc/*/environ | grep -ac ANOTHER_SECRET"), "0");
    assert_eq!(output_of(&wb, "cat /proc/*/comm | grep -c workboard"), "0");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_writes_only_in_its_workspace_and_where_the_config_says() {
    let (other, cache, secret) = (visible_folder(), visible_folder(), visible_folder());
    let [other, cache, secret] = [other.path(), cache.path(), secret.path()].map(|path| path.to_str().unwrap());
    let wb = isolated(&format!(
        "readable = ['{other}']\nwritable = ['{cache}']\nhidden = ['{secret}']"
    ));

    let tries = format!("for place in . .git /tmp /usr {other} {cache}; do touch $place/new && echo $place; done");
    assert_eq!(output_of(&wb, &tries), format!(".\n/tmp\n{cache}"));
    assert_eq!(
        output_of(&wb, &format!("cat {other}/file {secret}/file /tmp/new")),
        "content"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_reads_its_repository_but_neither_changes_it_nor_sees_another_agents() {
    let around = visible_folder();
    let [shop, payroll] = ["shop", "payroll"].map(|name| around.path().join(name));
    checkout(&shop, &[("README", "shop")]);
    checkout(&payroll, &[("README", "payroll")]);
    let wb = isolated(&format!(
        "workspace = {}\nreadable = [{}]",
        json!(shop),
        json!(around.path())
    ));
    wb.add_agent(
        "accountant",
        &format!("workspace = {}\nboards = ['payroll']", json!(payroll)),
    );

    assert_eq!(
        output_of(&wb, &format!("cat README {}/README", payroll.display())),
        "shop"
    );
    assert_eq!(output_of(&wb, "git log --format=%s"), "Start");
    assert_eq!(
        output_of(&wb, "git config core.editor x || echo x > .git || echo refused"),
        "refused"
    );
}

#[test]
fn an_agent_that_cannot_be_isolated_is_held_with_the_fix() {
    let mut wb = isolated("");
    wb.set_env("PATH", "/nonexistent");
    assert_holds(wb.chat(&["create Anything --run"]), "isolation = \"none\"");

    let beside_the_database = isolated("workspace = '.'");
    assert_holds(
        beside_the_database.chat(&["create Anything --run"]),
        "holds the database or the config",
    );
}

#[tokio::test]
async fn only_listed_variables_are_passed_and_no_secret_is_stored() {
    let mut wb = with_builder("env = ['MODEL_KEY']\nworkspace = 'shop'");
    checkout(&wb.root().join("shop"), &[]);
    wb.set_env("MODEL_KEY", "sk-0123456789");
    wb.set_env("UNLISTED", "x");
    let leaks = [
        "run echo $MODEL_KEY $key | tee leak.txt",
        "note secrets",
        "say $out",
        "step $out",
        "ask $key",
        "run cat leak.txt",
    ];
    let id = wb.scripted(&[&leaks[..], &["complete $out"]].concat(), &[]);
    let card = run(&wb, &id);

    let seen = wb.recorded("prompt", &id).await;
    let names: Vec<_> = seen["env"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["HOME", "MODEL_KEY", "PATH", "TZ", "WORKBOARD_RUN"]);
    assert_eq!(card["metadata"]["automation"]["summary"], "[redacted] [redacted]");
    let stored = String::from_utf8_lossy(&fs::read(wb.database()).unwrap()).into_owned();
    assert_holds(&stored, "+[redacted] [redacted]");
    for secret in wb.recorded("secrets", &id).await["out"].as_str().unwrap().split(' ') {
        assert!(
            !stored.contains(secret) && !seen["prompt"].as_str().unwrap().contains(secret),
            "{secret}"
        );
    }
}

#[tokio::test]
async fn a_workers_key_reaches_no_other_card() {
    let wb = with_builder("");
    let other = wb.create("Private", &[]);
    let before = wb.card(&other);
    let read = format!(r#"call read {{"id":"{other}"}}"#);
    let write = format!(r#"call comment {{"id":"{other}","body":"x"}}"#);
    let id = wb.scripted(&[&read, "note read", &write, "note write", "complete Tried."], &[]);
    run(&wb, &id);
    for tried in ["read", "write"] {
        assert_holds(&wb.recorded(tried, &id).await["out"], "refused");
    }
    assert_eq!(wb.card(&other), before);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_in_a_plain_folder_cannot_turn_it_into_another_teams_checkout() {
    let wb = isolated("workspace = 'notes'");
    checkout(&wb.root().join("payroll"), &[("salaries", "secret")]);
    fs::create_dir(wb.root().join("notes")).unwrap();
    output_of(
        &wb,
        "echo kept > note; rmdir .git; echo 'gitdir: ../payroll/.git' > .git",
    );
    assert_eq!(output_of(&wb, "cat note salaries"), "kept");
}
