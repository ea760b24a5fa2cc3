//! Files that people give to a worker, and files that it hands back.

use std::fs;

use serde_json::json;

use super::*;
use crate::support::agent::scripted_agent;

fn sandboxed(settings: &str) -> Install {
    let wb = install("");
    wb.configure(&format!(
        "[agents.builder]\ncommand = [{}, '--talks']\n{settings}",
        json!(scripted_agent())
    ));
    wb
}

fn names(card: &Value) -> Vec<&str> {
    let files = card["metadata"]["attachments"].as_array().into_iter().flatten();
    files.map(|file| file["fileName"].as_str().unwrap()).collect()
}

/// The contents of every file, by way of an export.
fn contents(wb: &Install) -> Vec<String> {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let export: Value = serde_json::from_str(&wb.ok(&["export"])).unwrap();
    let decode = |file: &Value| BASE64_STANDARD.decode(file["contentBase64"].as_str().unwrap()).unwrap();
    let files = export["attachments"].as_array().unwrap().iter();
    files.map(|file| String::from_utf8(decode(file)).unwrap()).collect()
}

#[test]
fn the_first_prompt_has_every_files_path_and_the_images() {
    let wb = with_talker("");
    screenshot(&wb);
    assert_holds(wb.chat(&["create Checkout crashes --file shot.png"]), "With shot.png");
    let id = wb.cards()[0]["id"].as_str().unwrap().to_owned();
    let trace = "KeyError: cart\n".repeat(300) + "The end";
    wb.chat(&[&format!("comment {id} {}", trace.replace('\n', " "))]);
    assert_eq!(names(&run(&wb, &id)), ["shot.png", "comment.txt"]);

    let seen = &wb.records("prompt")[0];
    let words = seen["prompt"].as_str().unwrap().split_whitespace();
    let path = words.filter(|word| word.ends_with("/comment.txt")).collect::<String>();
    assert_eq!(fs::read_to_string(&path).unwrap(), trace.replace('\n', " "));
    assert!(!path.starts_with(seen["cwd"].as_str().unwrap()));
    assert_eq!(seen["images"], json!(["image/png"]));
}

#[tokio::test]
async fn a_sandboxed_worker_can_read_but_not_change_a_file_that_arrives_while_it_runs() {
    let wb = sandboxed("");
    fs::write(wb.root().join("a trace.txt"), "KeyError").unwrap();
    let files = format!("{}.workspaces/homes/*/files", wb.database().display());
    let read = format!("run for file in {files}/*/a_trace.txt; do echo changed > $file; cat $file; done");
    let (id, _server) = (wb.scripted(&["listen", &read, "complete $out"], &[]), wb.serve().await);
    wb.chat(&[
        &format!("start {id}"),
        &format!("comment {id} See this --file \"a trace.txt\""),
    ]);
    assert_eq!(
        wb.reaches(&id, "done").await["metadata"]["automation"]["summary"],
        "KeyError"
    );
}

#[tokio::test]
async fn a_file_that_cannot_be_taken_is_said_and_nothing_is_made() {
    let wb = install("");
    fs::write(wb.root().join("empty"), "").unwrap();
    fs::write(
        wb.root().join("large"),
        vec![b'x'; workboard::model::MAX_FILE_BYTES + 1],
    )
    .unwrap();
    for (path, why) in [
        ("missing", "missing was not taken: No such file"),
        ("empty", "it is empty"),
        ("large", "it is over 20 MiB"),
        ("board.db", "it is the board itself"),
        (".", "it is not a file"),
    ] {
        assert_holds(wb.chat(&[&format!("create Crash --file {path}")]), why);
    }
    let gateway = crate::support::gateway::Gateway::on(wb).await;
    let answer = gateway
        .rpc("admin")
        .await
        .say("/workboard create Crash --file config.toml")
        .await;
    assert_holds(answer, "a path works only in the terminal");
    assert_eq!(gateway.install.cards().len(), 0);

    let id = gateway.install.create("Crash", &[]);
    let comment = format!("/workboard comment {id} Run it with --file config.toml");
    assert_holds(
        gateway.rpc("admin").await.say(&comment).await,
        "Run it with --file config.toml",
    );
    assert_eq!(names(&gateway.install.card(&id)), [""; 0]);
}

