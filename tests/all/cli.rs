//! The command line: rows, JSON and exit statuses.

use std::process::Stdio;

use crate::support::install::Install;

#[test]
fn rows_are_openclaws() {
    let install = Install::new();
    let id = install.create(
        "Fix heartbeat",
        &[
            "--status",
            "Ready",
            "--priority",
            "HIGH",
            "--agent",
            "agent-a",
            "--notes",
            "- one",
        ],
    );
    let row = |status| format!("{}  {status}     high    default agent-a  Fix heartbeat\n", &id[..8]);
    assert_eq!(install.ok(&["list"]), row("ready"));
    assert_eq!(install.ok(&["show", &id[..5].to_uppercase()]), row("ready") + "- one\n");
    assert_eq!(install.ok(&["move", &id, "--status", "done"]), row("done "));
    assert!(
        install
            .ok(&["create", "Two", "words", "--board", "Ops"])
            .ends_with("  todo      normal  ops  Two words\n")
    );
    assert_eq!(install.ok(&["list", "--board", "default", "--status", "todo"]), "");
}

#[test]
fn archived_cards_are_listed_on_request_and_always_in_json() {
    let install = Install::new();
    assert_eq!(install.ok(&["list", "--json"]), "{\n  \"cards\": []\n}\n");
    install.chat(&[&format!("archive {}", install.create("Old", &[]))]);
    assert_eq!(install.ok(&["list"]), "");
    assert!(
        install
            .ok(&["list", "--include-archived"])
            .ends_with("Old (archived)\n")
    );
    assert_eq!(install.cards().len(), 1);
}

#[test]
fn a_refusal_exits_1_and_bad_usage_exits_2() {
    let install = Install::new();
    assert!(install.run(&["list", "--status", "redy"]).failure().contains("ready"));
    assert!(
        install
            .run(&["create", "X", "--priority", "asap"])
            .failure()
            .contains("priority")
    );
    assert_eq!(
        install.run(&["show", "7f4a"]).failure(),
        "workboard: Card not found: 7f4a\n"
    );
    assert_eq!(install.run(&["move", "7f4a"]).code, Some(2));
    assert_eq!(install.run(&["lsit"]).code, Some(2));
    assert!(install.cards().is_empty());
}

#[test]
fn a_reader_that_has_left_is_not_an_error() {
    let install = Install::new();
    install.create("Any", &["--notes", &"€".repeat(4000)]);
    for args in [&["list"][..], &["list", "--json"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = install
            .command(args)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{args:?}: {output:?}"
        );
    }
}

#[test]
fn a_damaged_file_is_refused_and_kept() {
    let install = Install::new();
    let junk = "not a database\n".repeat(500);
    std::fs::write(install.database(), &junk).unwrap();
    assert!(install.run(&["list"]).failure().contains("board.db"));
    assert_eq!(std::fs::read_to_string(install.database()).unwrap(), junk);
}

#[test]
fn completions_need_neither_a_config_nor_a_board() {
    let install = Install::new();
    install.configure("broken");
    assert!(install.ok(&["completions", "zsh"]).contains("--include-archived"));
    assert!(!install.database().exists());
}
