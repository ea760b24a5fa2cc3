//! Every release leaves a database in `tests/fixtures/releases`, and every later one must open it whole.
//!
//! To write this release's: `cargo test --test all write_release_fixture -- --ignored`

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::helpers::assert_holds;
use super::round_trip::busy_board;
use crate::support::install::Install;
use crate::survival::audit::{assert_lists_are_whole, read_only};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/releases")
}

fn fixture(version: &str, extension: &str) -> PathBuf {
    folder().join(format!("{version}.{extension}"))
}

fn schema(database: &Path) -> Vec<String> {
    let connection = rusqlite::Connection::open(database).unwrap();
    let mut statement = connection
        .prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name")
        .unwrap();
    statement
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn the_database_of_every_release_opens_whole() {
    assert!(
        fixture(env!("CARGO_PKG_VERSION"), "db").exists(),
        "write this release's fixture"
    );
    let fresh = Install::new();
    fresh.create("Makes the file", &[]);

    let files = folder().read_dir().unwrap().map(|file| file.unwrap().path());
    for database in files.filter(|file| file.extension().is_some_and(|extension| extension == "db")) {
        let install = Install::new();
        fs::copy(&database, install.database()).unwrap();
        let then: Value = serde_json::from_slice(&fs::read(database.with_extension("json")).unwrap()).unwrap();
        let now: Value = serde_json::from_str(&install.ok(&["export"])).unwrap();
        assert_holds(&now, &then, &database.display().to_string());
        assert_eq!(
            schema(&install.database()),
            schema(&fresh.database()),
            "the schema changed without a migration"
        );

        assert_eq!(install.cards().len(), then["cards"].as_array().unwrap().len());
        assert!(install.chat(&["list --search 求書の"]).contains("請求書の合計"));
        assert!(install.chat(&["list --search 合計"]).contains("請求書の合計"));
        assert_lists_are_whole(&read_only(&install.database()));
        install.create("It still takes writes", &[]);
        install.ok(&["doctor"]);
    }
}

#[test]
#[ignore = "writes into the source tree, once for each release"]
fn write_release_fixture() {
    let (scene, version) = (busy_board(), env!("CARGO_PKG_VERSION"));
    let copy = scene.store.beside(".copy");
    scene.store.backup(&scene.grant, &copy).unwrap();
    fs::copy(copy, fixture(version, "db")).unwrap();
    let mut export = scene.export();
    export.as_object_mut().unwrap().shift_remove("workboardExport");
    fs::write(fixture(version, "json"), format!("{export}\n")).unwrap();
}