#[test]
fn long_notes_become_a_file_that_an_export_and_an_import_keep() {
    let (wb, other) = (install(""), install(""));
    let notes = "trace ".repeat(1000) + "end";
    let log = notes.repeat(100);
    fs::write(wb.root().join("log"), &log).unwrap();
    wb.chat(&[&format!("create Crash --notes {notes} --file log")]);
    assert_holds(&wb.cards()[0]["notes"], "(The whole text is in notes.txt.)");

    fs::write(other.root().join("export.json"), wb.ok(&["export"])).unwrap();
    other.ok(&["import", "export.json"]);
    assert_eq!(contents(&other), [notes, log]);
}

#[test]
fn an_artifact_is_copied_unless_it_leads_out_of_the_folder_or_gives_away_what_it_must_not() {
    let mut wb = sandboxed("env = ['API_KEY']\nhidden = ['shop/private.txt']\nworkspace = 'shop'");
    wb.set_env("API_KEY", "a-secret-value");
    fs::create_dir(wb.root().join("shop")).unwrap();
    fs::write(wb.root().join("shop/private.txt"), "Salaries").unwrap();
    let (config, root) = (wb.config(), wb.root().display());
    let make = format!(
        "run echo Findings > report.md; echo $API_KEY > leak.txt; ln -s {} link; ln -s {root} out; mkfifo pipe",
        config.display()
    );
    let paths = [
        "report.md",
        "./report.md",
        "link",
        "out/config.toml",
        "../config.toml",
        config.to_str().unwrap(),
        "leak.txt",
        "private.txt",
        "pipe",
    ];
    let report = json!({ "summary": "Done", "artifacts": paths.map(|path| json!({ "path": path })) });
    let id = wb.scripted(&[&make, &format!("call complete {report}")], &[]);

    let card = run(&wb, &id);
    assert_eq!(
        (names(&card), contents(&wb)),
        (vec!["report.md"], vec!["Findings\n".to_owned()]),
        "{card:#}"
    );
    let attempt = last_attempt(&card);
    assert_eq!(card["metadata"]["attachments"][0]["copyOf"]["attemptId"], attempt["id"]);
    for said in [
        "link was not attached, since it is a link",
        "leak.txt was not attached, since it holds a secret",
        "private.txt was not attached, since the worker could not read it",
        "pipe was not attached, since it is not a file",
    ] {
        assert_holds(&attempt["warning"], said);
    }
    assert_holds(
        wb.chat(&[&format!("show {id}")]),
        "report.md · 9 bytes · made by the agent",
    );
}

#[test]
fn a_copied_file_is_no_artifact_and_one_named_before_a_failed_check_comes_back_as_it_is_last() {
    let (wb, shop) = (
        sandboxed(""),
        "[boards.default]\nworkspace = 'shop'\ncopy = ['local.conf']",
    );
    checkout(&wb.root().join("shop"), &[(".gitignore", "local.conf")]);
    fs::write(wb.root().join("shop/local.conf"), "plain").unwrap();
    wb.configure(&format!(
        "{shop}\ncheck = 'grep -q Second report.md || ! echo unmended'"
    ));
    let report = json!({ "artifacts": [{ "path": "report.md" }, { "path": "local.conf" }] });
    let again = [
        "if unmended run echo Second > report.md",
        "if unmended complete Done.",
        "if unmended end",
    ];
    let first = ["run echo First > report.md", &format!("call complete {report}")];

    let card = run(&wb, &wb.scripted(&[&again[..], &first].concat(), &[]));
    assert_eq!(contents(&wb), ["First\n", "Second\n"]);
    assert_holds(
        &last_attempt(&card)["warning"],
        "local.conf was not attached, since it is one of the board's copied files",
    );
}
