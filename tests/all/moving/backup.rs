//! `workboard backup`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::install::Install;
use crate::support::scene::Scene;

#[test]
fn a_backup_taken_during_writes_is_sound_and_has_all_that_was_acknowledged() {
    let (scene, install) = (Scene::default(), Install::new());
    let live = scene.store.path().to_str().unwrap();
    for round in 0..3 {
        let acknowledged = scene.create(json!({}));
        let name = format!("{round}.db");
        let mut backup = install
            .command(&["--db", live, "backup", &name])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        while backup.try_wait().unwrap().is_none() {
            scene.create(json!({}));
        }
        assert!(backup.wait().unwrap().success());
        assert_eq!(
            fs::metadata(install.root().join(&name)).unwrap().permissions().mode() & 0o777,
            0o600
        );
        assert_eq!(
            install.root().read_dir().unwrap().count(),
            round + 2,
            "a backup is one file"
        );
        install.ok(&["--db", &name, "show", acknowledged.as_str()]);
        install.ok(&["--db", &name, "doctor"]);
    }
}

#[test]
fn a_backup_never_takes_the_place_of_a_file() {
    let install = Install::new();
    let card = install.create("Kept", &[]);
    fs::write(install.root().join("taken"), "mine").unwrap();
    fs::write(install.root().join("old.db-wal"), "another database's log").unwrap();
    for target in ["taken", "board.db", ".", "old.db"] {
        assert!(
            install.run(&["backup", target]).failure().contains("already exists"),
            "{target}"
        );
    }
    assert!(
        install
            .run(&["backup", "nowhere/copy.db"])
            .failure()
            .contains("nowhere/copy.db")
    );
    assert_eq!(fs::read_to_string(install.root().join("taken")).unwrap(), "mine");
    assert_eq!(install.card(&card)["title"], "Kept");
}

#[test]
fn a_board_that_is_not_there_is_not_backed_up_as_an_empty_one() {
    let install = Install::new();
    assert!(
        install
            .run(&["--db", "typo.db", "backup", "copy.db"])
            .failure()
            .contains("no board at")
    );
    assert!(!install.root().join("typo.db").exists() && !install.root().join("copy.db").exists());
}
