//! Writes that share a transaction stand or fall alone, and every commit is announced.

use futures_util::future::join_all;
use serde_json::json;
use workboard::board::{self, CardFields};
use workboard::model::{Error, Result};
use workboard::store::{Filter, Order, Store, WriteTx};

use crate::support::scene::Scene;

fn create(tx: &WriteTx, title: &str) -> Result<()> {
    board::create(tx, CardFields::titled(title.parse()?)).map(drop)
}

fn titles(scene: &Scene) -> Vec<String> {
    let page = scene
        .read(|tx| tx.summaries(&Filter::default(), Order::Columns, None, 100))
        .unwrap();
    page.items.into_iter().map(|card| card.title).collect()
}

/// Runs one write for each ending, all in one batch. Each creates a card titled by its number first.
fn in_one_batch(scene: &Scene, endings: &[fn() -> Result<()>]) -> Vec<Result<()>> {
    let (started, running) = tokio::sync::oneshot::channel();
    let (release, released) = std::sync::mpsc::channel();
    let gatekeeper = scene.store.write(&scene.grant, move |_| {
        started.send(()).unwrap();
        released.recv().map_err(Error::internal)
    });
    let writes = endings.iter().copied().enumerate().map(|(number, ending)| {
        scene.store.write(&scene.grant, move |tx| {
            create(tx, &number.to_string()).and_then(|()| ending())
        })
    });
    let batch = async {
        running.await.unwrap();
        tokio::join!(biased; join_all(writes), async { release.send(()).unwrap() }).0
    };
    scene.block_on(async { tokio::join!(gatekeeper, batch).1 })
}

#[test]
fn a_refusal_or_a_panic_undoes_only_its_own_write() {
    let scene = Scene::default();
    let outcomes = in_one_batch(
        &scene,
        &[
            || Ok(()),
            || Err(Error::refused("No")),
            || panic!("on purpose"),
            || Ok(()),
        ],
    );
    assert!(
        matches!(
            outcomes[..],
            [Ok(()), Err(Error::Refused(_)), Err(Error::Internal(_)), Ok(())]
        ),
        "{outcomes:?}"
    );
    assert_eq!(titles(&scene), ["0", "3"]);
}

#[test]
fn a_disk_error_fails_the_whole_batch_and_the_next_one_works() {
    let scene = Scene::default();
    let outcomes = in_one_batch(&scene, &[|| Ok(()), || Err(Error::Storage("Full".into())), || Ok(())]);
    assert!(
        outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Storage(_)))),
        "{outcomes:?}"
    );
    scene.create(json!({ "title": "After" }));
    assert_eq!(titles(&scene), ["After"]);
}

#[test]
fn a_rehearsal_leaves_nothing() {
    let scene = Scene::default();
    scene
        .block_on(scene.store.rehearse(&scene.grant, |tx| create(tx, "Rehearsed")))
        .unwrap();
    assert!(titles(&scene).is_empty());
}

#[test]
fn commits_are_announced_whoever_makes_them() {
    let scene = Scene::default();
    let mut changes = scene.store.changes().unwrap();
    scene.pass();
    scene.pass();
    assert!(!changes.has_changed().unwrap());

    scene.create(json!({}));
    scene.block_on(changes.changed()).unwrap();
    let other = Store::open(scene.store.path()).unwrap();
    scene
        .block_on(other.write(&scene.grant, |tx| create(tx, "From elsewhere")))
        .unwrap();
    scene.block_on(changes.changed()).unwrap();
}

#[test]
fn the_event_cursor_never_goes_back() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let cursor = scene.read(|tx| tx.last_event()).unwrap();
    scene.delete(&id).unwrap();
    scene.create(json!({}));
    let events = scene.read(|tx| tx.events_after(cursor, 10)).unwrap();
    assert_eq!(
        events
            .iter()
            .map(|logged| logged.event.kind.as_str())
            .collect::<Vec<_>>(),
        ["deleted", "created"]
    );
}
