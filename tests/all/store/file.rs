//! Opening the file: what is refused, and what is left untouched.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;
use workboard::store::Store;

use crate::support::scene::Scene;

#[track_caller]
fn assert_refused(path: &Path, why: &str) {
    let before = fs::read(path).unwrap();
    let message = Store::open(path)
        .err()
        .expect("it should have been refused")
        .to_string();
    assert!(
        message.contains(why) && message.contains(path.to_str().unwrap()),
        "{message}"
    );
    assert_eq!(fs::read(path).unwrap(), before);
}

#[test]
fn only_its_owner_can_read_the_file_or_its_log() {
    let scene = Scene::default();
    scene.create(json!({}));
    for suffix in ["", "-wal", "-shm"] {
        assert_eq!(
            fs::metadata(scene.store.beside(suffix)).unwrap().permissions().mode() & 0o777,
            0o600,
            "{suffix}"
        );
    }
}

#[test]
fn a_file_that_is_not_a_sound_board_is_refused_and_kept() {
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    let run = |name, sql| {
        rusqlite::Connection::open(path(name))
            .unwrap()
            .execute_batch(sql)
            .unwrap()
    };

    fs::write(path("text"), "not a database\n".repeat(500)).unwrap();
    assert_refused(&path("text"), "damaged");

    run("foreign", "CREATE TABLE workboard_cards (id)");
    assert_refused(&path("foreign"), "another program's database");

    Store::open(&path("newer")).unwrap();
    fs::write(path("cut"), &fs::read(path("newer")).unwrap()[..20_000]).unwrap();
    assert_refused(&path("cut"), "damaged");
    run("newer", "PRAGMA user_version = 99");
    assert_refused(&path("newer"), "a newer workboard wrote it");

    fs::write(path("emptied"), "").unwrap();
    fs::write(path("emptied-wal"), "the last commits").unwrap();
    assert_refused(&path("emptied"), "damaged");
}

#[test]
fn many_can_create_the_file_at_once() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("new/folder/board.db");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| Store::open(&path).unwrap());
        }
    });
}
