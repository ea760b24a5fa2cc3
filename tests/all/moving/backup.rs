//! `workboard backup`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rusqlite::Connection;
use serde_json::json;
use workboard::board;
use workboard::model::CardId;
use workboard::store::{Filter, Order, Store};

use crate::support::install::Install;
use crate::support::scene::Scene;

fn delete(scene: &Scene, id: CardId) {
    assert!(scene.write(move |tx| board::delete(tx, &id.into())).unwrap().deleted);
}

/// Puts `word` in each place where a card keeps text.
fn card_full_of(scene: &Scene, word: &str) -> CardId {
    let id = scene.create(json!({ "title": word, "notes": format!("{word} ").repeat(300), "labels": [word] }));
    scene.on(&id, board::comment, json!(word)).unwrap();
    scene.on(&id, board::add_proof, json!({ "note": word })).unwrap();
    scene.on(&id, board::block, json!({ "reason": word })).unwrap();
    id
}

#[test]
fn a_backup_holds_nothing_of_a_deleted_card() {
    // The search index stores only the part of a term that differs from the one before, so look for one letter.
    const RARE: &str = "\u{10437}";
    let scene = Scene::default();
    let secret = format!("secret{RARE}{RARE}{RARE}");
    let (doomed, kept) = (card_full_of(&scene, &secret), card_full_of(&scene, "harmless"));
    scene
        .on(&kept, board::link, json!({ "targetCardId": doomed, "title": secret }))
        .unwrap();
    // Enough for both to be indexed, and for one deletion to cause no merge.
    for _ in 0..40 {
        scene.create(json!({}));
    }
    delete(&scene, doomed);

    let path = scene.store.path().with_file_name("copy.db");
    scene.store.backup(&scene.grant, &path).unwrap();
    let bytes = fs::read(&path).unwrap();
    let holds = |text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
    assert_eq!([holds("harmless"), holds("secret"), holds(RARE)], [true, false, false]);

    let search = Filter {
        search: Some("harmless".into()),
        ..Filter::default()
    };
    let copy = Store::open(&path).unwrap();
    let found = copy.read(&scene.grant, |tx| tx.summaries(&search, Order::Columns, None, 9));
    assert_eq!(found.unwrap().items[0].id, kept);
}

#[test]
fn a_backup_gives_back_the_room_of_deleted_cards_and_keeps_rowids() {
    let scene = Scene::default();
    let size_of_backup = |name| {
        let path = scene.store.path().with_file_name(name);
        scene.store.backup(&scene.grant, &path).unwrap();
        fs::metadata(path).unwrap().len()
    };
    let empty = size_of_backup("empty.db");
    let cards: Vec<_> = (0..40).map(|_| card_full_of(&scene, "something")).collect();
    // Subscriptions made in the same millisecond are ordered by rowid. The first goes with its card.
    for subscription in [json!({ "cardId": cards[0] }), json!({ "target": "inbox" })] {
        scene.call(board::subscribe, subscription).unwrap();
    }
    assert!(size_of_backup("full.db") > empty + 150_000);

    cards.into_iter().for_each(|card| delete(&scene, card));
    assert!(size_of_backup("emptied.db") < empty + 20_000);
    let copy = Connection::open(scene.store.path().with_file_name("emptied.db")).unwrap();
    let rowid = copy.query_row("SELECT rowid FROM subscriptions", [], |row| row.get::<_, i64>(0));
    assert_eq!(rowid.unwrap(), 2);
}

#[test]
fn a_backup_taken_during_writes_is_sound_and_has_all_that_was_acknowledged() {
    let (scene, install) = (Scene::default(), Install::new());
    let live = scene.store.path().to_str().unwrap();
    for round in 0..3 {
        if round > 0 {
            // From here on the copy is rewritten.
            delete(&scene, scene.create(json!({})));
        }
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
