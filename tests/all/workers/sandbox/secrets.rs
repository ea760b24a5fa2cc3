//! The keys that a worker is given, and the operator's sign-in.

use super::*;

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
    assert_holds(&stored, "leak.txt holds a secret");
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
fn a_sign_in_is_lent_as_a_copy_and_not_at_all_beside_a_key() {
    let read_and_erase = "cat $CODEX_HOME/config.toml $CODEX_HOME/auth.json; echo > $CODEX_HOME/auth.json";
    for (settings, seen) in [
        ("", "settings signed in"),
        ("env = ['CODEX_API_KEY']", "settings"),
        ("env = ['CODEX_API_KEY']\nisolation = 'none'", "settings"),
    ] {
        let mut wb = isolated(&format!("runtime = 'codex'\n{settings}"));
        wb.set_env("CODEX_API_KEY", "scripted-key");
        put(&wb.root().join(".codex/config.toml"), "settings ");
        put(&wb.root().join(".codex/auth.json"), "signed in");
        assert_eq!(output_of(&wb, read_and_erase), seen);
        assert_eq!(
            fs::read_to_string(wb.root().join(".codex/auth.json")).unwrap(),
            "signed in"
        );
    }
}
